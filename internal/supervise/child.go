package supervise

import (
	"cmp"
	"errors"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/internal/common/tempdir"
	"github.com/renoir-go/renoir/internal/crash"
	"github.com/renoir-go/renoir/internal/procgroup"
	"github.com/renoir-go/renoir/internal/scratch"
	"github.com/renoir-go/renoir/interp"
)

// stopTimeout is how long a child may take to tidy up.
const stopTimeout = 2 * time.Second

// A Child is the supervisor's handle on a session, whose process may hand over to another.
type Child struct {
	config    Config
	newFolder func() string
	frontEnd  any
	abandoned atomic.Bool

	done chan struct{}
	exit crash.Exit // set before done is closed

	mu          sync.Mutex
	state       State
	current     *process
	successor   *process // one that is not ready yet, or nil
	interrupted int      // the number of the latest cell that was to stop
	ended       bool
}

// A process is one of those that a Child consists of.
type process struct {
	cmd        *exec.Cmd
	pipes      duplex
	folder     string    // for its temporary files, or empty
	inherited  *Handover // nil for the first
	interrupts chan int
	refusal    string // guarded by the Child's mu

	ready chan struct{} // closed when it takes over
	done  chan struct{}
	exit  crash.Exit // set before done is closed
}

// State is what a child has reported.
type State struct {
	Past
	Ready   bool         // its session has started
	Running *interp.Cell // nil between cells
	Leaving bool         // it has chosen to end
}

func startChild(config Config, past Past, newFolder func() string) (*Child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &Child{config: config, newFolder: newFolder, state: State{Past: past}, done: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current, err = c.start(cmp.Or(config.Program, program), nil)
	return c, err
}

func (c *Child) start(program string, inherited *Handover) (*process, error) {
	config, folder := c.config, c.newFolder()
	cmd := command(program, config, folder)
	calls, theirCalls, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirCalls.Close()
	theirReplies, replies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, calls.Close())
	}
	defer theirReplies.Close()
	p := &process{
		cmd: cmd, pipes: duplex{calls, replies}, folder: folder, inherited: inherited,
		interrupts: make(chan int), ready: make(chan struct{}), done: make(chan struct{}),
	}

	filter := &crash.Filter{Others: config.Log}
	cmd.Stderr = filter
	if config.LogCrashes {
		filter.Others, cmd.Stderr = io.Discard, io.MultiWriter(filter, config.Log)
	}
	files := []*os.File{callsFile: theirCalls, repliesFile: theirReplies, stderrFile: config.Stderr}
	descriptors, err := passFiles(cmd, slices.Concat(files, config.Files))
	if err == nil {
		cmd.Env = append(cmd.Env, filesVariable+"="+strings.Join(descriptors, ","))
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, p.pipes.Close())
	}
	go func() {
		_ = cmd.Wait() // the process's state says more than the error
		if config.Isolate {
			_ = procgroup.Kill(cmd)
		}
		p.exit = filter.Finish(cmd.ProcessState)
		scratch.Remove(folder)
		c.mu.Lock()
		defer c.mu.Unlock()
		close(p.done)
		if c.current == p {
			c.exit, c.ended = p.exit, true
			close(c.done)
		}
	}()
	return p, nil
}

func command(program string, config Config, folder string) *exec.Cmd {
	cmd := &exec.Cmd{Path: program, Args: os.Args, Env: os.Environ(), Stdout: config.Stdout}
	if config.Args != nil {
		cmd.Args = config.Args
	}
	if config.Stdin != nil {
		cmd.Stdin = config.Stdin
	}
	if folder != "" {
		cmd.Env = append(cmd.Env, tempdir.Variable+"="+folder)
	}
	if config.Isolate {
		procgroup.Isolate(cmd)
	}
	cmd.WaitDelay = time.Second // a process that a cell started may hold descriptor 2 open
	return cmd
}

// Serve starts answering the child's calls. The methods of frontEnd,
// which must suit net/rpc, answer those that it makes with Link.Call.
func (c *Child) Serve(frontEnd any) {
	c.frontEnd = frontEnd
	c.serve(c.process())
}

func (c *Child) process() *process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

func (c *Child) serve(p *process) {
	server := rpc.NewServer()
	err := errors.Join(server.RegisterName(supervisorService, service{c, p}),
		server.RegisterName(frontEndService, c.frontEnd))
	if err != nil {
		panic(err)
	}
	go server.ServeConn(p.pipes)
}

// Done is closed when the process has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Wait waits for the process to end, and says how it did.
func (c *Child) Wait() crash.Exit {
	<-c.done
	return c.exit
}

// State returns what the child has reported so far.
func (c *Child) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// Interrupt stops the cell with a number, as Past.Started counts them, even if it has yet to start. It does not wait.
func (c *Child) Interrupt(number int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interrupted = max(c.interrupted, number)
	c.stopSuccessorIfInterrupted()
	p := c.current
	go func() {
		select {
		case p.interrupts <- number:
		case <-p.done:
		}
	}()
}

// Abandon kills a child whose cell does not stop.
func (c *Child) Abandon() {
	c.abandoned.Store(true)
	c.process().kill()
}

// Stop tells the child to tidy up and exit, kills it if that takes too long, and waits for its end.
func (c *Child) Stop() {
	for {
		p := c.process()
		p.pipes.out.Close()
		p.await(stopTimeout + time.Second)
		if c.process() == p {
			<-c.done
			return
		}
	}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() }

// await kills a process that does not end in time.
func (p *process) await(timeout time.Duration) {
	select {
	case <-p.done:
	case <-time.After(timeout):
		p.kill()
		<-p.done
	}
}
