package repl

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/editor"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// A frontEnd is the supervised process: a session, and what it draws on.
type frontEnd struct {
	link    *supervise.Link
	output  view.Output
	drawing *console.Output // output, if that is a terminal
	editor  *editor.Editor  // nil in a script, or on a terminal that cannot be drawn on
	stdin   *cellInput

	using   sync.Mutex // the session; never released once it is closed
	session *interp.Session
}

func runSession(o options, link *supervise.Link) int {
	f := &frontEnd{link: link, output: view.Writers(os.Stdout, os.Stderr)}
	status, err := f.serve(o)
	if err != nil {
		f.printError(fmt.Errorf("%s: %w", programName, err))
		status = failed
	}
	link.Exit(status, func() {
		f.closeSession()
		f.closeTerminal()
	})
	return status
}

func (f *frontEnd) serve(o options) (status int, err error) {
	if err := f.openTerminal(!o.session.Script); err != nil {
		return failed, err
	}
	f.link.OnLoss(f.closeSession)
	f.link.OnLoss(f.closeTerminal)
	f.using.Lock()
	f.session, err = interp.New(o.session, f.output)
	f.using.Unlock()
	if err != nil {
		return failed, err
	}
	f.session.Remember(f.link.Past.Kept)
	f.link.Ready()
	if o.session.Script {
		return f.runScript(o.keepGoing), nil
	}
	return f.prompt(), nil
}

func (f *frontEnd) openTerminal(interactive bool) (err error) {
	f.stdin = openCellInput()
	diverted := f.link.Diverted
	switch {
	case console.CanDraw(f.link.Stderr):
		f.drawing = &console.Output{Screen: console.OnTerminal(f.link.Stderr), Stdout: os.Stdout}
		if diverted != nil {
			os.Stderr = diverted.Writing
		}
	case diverted != nil:
		f.drawing = &console.Output{Screen: console.OnTerminal(diverted.Stdout), Stdout: os.Stdout, Stderr: os.Stderr}
	default:
		return nil
	}
	f.output = f.drawing
	if diverted != nil {
		f.drawing.Diverted = console.Divert(f.drawing.Screen, diverted.Reading, diverted.Writing)
	}
	if interactive { // a script may be in the background, where it must leave the modes alone
		f.drawing.Screen.Echo = console.Echo
		f.editor, err = editor.New(editor.Terminal(), f.drawing.Screen)
		f.drawing.Step = f.editor.Step
	}
	return err
}

func (f *frontEnd) closeTerminal() {
	if f.editor != nil {
		f.editor.Close()
	}
	if f.drawing != nil {
		f.drawing.Flush()
		f.drawing.Screen.Close()
	}
}

func (f *frontEnd) closeSession() {
	f.using.Lock()
	if f.session == nil {
		return
	}
	if err := f.session.Close(); err != nil {
		f.printError(fmt.Errorf("%s: %w", programName, err))
	}
}

// run runs a cell and prints its failure.
func (f *frontEnd) run(cell supervise.Cell) error {
	f.using.Lock()
	defer f.using.Unlock()
	f.stdin.lend()
	err := f.session.Run(f.link.Begin(cell), interp.Cell{File: cell.File, Line: cell.Line, Text: cell.Text})
	f.link.End(f.session.Cells())
	if f.drawing != nil {
		f.drawing.Flush()
		if errors.Is(err, interp.ErrInterrupted) {
			f.drawing.Screen.Disturbed() // by the echo of ^C
		}
	}
	if _, exits := errors.AsType[*interp.ExitError](err); err != nil && !exits {
		f.printError(err)
	}
	return err
}

func (f *frontEnd) printError(err error) {
	if f.drawing == nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	f.drawing.Remark(console.Red, err.Error())
}

// say prints a line of the front end's own.
func (f *frontEnd) say(text string) {
	if f.drawing == nil {
		fmt.Println(text)
		return
	}
	s := f.drawing.Screen
	width, _ := s.Size()
	s.Println(s.Paint(console.Faint, strings.Join(view.Wrap(text, width), "\n")))
}

// insistence is how soon a second Ctrl-C must follow to end a script that is to keep going.
const insistence = time.Second

func (f *frontEnd) runScript(keepGoing bool) int {
	status := succeeded
	var lastInterrupt time.Time
	for {
		cell, more := f.link.NextCell()
		if !more {
			return status
		}
		err := f.run(cell)
		if err == nil {
			continue
		}
		if exit, ok := errors.AsType[*interp.ExitError](err); ok {
			return exit.Code
		}
		status = failed
		if !keepGoing {
			return status
		}
		if errors.Is(err, interp.ErrInterrupted) {
			if time.Since(lastInterrupt) < insistence {
				return status
			}
			lastInterrupt = time.Now()
		}
	}
}
