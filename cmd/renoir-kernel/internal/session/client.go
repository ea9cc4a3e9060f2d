package session

import (
	"context"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/output"
	"github.com/renoir-go/renoir/internal/printpipe"
	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/interp"
)

// queryTimeout is how long completion waits for a session that is starting.
const queryTimeout = 2 * time.Second

// Ask gets a line from the user. It reports false if there is none to be had,
// and must return when ctx ends.
type Ask func(ctx context.Context) (line string, ok bool)

// A Client keeps a session's process running, and replaces it if it dies.
// Its methods are called one at a time.
type Client struct {
	life       context.Context
	supervisor *supervise.Supervisor
	config     supervise.Config
	area       *output.Area
	prints     []*printpipe.Copier

	process *process // nil if the next cell must start one
	running atomic.Pointer[runningCell]
}

type runningCell struct {
	number int
	ctx    context.Context // done once the cell is interrupted or over
	ask    Ask
}

// Start runs this program again with args, which must lead it to Serve. The cells' output goes to
// area, and Go's report of a crash to log. When ctx ends, so does a running cell, even one that
// would not heed an interrupt.
func Start(ctx context.Context, args []string, area *output.Area, log io.Writer) (c *Client, err error) {
	c = &Client{life: ctx, supervisor: supervise.New(), area: area}
	// Without a group of its own, a SIGINT for the kernel's would end the programs that cells start.
	c.config = supervise.Config{Args: args, Log: log, LogCrashes: true, Isolate: true}
	c.config.Stdout, err = c.capture(output.Stdout)
	if err != nil {
		return nil, err
	}
	c.config.Stderr, err = c.capture(output.Stderr)
	if err != nil {
		return nil, err
	}
	_ = c.start() // if this fails, the first cell tries again and shows the reason
	return c, nil
}

// capture returns a pipe for cells to print to. It outlives the session's
// process, so what was printed just before a crash is not lost.
func (c *Client) capture(stream output.Stream) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		c.prints = append(c.prints, printpipe.Start(printer{c.area, stream}, r, w))
	}
	return w, err
}

type printer struct {
	area   *output.Area
	stream output.Stream
}

func (p printer) Write(text []byte) (int, error) {
	p.area.Print(p.stream, text)
	return len(text), nil
}

func (c *Client) flushPrints() {
	for _, copier := range c.prints {
		copier.Flush()
	}
}

func (c *Client) start() error {
	c.process = nil
	child, err := c.supervisor.Start(c.config)
	if err != nil {
		return err
	}
	c.process = &process{child: child, client: c, requests: make(chan Request), replies: make(chan Reply, 1)}
	child.Serve(c.process)
	return nil
}

// Run runs a cell, which ending ctx interrupts. When it returns, all the cell's output is in the area.
func (c *Client) Run(ctx context.Context, cell interp.Cell, ask Ask) *Failure {
	defer c.flushPrints()
	if c.process == nil {
		if err := c.start(); err != nil {
			return cannotStart(err.Error())
		}
	}
	p := c.process
	number := p.child.State().Started + 1
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	c.running.Store(&runningCell{number, asking, ask})
	defer context.AfterFunc(c.life, p.child.Stop)()

	select {
	case p.requests <- Request{Cell: &cell, Number: number}:
		defer context.AfterFunc(ctx, func() { p.child.Interrupt(number) })()
	case <-p.child.Done():
	case <-ctx.Done():
		if !p.child.State().Ready {
			return &Failure{Interrupted, "interrupted while waiting for the session to start"}
		}
		return &Failure{Interrupted, interp.ErrInterrupted.Error()}
	}
	reply, alive := p.await()
	switch {
	case c.life.Err() != nil:
		return &Failure{Interrupted, "the kernel is shutting down"}
	case !alive:
		return c.replace(number)
	}
	return reply.Failure
}

func cannotStart(reason string) *Failure {
	return &Failure{Lost, "the session could not start: " + reason}
}

// replace explains the death that was found when the cell with a number was to run.
func (c *Client) replace(number int) *Failure {
	dead := c.process
	state, death := dead.child.State(), dead.child.Death()
	if !state.Ready {
		c.process = nil
		if refusal := dead.refusal.Load(); refusal != nil {
			return cannotStart(*refusal)
		}
		return cannotStart(death.Cause)
	}
	c.area.ForgetLive()
	_ = c.start()
	lines := []string{death.String()}
	if death.Advice != "" {
		lines = append(lines, death.Advice)
	}
	if state.Started < number {
		lines = append(lines, "That was before this cell, which did not run.")
	}
	lines = append(lines, "A new, empty session has started. Run the earlier cells again to get their variables back.")
	return &Failure{Lost, strings.Join(lines, "\n")}
}

// Complete suggests how to go on at the cursor.
func (c *Client) Complete(q Query) interp.Completion {
	completion := c.query(Request{Complete: &q}).Completion
	if len(completion.Candidates) == 0 {
		return interp.Completion{Start: q.Cursor, End: q.Cursor}
	}
	return completion
}

// Inspect describes the name at the cursor, or returns "".
func (c *Client) Inspect(q Query) string { return c.query(Request{Inspect: &q}).Doc }

// query leaves it to the next cell to report a session that is not there.
func (c *Client) query(r Request) (reply Reply) {
	if p := c.process; p != nil {
		select {
		case p.requests <- r:
			reply, _ = p.await()
		case <-p.child.Done():
		case <-time.After(queryTimeout):
		}
	}
	return reply
}

// Close ends the session.
func (c *Client) Close() {
	if c.process != nil {
		c.process.child.Stop()
	}
	c.supervisor.Close()
	c.config.Stdout.Close()
	c.config.Stderr.Close()
}
