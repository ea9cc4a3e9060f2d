// Package repl is the terminal front end. The process that the user starts
// reads the command line and the script, and supervises; a child of it holds the
// session and the prompt. See package supervise.
package repl

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
)

const programName = "renoir-repl"

// Exit statuses.
const (
	succeeded = 0
	failed    = 1
	misused   = 2
)

// idleDeathLimit is how many sessions in a row may die without having started a cell.
const idleDeathLimit = 5

// Main runs the program and returns its exit status.
func Main(args []string) int {
	if len(args) > 0 {
		switch args[0] {
		case "peer":
			return cluster.PeerCommand(args[1:], os.Stderr)
		case "keygen":
			return cluster.KeygenCommand(args[1:], os.Stdout, os.Stderr)
		}
	}
	link, err := supervise.Attach()
	if err != nil {
		return complain(err)
	}
	o, err := parseOptions(args, os.Stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return succeeded
	case err != nil:
		complain(fmt.Errorf("%w\nRun %s -h for the usage", err, programName))
		return misused
	case o.version:
		fmt.Println(version())
		return succeeded
	case link != nil:
		return runSession(o, link)
	}
	return runSupervisor(o)
}

func complain(err error) int {
	tell(fmt.Sprintf("%s: %v\n", programName, err))
	return failed
}

// tell writes lines to standard error, broken between words if that is a terminal.
func tell(text string) {
	if console.CanDraw(os.Stderr) {
		width, _ := console.OnTerminal(os.Stderr).Size()
		text = strings.Join(view.Wrap(text, width), "\n")
	}
	fmt.Fprint(os.Stderr, text)
}

func runSupervisor(o options) int {
	config := supervise.Config{Stdin: os.Stdin}
	terminal := findTerminal(o)
	if terminal != nil {
		config.DivertPrints, config.Rescued = console.CanDraw(os.Stdout), terminal
	}
	var source *script
	if o.session.Script {
		var err error
		if source, err = openScript(o); err != nil {
			return complain(err)
		}
		config.Script = source.cells
		if source.name == fromStdin && o.file == "" {
			config.Stdin = nil
		}
	}
	s := supervise.New(config)
	defer s.Close()

	lostOne := false
	for {
		outcome, err := s.Run()
		if err != nil {
			return complain(err)
		}
		death := outcome.Death
		if death == nil {
			if err := source.failure(); err != nil {
				return complain(err)
			}
			if lostOne && o.session.Script && outcome.Status == succeeded {
				return failed
			}
			return outcome.Status
		}
		if terminal != nil {
			terminal.Recover()
		}
		if death.Exited && o.session.Script {
			return death.ExitStatus // flag.Parse, for one, has said why
		}
		lostOne = true
		again := !death.Early && !death.Late && (o.keepGoing || !o.session.Script) && death.IdleInARow < idleDeathLimit
		tell(obituary(death, again, o.session.Script))
		if !again {
			return failed
		}
		if death.Cell != nil {
			s.Keep(commentOut(death))
		}
	}
}

// findTerminal returns where the session will draw, or nil. A script's progress never goes to standard output.
func findTerminal(o options) *console.Screen {
	switch {
	case console.CanDraw(os.Stderr):
		return console.OnTerminal(os.Stderr)
	case console.CanDraw(os.Stdout) && !o.session.Script:
		return console.OnTerminal(os.Stdout)
	}
	return nil
}

func obituary(death *supervise.Death, again, inScript bool) string {
	var text strings.Builder
	if cell := death.Cell; cell != nil && inScript {
		fmt.Fprintf(&text, "%s:%d:1: the session died in this cell: %s\n", cell.File, cell.Line, death.Cause)
	} else if cell != nil {
		fmt.Fprintf(&text, "%s: the session died: %s\n", cell.File, death.Cause)
	} else {
		fmt.Fprintf(&text, "%s: the session died: %s\n", programName, death.Cause)
	}
	if death.Advice != "" {
		text.WriteString(death.Advice + "\n")
	}
	switch {
	case again && inScript:
		text.WriteString("The remaining cells run in a new session, without the earlier variables.\n")
	case again:
		text.WriteString("This is a new session, without the earlier variables. The cells are kept:\n" +
			"%save FILE writes them, and %load FILE runs them again.\n")
	}
	return text.String()
}

// commentOut keeps the fatal cell in a form that is safe to load.
func commentOut(death *supervise.Death) string {
	text := fmt.Sprintf("The session died in this cell: %s\n%s", death.Cause, strings.TrimRight(death.Cell.Text, "\n"))
	return "// " + strings.ReplaceAll(text, "\n", "\n// ")
}
