package supervise

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp"
)

// A session that takes in a package goes on in another executable, in the middle of a cell.
//
// Its process calls HandOver, and the supervisor starts the successor beside it. If that dies before it is Ready,
// or the cell is interrupted, the call fails and nothing has changed. Otherwise the successor becomes the Child's
// process, the call returns, the old process ends, and only then does Ready return. A front end's supervisor
// notices nothing: the successor finishes the cell, and makes the calls that the other would have made.

// A Handover is what a process leaves to its successor.
type Handover struct {
	Executable string
	// SavedSession is for interp.Config.
	SavedSession string
	Place        Place
}

// A Place is how far a front end has got.
type Place struct {
	Failed bool     // an earlier cell of the script has failed
	Cells  []string // cells that were typed along with the running one
	Keys   []byte   // keys that have been read, and not dealt with
}

// leaveTimeout is how long a process may take to stop its jobs, once its successor is ready.
const leaveTimeout = 20 * time.Second

// HandOver replies with true if the cell was interrupted.
func (s service) HandOver(h Handover, interrupted *bool) error {
	c := s.child
	next, err := c.start(h.Executable, &h)
	if err != nil {
		return fmt.Errorf("its executable cannot be started: %w", err)
	}
	c.mu.Lock()
	c.successor = next
	c.stopSuccessorIfInterrupted()
	c.mu.Unlock()
	c.serve(next)
	select {
	case <-next.ready:
		return nil
	case <-c.done:
		next.kill()
		return nil
	case <-next.done:
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == next {
		return nil
	}
	c.successor, *interrupted = nil, c.interrupted == c.state.Started
	if *interrupted {
		return nil
	}
	return next.whyNotReady()
}

// stopSuccessorIfInterrupted needs c.mu.
func (c *Child) stopSuccessorIfInterrupted() {
	if c.successor != nil && c.interrupted == c.state.Started {
		c.successor.kill()
		c.successor = nil
	}
}

// initFrame matches the call of a package's init in a crash report.
var initFrame = lazy.Regexp(`(?m)^(\S+)\.init(?:\.\d+)?\(.*\n\t(\S+)`)

func (p *process) whyNotReady() error {
	if p.refusal != "" {
		return errors.New(p.refusal)
	}
	if frame := initFrame().FindStringSubmatch(p.exit.Report); frame != nil {
		value := strings.TrimPrefix(p.exit.Reason, "panic: ")
		return fmt.Errorf("the init of %s panicked at %s: %s", frame[1], frame[2], value)
	}
	return fmt.Errorf("as its packages were starting, the process %s", p.exit)
}

// Refuse says why a successor is about to exit.
func (s service) Refuse(reason string, _ *Nothing) error {
	s.child.mu.Lock()
	defer s.child.mu.Unlock()
	s.process.refusal = reason
	return nil
}

// takeOver makes a successor the Child's process, and waits for the end of the one before it.
func (s service) takeOver() error {
	c := s.child
	c.mu.Lock()
	previous, chosen := c.current, c.successor == s.process && !c.ended
	if chosen {
		c.current, c.successor = s.process, nil
	}
	c.mu.Unlock()
	if !chosen {
		return errors.New("the session has stayed where it was")
	}
	close(s.process.ready)
	previous.await(leaveTimeout)
	return nil
}

// Configure lets a session of one of Renoir's commands, given by its folder, change process.
func (l *Link) Configure(config interp.Config, command string) interp.Config {
	config.Command, config.HandOver = command, l.handOver
	if l.Inherited != nil {
		config.SavedSession = l.Inherited.SavedSession
	}
	return config
}

// handOver is called by a running cell.
func (l *Link) handOver(executable, savedSession string) error {
	h := Handover{Executable: executable, SavedSession: savedSession}
	if l.Place != nil {
		h.Place = l.Place()
	}
	var interrupted bool
	if err := l.client.Call(supervisorService+".HandOver", h, &interrupted); err != nil {
		return err
	}
	if interrupted {
		return interp.ErrInterrupted
	}
	_ = l.session.Close() // the successor does not depend on it
	l.tidy()
	os.Exit(0)
	return nil
}
