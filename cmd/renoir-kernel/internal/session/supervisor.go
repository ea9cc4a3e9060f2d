package session

import (
	"context"
	"errors"
	"io"
	"net/rpc"
	"os"
	"sync"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/output"
)

// queryPatience is how long completion waits for a session that is starting.
const queryPatience = 2 * time.Second

// Ask gets a line from the user. It reports false if there is none to be had,
// and must return when ctx ends.
type Ask func(ctx context.Context) (line string, ok bool)

// A Supervisor keeps a session's process running, and replaces it if it dies.
// Its methods are called one at a time.
type Supervisor struct {
	life           context.Context
	command        []string
	log            io.Writer
	area           *output.Area
	stdout, stderr *capture
	server         *rpc.Server

	process   *process // nil if the next cell must start one
	succeeded []string // the cells that a successor should remember

	mu      sync.Mutex
	running *runningCell
}

type runningCell struct {
	number int
	ask    func() InputReply
}

// Supervise starts command, which must call Serve. The cells' output goes to
// area, and Go's report of a crash to log. When ctx ends, so does a running
// cell, even one that would not heed an interrupt.
func Supervise(ctx context.Context, command []string, area *output.Area, log io.Writer) (*Supervisor, error) {
	s := &Supervisor{life: ctx, command: command, log: log, area: area, server: rpc.NewServer()}
	err := s.server.RegisterName("Kernel", callbacks{s})
	if err != nil {
		return nil, err
	}
	if s.stdout, err = s.capture(output.Stdout); err != nil {
		return nil, err
	}
	if s.stderr, err = s.capture(output.Stderr); err != nil {
		return nil, err
	}
	// If this fails, the first cell tries again and shows the reason.
	s.process, _ = s.start()
	return s, nil
}

func (s *Supervisor) capture(stream output.Stream) (*capture, error) {
	return newCapture(func(text []byte) {
		if len(text) > 0 {
			s.area.Print(stream, text)
		}
	})
}

func (s *Supervisor) catchUp() {
	s.stdout.catchUp()
	s.stderr.catchUp()
}

// Run runs a cell, which ending ctx interrupts. When it returns, all the cell's
// output is in the area.
func (s *Supervisor) Run(ctx context.Context, cell Cell, ask Ask) *Failure {
	defer s.catchUp()
	if failure := s.awaitSession(ctx); failure != nil {
		return failure
	}
	p := s.process
	p.cells++
	number := p.cells
	defer s.acceptInput(ctx, number, ask)()
	defer context.AfterFunc(ctx, func() { _ = p.session.Call("Session.Interrupt", number, &Nothing{}) })()
	defer context.AfterFunc(s.life, p.stop)()

	var reply RunReply
	err := p.session.Call("Session.Run", RunArgs{number, cell}, &reply)
	switch {
	case s.life.Err() != nil:
		return &Failure{Interrupted, "the kernel is shutting down"}
	case isRefusal(err):
		return &Failure{CellError, err.Error()}
	case err != nil:
		return s.replace("the session died")
	}
	s.succeeded = append(s.succeeded[:reply.Unchanged], reply.Added...)
	return reply.Failure
}

// isRefusal tells an error that the session returned from a broken pipe.
func isRefusal(err error) bool {
	_, ok := errors.AsType[rpc.ServerError](err)
	return ok
}

func (s *Supervisor) awaitSession(ctx context.Context) *Failure {
	if s.process == nil {
		var err error
		if s.process, err = s.start(); err != nil {
			return cannotStart(err.Error())
		}
	}
	p := s.process
	select {
	case <-p.opened:
	case <-ctx.Done():
		return &Failure{Interrupted, "interrupted while waiting for the session to start"}
	}
	if p.openErr != nil {
		p.stop()
		s.process = nil
		if isRefusal(p.openErr) {
			return cannotStart(p.openErr.Error())
		}
		return cannotStart(p.cause)
	}
	select {
	case <-p.exited:
		return s.replace("this cell did not run, because the session had died")
	default:
		return nil
	}
}

func cannotStart(reason string) *Failure {
	return &Failure{Lost, "the session could not start: " + reason}
}

func (s *Supervisor) replace(what string) *Failure {
	dead := s.process
	dead.stop()
	s.area.ForgetLive()
	s.process, _ = s.start()
	return &Failure{Lost, what + ": " + dead.cause + "\nA new, empty session has started. Run the earlier cells again to get their variables back."}
}

// acceptInput lets a cell ask for input until the returned function is called.
func (s *Supervisor) acceptInput(ctx context.Context, number int, ask Ask) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = &runningCell{number, func() InputReply {
		if ctx.Err() != nil {
			return InputReply{Abandoned: true}
		}
		s.catchUp()
		s.area.Flush()
		line, ok := ask(ctx)
		return InputReply{Line: line, End: !ok, Abandoned: ctx.Err() != nil}
	}}
	return cancel
}

// Complete suggests how to go on at the cursor.
func (s *Supervisor) Complete(q Query) Completion {
	var c Completion
	if !s.query("Session.Complete", q, &c) || len(c.Candidates) == 0 {
		return Completion{Start: q.Cursor, End: q.Cursor}
	}
	return c
}

// Inspect describes the name at the cursor, or returns "".
func (s *Supervisor) Inspect(q Query) (doc string) {
	s.query("Session.Inspect", q, &doc)
	return doc
}

// query leaves it to the next cell to report a session that is not there.
func (s *Supervisor) query(method string, q Query, reply any) bool {
	if s.process == nil {
		return false
	}
	select {
	case <-s.process.opened:
		return s.process.openErr == nil && s.process.session.Call(method, q, reply) == nil
	case <-time.After(queryPatience):
		return false
	}
}

// Close ends the session.
func (s *Supervisor) Close() {
	if s.process != nil {
		s.process.stop()
	}
	closeAll([]*os.File{s.stdout.writer, s.stderr.writer})
}

// callbacks has the methods that the session calls.
type callbacks struct{ s *Supervisor }

func (c callbacks) Apply(e output.Event, _ *Nothing) error {
	c.s.catchUp()
	c.s.area.Apply(e)
	return nil
}

func (c callbacks) Input(cell int, reply *InputReply) error {
	c.s.mu.Lock()
	running := c.s.running
	c.s.mu.Unlock()
	*reply = InputReply{Abandoned: true}
	if running != nil && running.number == cell {
		*reply = running.ask()
	}
	return nil
}
