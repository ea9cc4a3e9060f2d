package repl

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/editor"
	"github.com/renoir-go/renoir/internal/printpipe"
	"github.com/renoir-go/renoir/internal/supervise"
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
	place   supervise.Place
}

func runSession(o options, link *supervise.Link) int {
	f := &frontEnd{link: link, output: view.Writers(os.Stdout, os.Stderr)}
	status, err := f.serve(o)
	if err != nil {
		f.printError(fmt.Errorf("%s: %w", programName, err))
		status = failed
	}
	if err := link.Close(); err != nil {
		f.printError(fmt.Errorf("%s: %w", programName, err))
		if status == succeeded && errors.Is(err, interp.ErrFailedInBackground) {
			status = failed
		}
	}
	f.closeTerminal()
	link.Exit(status)
	return status
}

func (f *frontEnd) serve(o options) (status int, err error) {
	if err := f.openTerminal(!o.session.Script); err != nil {
		return failed, err
	}
	f.link.OnLoss(f.closeTerminal)
	f.keepPlace()
	config := f.link.Configure(o.session, "cmd/"+programName)
	switch {
	case o.check:
		config.Check = f.reportError
	case o.archive != nil:
		configurePacked(&config, o.archive)
	case o.pack != "":
		if err := f.joinPacking(&config); err != nil {
			return failed, err
		}
	}
	err = f.link.Open(func() (supervise.Session, error) { return interp.New(config, f.output) })
	if err != nil {
		return failed, err
	}
	if o.session.Script {
		return f.runScript(o.keepGoing), nil
	}
	return f.prompt(), nil
}

// keepPlace goes on from where the session's last process was, and lets the next do so.
func (f *frontEnd) keepPlace() {
	if inherited := f.link.Inherited; inherited != nil {
		f.place = inherited.Place
	}
	if f.editor != nil {
		f.editor.SetUnread(f.place.Keys)
	}
	f.link.Place = func() supervise.Place {
		if f.editor != nil {
			f.place.Keys = f.editor.Unread()
		}
		return f.place
	}
}

func (f *frontEnd) openTerminal(interactive bool) (err error) {
	f.stdin = openCellInput()
	files := f.link.Files
	diverted := len(files) > 0
	switch {
	case console.CanDraw(os.Stderr):
		f.drawing = &console.Output{Screen: console.OnTerminal(os.Stderr), Stdout: os.Stdout}
		if diverted {
			os.Stderr = files[printsWriteFile]
		}
	case diverted:
		screen := console.OnTerminal(files[terminalFile])
		f.drawing = &console.Output{Screen: screen, Stdout: os.Stdout, Stderr: os.Stderr}
	default:
		return nil
	}
	f.output = f.drawing
	if diverted {
		f.drawing.Diverted = printpipe.Start(f.drawing.Screen, files[printsReadFile], files[printsWriteFile])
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

// run runs a cell and prints its failure.
func (f *frontEnd) run(cell interp.Cell) error {
	f.stdin.lend()
	err := f.link.Run(cell)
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

// reportError fails the script, which goes on.
func (f *frontEnd) reportError(err error) {
	f.printError(err)
	f.place.Failed = true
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

// secondInterruptWindow is how soon a second Ctrl-C must follow to end a script that is to keep going.
const secondInterruptWindow = time.Second

func (f *frontEnd) runScript(keepGoing bool) int {
	var lastInterrupt time.Time
	for {
		var cell interp.Cell
		if f.link.Unfinished != nil {
			cell = *f.link.Unfinished
		} else if f.link.Call("NextCell", supervise.Nothing{}, &cell) != nil {
			break
		}
		err := f.run(cell)
		if err == nil {
			continue
		}
		if exit, ok := errors.AsType[*interp.ExitError](err); ok {
			return exit.Code
		}
		f.place.Failed = true
		if !keepGoing {
			break
		}
		if errors.Is(err, interp.ErrInterrupted) {
			if time.Since(lastInterrupt) < secondInterruptWindow {
				break
			}
			lastInterrupt = time.Now()
		}
	}
	if f.place.Failed {
		return failed
	}
	return succeeded
}
