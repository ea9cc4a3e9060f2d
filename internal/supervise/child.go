package supervise

import (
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

	"github.com/renoir-go/renoir/internal/crash"
	"github.com/renoir-go/renoir/internal/procgroup"
	"github.com/renoir-go/renoir/internal/scratch"
	"github.com/renoir-go/renoir/interp"
)

// stopTimeout is how long a child may take to tidy up.
const stopTimeout = 2 * time.Second

// A Child is the supervisor's handle on a session's process.
type Child struct {
	cmd        *exec.Cmd
	pipes      duplex
	folder     string // for its temporary files, or empty
	interrupts chan int
	abandoned  atomic.Bool

	done chan struct{}
	exit crash.Exit // set before done is closed

	mu    sync.Mutex
	state State
}

// State is what a child has reported.
type State struct {
	Past
	Ready   bool         // its session has started
	Running *interp.Cell // nil between cells
	Leaving bool         // it has chosen to end
}

func startChild(config Config, past Past, folder string) (*Child, error) {
	cmd, err := command(config, folder)
	if err != nil {
		return nil, err
	}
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
	c := &Child{
		cmd: cmd, pipes: duplex{calls, replies}, folder: folder, state: State{Past: past},
		interrupts: make(chan int), done: make(chan struct{}),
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
		return nil, errors.Join(err, c.pipes.Close())
	}
	go func() {
		defer close(c.done)
		_ = cmd.Wait() // the process's state says more than the error
		if config.Isolate {
			_ = procgroup.Kill(cmd)
		}
		c.exit = filter.Finish(cmd.ProcessState)
		scratch.Remove(folder)
	}()
	return c, nil
}

func command(config Config, folder string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: program, Args: os.Args, Env: os.Environ(), Stdout: config.Stdout}
	if config.Args != nil {
		cmd.Args = config.Args
	}
	if config.Stdin != nil {
		cmd.Stdin = config.Stdin
	}
	if folder != "" {
		cmd.Env = append(cmd.Env, scratch.Variable+"="+folder)
	}
	if config.Isolate {
		procgroup.Isolate(cmd)
	}
	cmd.WaitDelay = time.Second // a process that a cell started may hold descriptor 2 open
	return cmd, nil
}

// Serve starts answering the child's calls. The methods of frontEnd,
// which must suit net/rpc, answer those that it makes with Link.Call.
func (c *Child) Serve(frontEnd any) {
	server := rpc.NewServer()
	err := errors.Join(server.RegisterName(supervisorService, service{c}),
		server.RegisterName(frontEndService, frontEnd))
	if err != nil {
		panic(err)
	}
	go server.ServeConn(c.pipes)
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
	go func() {
		select {
		case c.interrupts <- number:
		case <-c.done:
		}
	}()
}

// Abandon kills a child whose cell does not stop.
func (c *Child) Abandon() {
	c.abandoned.Store(true)
	_ = c.cmd.Process.Kill()
}

// Stop tells the child to tidy up and exit, kills it if that takes too long, and waits for its end.
func (c *Child) Stop() {
	c.pipes.out.Close()
	select {
	case <-c.done:
	case <-time.After(stopTimeout + time.Second):
		_ = c.cmd.Process.Kill()
		<-c.done
	}
}
