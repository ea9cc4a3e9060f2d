// Package process starts job processes, ends those that are frozen, and says why they died.
package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/internal/common/preamble"
	"github.com/renoir-go/renoir/internal/crash"
	"github.com/renoir-go/renoir/internal/procgroup"
)

// A Process is a child whose standard input and output form a byte stream, after a preamble.
type Process struct {
	io.Writer

	cmd       *exec.Cmd
	output    io.Reader
	begun     bool // the preamble has been read
	pipes     []*os.File
	exited    chan struct{}
	exit      crash.Exit // set before exited is closed
	closeOnce sync.Once

	heard  atomic.Bool // since killIfFrozen last looked
	frozen atomic.Bool
}

// Start runs cmd, whose standard files must not be set. Whole lines of its
// standard error go to stderr, except for the Go runtime's report of a crash.
func Start(cmd *exec.Cmd, stderr io.Writer) (*Process, error) {
	childIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer childOut.Close()
	widen(in)
	widen(out)

	p := &Process{Writer: in, cmd: cmd, output: out, pipes: []*os.File{in, out}, exited: make(chan struct{})}
	filter := &crash.Filter{Others: stderr}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, filter
	cmd.WaitDelay = time.Second // for the child's own children, which may hold its standard error
	procgroup.Isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the process's state says more than the error
		p.exit = filter.Finish(cmd.ProcessState)
	}()
	go p.killIfFrozen(frozenAfter)
	return p, nil
}

func (p *Process) Read(buffer []byte) (int, error) {
	defer p.heard.Store(true)
	if !p.begun {
		if err := preamble.Skip(p.output); err != nil {
			return 0, err
		}
		p.begun = true
	}
	return p.output.Read(buffer)
}

// Close kills the process if it still runs, and waits for it.
func (p *Process) Close() error {
	p.closeOnce.Do(func() {
		select {
		case <-p.exited:
		default:
			_ = procgroup.Kill(p.cmd)
		}
		for _, pipe := range p.pipes {
			_ = pipe.Close()
		}
	})
	<-p.exited
	return nil
}

// Cause says why the process's stream has ended, as the rest of a sentence that starts with the process.
func (p *Process) Cause() string {
	select {
	case <-p.exited:
	case <-time.After(2 * time.Second):
		return "closed its connection"
	}
	if p.Frozen() {
		return fmt.Sprint("was stopped by a signal, and not continued within ", frozenAfter)
	}
	return p.exit.String()
}

// Trace returns the start of the Go runtime's report of a crash. It may be called after Cause.
func (p *Process) Trace() string {
	select {
	case <-p.exited:
		return p.exit.Report
	default:
		return ""
	}
}
