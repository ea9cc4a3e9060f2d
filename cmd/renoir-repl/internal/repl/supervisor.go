package repl

import (
	"cmp"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/internal/supervise"
)

const (
	// interruptTimeout is how long an interrupted cell may take to stop before another
	// Ctrl-C kills its session. A burst of them must not cost the variables.
	interruptTimeout = 2 * time.Second
	// idleDeathLimit is how many sessions in a row may die without having started a cell.
	idleDeathLimit = 5
)

// A parent is the process that the user started. It is kept small, so that it
// never fails: the prompt and all output are the child's.
type parent struct {
	options    options
	supervisor *supervise.Supervisor
	script     *script         // nil at a prompt
	program    string          // the sessions' executable, if it is not this one
	packing    *packing        // nil without -pack
	screen     *console.Screen // where the child draws, or nil
	modes      *term.State     // of the terminal at a prompt, or nil

	signals   chan os.Signal
	stoppedBy syscall.Signal // the signal that ends the run, or 0
}

func runSupervisor(o options) int {
	p := &parent{options: o, screen: findScreen(o), signals: make(chan os.Signal, 4)}
	switch {
	case o.pack != "":
		return p.pack()
	case !o.session.Script:
		p.modes, _ = term.GetState(int(os.Stdin.Fd()))
		return p.run(nil, "")
	}
	script, err := openScript(o)
	if err != nil {
		return complain(err)
	}
	return p.run(script, "")
}

// run runs a script, or the prompt, in a program or else in this one. It returns the exit status.
func (p *parent) run(script *script, program string) int {
	p.script, p.program = script, program
	p.catchSignals()
	p.supervisor = supervise.New()
	defer p.supervisor.Close()
	return p.runSessions()
}

func (p *parent) catchSignals() {
	signal.Notify(p.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(p.signals, syscall.SIGHUP)
	}
}

// findScreen returns where the session will draw, or nil. A script's progress never goes to standard output.
func findScreen(o options) *console.Screen {
	switch {
	case console.CanDraw(os.Stderr):
		return console.OnTerminal(os.Stderr)
	case console.CanDraw(os.Stdout) && !o.session.Script:
		return console.OnTerminal(os.Stdout)
	}
	return nil
}

// runSessions replaces each session that dies, and returns the exit status.
func (p *parent) runSessions() int {
	inScript := p.script != nil
	for started, idleDeaths := 0, 0; ; idleDeaths++ {
		child, err := p.runSession()
		if err != nil {
			return complain(err)
		}
		exit, state := child.Wait(), child.State()
		exited := exit.Signal == 0 && exit.Reason == ""
		switch {
		case p.stoppedBy != 0, exit.Signal == syscall.SIGPIPE:
			return 128 + int(cmp.Or(p.stoppedBy, exit.Signal)) // as shells have it
		case exited && state.Leaving && p.script.failure() != nil:
			return complain(p.script.failure())
		case exited && state.Leaving && inScript && state.Deaths > 0:
			return cmp.Or(exit.Status, failed)
		case exited && state.Leaving:
			return exit.Status
		}
		if p.screen != nil {
			p.screen.Recover()
		}
		if exited && inScript {
			return exit.Status // library code called os.Exit; flag.Parse, for one, has said why
		}
		if state.Started > started {
			started, idleDeaths = state.Started, 0
		}
		again := state.Ready && !state.Leaving && (p.options.keepGoing || !inScript) && idleDeaths < idleDeathLimit
		tell(p.explain(child, again))
		if !again {
			return failed
		}
	}
}

// runSession runs one session to its end.
func (p *parent) runSession() (*supervise.Child, error) {
	config := supervise.Config{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Log: os.Stderr}
	config.Program = p.program
	config.LogCrashes = os.Getenv("GOTRACEBACK") != ""
	if p.script != nil && p.script.piped {
		config.Stdin = nil
	}
	// The child reads its own standard output, so as to keep prints apart from what it draws.
	diverted := p.screen != nil && console.CanDraw(os.Stdout)
	if diverted {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		defer w.Close()
		config.Stdout = w
		config.Files = []*os.File{terminalFile: os.Stdout, printsReadFile: r, printsWriteFile: w}
	}
	child, err := p.supervisor.Start(config)
	if err != nil {
		return nil, err
	}
	child.Serve(scriptService{p.script, child, p.packing})
	p.passSignals(child)
	if child.State().Leaving {
		return child, nil
	}
	if p.modes != nil {
		_ = term.Restore(int(os.Stdin.Fd()), p.modes) // the terminal may be gone
	}
	if diverted {
		p.rescuePrints(config.Files[printsReadFile], config.Files[printsWriteFile])
	}
	return child, nil
}

// The files that the child inherits if its prints are diverted.
const (
	terminalFile = iota
	printsReadFile
	printsWriteFile
)

// rescuePrints shows what a dead child left in its pipe.
func (p *parent) rescuePrints(reading, writing *os.File) {
	writing.Close()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.CopyN(p.screen, reading, 1<<16) // as much as a pipe holds
	}()
	select {
	case <-copied:
	case <-time.After(200 * time.Millisecond): // a process that a cell started may hold it open
	}
}

// passSignals returns when the child has ended.
func (p *parent) passSignals(child *supervise.Child) {
	var (
		overdue            <-chan time.Time
		interrupted, stuck int // numbers of cells
	)
	for {
		select {
		case <-child.Done():
			return
		case <-overdue:
			if state := child.State(); state.Running != nil && state.Started == interrupted {
				stuck = interrupted
				tell("\nThe cell has not stopped. Press Ctrl-C again to end the session and lose its variables.\n")
			}
		case sig := <-p.signals:
			state := child.State()
			atPrompt := state.Ready && !state.Leaving && p.script == nil
			switch {
			case sig != os.Interrupt, state.Running == nil && !atPrompt:
				p.stoppedBy, _ = sig.(syscall.Signal)
				child.Stop()
				return
			case state.Running == nil:
			case state.Started == stuck:
				child.Abandon()
			case state.Started != interrupted:
				interrupted = state.Started
				overdue = time.After(interruptTimeout)
				child.Interrupt(interrupted)
			}
		}
	}
}

// explain words the death of a session, which another follows if again is set.
func (p *parent) explain(child *supervise.Child, again bool) string {
	death := child.Death()
	lines := []string{death.String()}
	if death.Advice != "" {
		lines = append(lines, death.Advice)
	} else if child.Wait().Report != "" {
		lines = append(lines, "Set GOTRACEBACK=single to see Go's trace next time.")
	}
	if again && p.script != nil {
		lines = append(lines, "The remaining cells run in a new session, without the earlier variables.")
	} else if again {
		lines = append(lines, "This is a new session, without the earlier variables. The cells are kept:",
			"%save FILE writes them, and %load FILE runs them again.")
	}
	return strings.Join(lines, "\n") + "\n"
}
