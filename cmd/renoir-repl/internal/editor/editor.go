// Package editor reads cells from the keyboard.
//
// Package readline owns the terminal's mode, reads the keys, and edits the line
// that the cursor is on. It knows nothing of other lines, so the keys that
// cross them, words, whole-cell history, the completion menu and all drawing are here.
//
// readline calls filter with each key, on a goroutine of its own. If the current
// dialogue deals with the key, readline is given one that does nothing. Either
// way it then calls changed, which takes over its edit and hands back the line
// that the cursor is now on. After Enter, Ctrl-C and Ctrl-D readline stops
// reading until it is told to go on. Only those keys end a dialogue, so no read
// is pending while a cell runs, and the cell can have the keyboard.
package editor

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/chzyer/readline"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// ErrCancelled says that the user dropped the cell with Ctrl-C.
var ErrCancelled = errors.New("cancelled")

// A Language knows the names in a session. Offsets are in bytes.
type Language interface {
	Complete(text string, cursor int) interp.Completion
	// Inspect documents the name or the call at the cursor, or returns "".
	Inspect(text string, cursor int) string
}

// A Keyboard is where keys come from.
type Keyboard struct {
	Keys io.Reader
	// Ready reports whether there are keys to read, waiting no longer than given.
	Ready func(time.Duration) bool
	// Raw and Cooked switch between reading keys and reading lines.
	Raw, Cooked func() error
	// Suspend stops the program, as Ctrl-Z does, and returns when it goes on.
	Suspend func()
	// OnResize registers what to call when the terminal's size changes.
	OnResize func(func())
}

// Terminal returns the Keyboard of the process's standard input.
func Terminal() Keyboard {
	mode := new(readline.RawMode)
	return Keyboard{
		Keys: readline.Stdin, Ready: stdinReady, Raw: mode.Enter, Cooked: mode.Exit,
		Suspend: suspend, OnResize: readline.DefaultOnWidthChanged,
	}
}

// A verdict is what a dialogue makes of a key.
type verdict int

const (
	handled verdict = iota
	forReadline
	finished
)

// A dialogue is what the keys are being read for.
type dialogue interface {
	press(key rune, text string) verdict // text goes with keyText
	panel() console.Panel
	remains() string // what stays on the screen afterwards
}

// An Editor holds dialogues with the user, one at a time.
type Editor struct {
	keyboard Keyboard
	screen   *console.Screen
	lines    *readline.Instance
	input    *input

	busy      sync.Mutex // held for the length of a dialogue
	mu        sync.Mutex
	dialogue  dialogue // nil once finished
	ended     bool     // the keyboard is gone
	raw       bool
	clipboard string
}

const (
	endOfInput = 0 // from readline
	keyNothing = readline.CharBell
)

// New returns an Editor. The caller must call Close.
func New(keyboard Keyboard, s *console.Screen) (*Editor, error) {
	e := &Editor{keyboard: keyboard, screen: s}
	e.input = &input{terminal: keyboard.Keys, ready: keyboard.Ready, texts: make(chan string, 1)}
	var err error
	e.lines, err = readline.NewEx(&readline.Config{
		Stdin:                  e.input,
		Stdout:                 io.Discard,
		Stderr:                 io.Discard,
		HistoryLimit:           -1,
		DisableAutoSaveHistory: true,
		FuncIsTerminal:         func() bool { return false }, // so that it draws nothing
		FuncGetWidth:           func() int { width, _ := s.Size(); return width },
		FuncOnWidthChanged:     func(func()) {},
		FuncMakeRaw:            e.begin,
		FuncExitRaw:            func() error { return e.locked(e.leaveRaw) },
		FuncFilterInputRune:    e.filter,
		Listener:               readline.FuncListener(e.changed),
	})
	keyboard.OnResize(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.draw()
	})
	return e, err
}

// Close gives the terminal back, even in the middle of a dialogue.
func (e *Editor) Close() error { return e.locked(e.leaveRaw) }

// Unread returns the keys that have been taken from the terminal, and are for the next cell.
func (e *Editor) Unread() []byte { return e.input.unread }

// SetUnread takes over those of another editor, before the first cell.
func (e *Editor) SetUnread(keys []byte) { e.input.unread, e.input.pasting = keys, len(keys) > 0 }

// ReadCell lets the user write a cell. It returns io.EOF if they want to leave.
func (e *Editor) ReadCell(prompt string, language Language, history func() []string) (string, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	d := &draft{screen: e.screen, prompt: prompt, language: language, history: history, clipboard: &e.clipboard}
	if !e.hold(d) {
		return "", io.EOF
	}
	return d.text, d.err
}

// Step lets the user step through frames, unless the keyboard is in use.
func (e *Editor) Step(frames view.Stepper) bool {
	if !e.busy.TryLock() {
		return false
	}
	defer e.busy.Unlock()
	e.input.leaving = []string{"q", string(keyEscape)}
	defer func() { e.input.leaving = nil }()
	return e.hold(&stepper{screen: e.screen, frames: frames})
}

// hold holds a dialogue, and says whether it was finished.
func (e *Editor) hold(d dialogue) bool {
	e.mu.Lock()
	e.dialogue = d
	e.mu.Unlock()
	_, err := e.lines.Readline()
	e.screen.ClosePanel(d.remains())
	e.mu.Lock()
	defer e.mu.Unlock()
	e.dialogue = nil
	return err == nil && !e.ended
}

func (e *Editor) locked(f func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return f()
}

func (e *Editor) begin() error {
	err := e.locked(e.enterRaw)
	e.input.typedAhead = e.keyboard.Ready(0)
	return err
}

func (e *Editor) enterRaw() error {
	e.screen.Editing(true)
	err := e.keyboard.Raw()
	e.raw = true
	e.draw()
	return err
}

func (e *Editor) leaveRaw() error {
	if !e.raw {
		return nil
	}
	e.raw = false
	defer e.screen.Editing(false)
	return e.keyboard.Cooked()
}

func (e *Editor) draw() {
	if e.dialogue != nil && e.raw {
		e.screen.SetPanel(e.dialogue.panel())
	}
}

func (e *Editor) filter(key rune) (rune, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	text := ""
	switch key {
	case endOfInput:
		e.ended, e.dialogue = true, nil
		return readline.CharEnter, true
	case readline.CharCtrlL:
		e.screen.Clear()
		return keyNothing, true
	case readline.CharCtrlZ:
		e.screen.ClosePanel(e.dialogue.remains())
		_ = e.leaveRaw()
		e.keyboard.Suspend()
		_ = e.enterRaw()
		return keyNothing, true
	case keyText:
		text = <-e.input.texts
	}
	switch e.dialogue.press(key, text) {
	case finished:
		e.dialogue = nil
		return readline.CharEnter, true
	case forReadline:
		return key, true
	}
	if key == readline.CharEnter || key == readline.CharInterrupt || key == readline.CharDelete {
		e.lines.Terminal.KickRead()
	}
	return keyNothing, true
}

func (e *Editor) changed(line []rune, column int, key rune) ([]rune, int, bool) {
	if key == endOfInput || key == readline.CharEnter { // a dialogue starts or ends
		return nil, 0, false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	d, editing := e.dialogue.(*draft)
	if editing {
		if key != keyNothing {
			d.replaceLine(line, column, key)
		}
		line, column = d.line()
	}
	e.draw()
	return line, column, editing
}
