package supervise

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// patience is how long an interrupted cell may take to stop before another
	// Ctrl-C kills its session. A burst of them must not cost the variables.
	patience = 2 * time.Second
	// shutdownLimit is how long a child may take to tidy up.
	shutdownLimit = 2 * time.Second
)

// Config says what a Supervisor runs.
type Config struct {
	// Script delivers the cells to run. It is nil at a prompt.
	Script <-chan Cell
	// Stdin is the child's standard input; nil gives it none.
	Stdin *os.File
	// DivertPrints gives the child a pipe as standard output, which it reads
	// itself so as to keep prints apart from what it draws on the terminal.
	DivertPrints bool
	// Rescued receives what a dead child left in that pipe.
	Rescued io.Writer
}

// A Supervisor runs this program again, as a child, once for each session.
type Supervisor struct {
	config   Config
	past     Past
	scratch  *scratch
	signals  chan os.Signal
	terminal *term.State

	idleDeaths int // since a cell last started
}

// New prepares to run sessions. The caller must call Close.
func New(config Config) *Supervisor {
	s := &Supervisor{config: config, signals: make(chan os.Signal, 4)}
	signal.Notify(s.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(s.signals, syscall.SIGHUP)
	}
	s.scratch = newScratch()
	if config.Script == nil {
		s.terminal, _ = term.GetState(int(os.Stdin.Fd())) // nil unless it is a terminal
	}
	return s
}

// Close removes the sessions' temporary files.
func (s *Supervisor) Close() {
	s.scratch.remove()
	signal.Stop(s.signals)
}

// Keep adds a cell to those that the next session inherits.
func (s *Supervisor) Keep(text string) { s.past.Kept = append(s.past.Kept, text) }

// An Outcome is how a session ended.
type Outcome struct {
	Status int    // the status to exit with, if no session follows
	Death  *Death // nil if the session ended of its own accord, or the supervisor was told to stop
}

// Run runs one session to its end.
func (s *Supervisor) Run() (Outcome, error) {
	c, err := startChild(s.config, s.scratch.path)
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot start the session's process: %w", err)
	}
	c.send(order{Kind: orderPast, Past: s.past, Scratch: s.scratch.path})
	life := s.follow(c)
	state, trace := c.wait()
	if !life.leaving {
		if s.terminal != nil {
			_ = term.Restore(int(os.Stdin.Fd()), s.terminal) // it may be gone
		}
		c.rescuePrints(s.config.Rescued)
	}
	c.close()

	switch sig, killed := killedBy(state); {
	case life.stoppedBy != 0:
		return Outcome{Status: statusOf(life.stoppedBy)}, nil
	case killed && sig == syscall.SIGPIPE:
		return Outcome{Status: statusOf(sig)}, nil
	case life.leaving && !killed && trace == "":
		return Outcome{Status: state.ExitCode()}, nil
	}
	s.past.Deaths++
	s.scratch.empty()
	death := diagnose(state, trace, life.abandoned)
	death.Cell, death.Early, death.Late = life.running, !life.ready, life.leaving
	death.IdleInARow = s.idleDeaths
	s.idleDeaths++
	return Outcome{Status: 1, Death: death}, nil
}

// statusOf is the status that shells give a process that a signal ended.
func statusOf(sig syscall.Signal) int { return 128 + int(sig) }

// A life is what the supervisor knows of a child.
type life struct {
	ready, leaving bool
	running        *Cell
	abandoned      bool           // killed because a cell would not stop
	stoppedBy      syscall.Signal // told to stop because the supervisor got this
}

// follow serves the child until its reports end.
func (s *Supervisor) follow(c *child) life {
	var (
		l        life
		script   <-chan Cell      // not nil while the child waits for a cell
		overdue  <-chan time.Time // fires when an interrupted cell should have stopped
		stuck    bool
		deadline <-chan time.Time // fires when a child that is to stop should be gone
	)
	for {
		select {
		case r, alive := <-c.reports:
			if !alive {
				return l
			}
			s.record(&l, r)
			switch r.Kind {
			case reportWantsCell:
				script = s.config.Script
			case reportEnded:
				overdue, stuck = nil, false
			}
		case cell, more := <-script:
			script = nil
			if more {
				go c.send(order{Kind: orderCell, Cell: cell})
			} else {
				go c.send(order{Kind: orderEnd})
			}
		case <-overdue:
			stuck = true
			fmt.Fprintln(os.Stderr, "\nThe cell has not stopped. Press Ctrl-C again to end the session and lose its variables.")
		case <-deadline:
			c.kill()
		case sig := <-s.signals:
			atPrompt := l.ready && !l.leaving && s.config.Script == nil
			switch {
			case sig != os.Interrupt || l.running == nil && !atPrompt:
				if l.stoppedBy == 0 {
					l.stoppedBy, _ = sig.(syscall.Signal)
					c.hangUp()
					deadline = time.After(shutdownLimit + time.Second)
				}
			case stuck:
				l.abandoned = true
				c.kill()
			default:
				go c.send(order{Kind: orderInterrupt})
				if l.running != nil && overdue == nil {
					overdue = time.After(patience)
				}
			}
		}
	}
}

func (s *Supervisor) record(l *life, r report) {
	switch r.Kind {
	case reportReady:
		l.ready = true
	case reportStarted:
		l.running = &r.Cell
		s.past.Started++
		s.idleDeaths = 0
	case reportEnded:
		l.running = nil
		s.past.Kept = append(s.past.Kept[:r.Unchanged], r.Added...)
	case reportLeaving:
		l.leaving = true
	}
}
