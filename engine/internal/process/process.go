// Package process starts job processes, ends those that are frozen, and says why they died.
package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/host"
)

// A Process is a child whose standard input and output form a byte stream.
type Process struct {
	io.Writer

	cmd       *exec.Cmd
	output    io.Reader
	pipes     []*os.File
	stderr    *host.LineWriter
	crash     crashFilter
	exited    chan struct{}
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
	p.crash.others = stderr
	p.stderr = &host.LineWriter{Print: p.crash.add}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, p.stderr
	cmd.WaitDelay = time.Second // for the child's own children, which may hold its standard error
	Isolate(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, in.Close(), out.Close())
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Cause reads the outcome from ProcessState
		if p.stderr.Flush(); !p.crash.confirmed() && cmd.ProcessState.ExitCode() != 1 {
			p.crash.release()
		}
	}()
	go p.killIfFrozen(frozenAfter)
	return p, nil
}

func (p *Process) Read(buffer []byte) (int, error) {
	defer p.heard.Store(true)
	return p.output.Read(buffer)
}

// Close kills the process if it still runs, and waits for it.
func (p *Process) Close() error {
	p.closeOnce.Do(func() {
		select {
		case <-p.exited:
		default:
			_ = Kill(p.cmd)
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
	state := p.cmd.ProcessState
	signal, signalled := strings.CutPrefix(state.String(), "signal: ")
	switch {
	case p.Frozen():
		return fmt.Sprint("was stopped by a signal, and not continued within ", frozenAfter)
	case p.crash.reason != "":
		return "crashed: " + p.crash.reason
	case signal == "killed":
		return "was killed, perhaps because memory ran out"
	case signalled:
		return fmt.Sprintf("was killed (%s)", signal)
	}
	return fmt.Sprintf("ended with status %d", state.ExitCode())
}

// Trace returns the start of the Go runtime's report of a crash. It may be called after Cause.
func (p *Process) Trace() string {
	select {
	case <-p.exited:
		return p.crash.trace.String()
	default:
		return ""
	}
}
