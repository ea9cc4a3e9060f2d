// Package console draws on a terminal. Finished output scrolls away as usual;
// below it is a footer that is redrawn in place, with the live items and then
// the panel, where a cell is edited. Whatever is printed goes in above the footer.
package console

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Control sequences.
const (
	eraseRight  = "\x1b[K"
	eraseBelow  = "\x1b[J"
	clearAll    = "\x1b[H\x1b[2J"
	wrapOff     = "\x1b[?7l"
	wrapOn      = "\x1b[?7h"
	pasteOn     = "\x1b[?2004h"
	pasteOff    = "\x1b[?2004l"
	cursorUp    = 'A'
	cursorDown  = 'B'
	cursorRight = 'C'
)

// heldLimit bounds the unfinished line that is kept back while a footer shows.
const heldLimit = 4 << 10

// CanDraw reports whether f is a terminal that can move its cursor.
func CanDraw(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && enableSequences(f)
}

// A Panel is the interactive part of the footer. Its rows must fit the screen.
type Panel struct {
	Rows        []string
	Row, Column int // of the cursor
}

// A Screen is a terminal with a footer. It is safe for concurrent use.
type Screen struct {
	// Echo, if set before use, is told to be off while live items show under a
	// running cell, since the echo of Enter would move the cursor off the footer.
	Echo func(on bool)

	out    io.Writer
	size   func() (width, height int)
	colour bool

	mu      sync.Mutex
	pending bytes.Buffer // the next write; one per change, against flicker
	lives   []*live
	panel   Panel
	drawn   Panel  // the whole footer as it is on the terminal
	midLine bool   // without a footer: the cursor may not be at the start of a row
	held    []byte // with a footer: a printed line that lacks its end
	editing bool   // the editor has the terminal's modes
	muted   bool   // Echo is off
}

// New returns a Screen that writes to out and asks size for its dimensions.
func New(out io.Writer, size func() (width, height int), colour bool) *Screen {
	return &Screen{out: out, size: size, colour: colour}
}

// OnTerminal returns the Screen for a file that CanDraw. It honours NO_COLOR.
func OnTerminal(f *os.File) *Screen {
	fd := int(f.Fd())
	return New(f, func() (int, int) {
		width, height, err := term.GetSize(fd)
		if err != nil || width < 1 || height < 1 {
			return 80, 24
		}
		return width, height
	}, os.Getenv("NO_COLOR") == "")
}

// Size returns the numbers of columns and rows.
func (s *Screen) Size() (width, height int) { return s.size() }

// Paint returns text in a colour, if colours are allowed.
func (s *Screen) Paint(c Colour, text string) string {
	if !s.colour {
		return text
	}
	return c.Paint(text)
}

// Write prints p as it is, above the footer.
func (s *Screen) Write(p []byte) (int, error) {
	s.change(func() { s.held = append(s.held, p...) })
	return len(p), nil
}

// Println prints text on lines of its own.
func (s *Screen) Println(text string) { s.change(func() { s.println(text) }) }

// SetPanel replaces the panel.
func (s *Screen) SetPanel(p Panel) { s.change(func() { s.panel = p }) }

// ClosePanel removes the panel and leaves text in its place.
func (s *Screen) ClosePanel(text string) {
	s.change(func() {
		s.panel = Panel{}
		s.println(text)
	})
}

// Clear empties the screen but for the footer.
func (s *Screen) Clear() {
	s.change(func() {
		s.pending.WriteString(clearAll)
		s.midLine = false
	})
}

// Editing must be called before the editor takes the terminal, and after it has
// given it back. In between, the terminal is asked to mark pasted text.
func (s *Screen) Editing(on bool) {
	sequence := pasteOff
	if on {
		sequence = pasteOn
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.editing = on
	s.adjustEcho()
	_, _ = io.WriteString(s.out, sequence)
}

func (s *Screen) adjustEcho() {
	if mute := len(s.lives) > 0 && !s.editing; mute != s.muted && s.Echo != nil {
		s.muted = mute
		s.Echo(!mute)
	}
}

// Disturbed says that something else may have written on the cursor's row.
func (s *Screen) Disturbed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.midLine = len(s.drawn.Rows) == 0
}

// Close removes the footer, and leaves the cursor at the start of a row.
func (s *Screen) Close() {
	s.change(func() {
		s.panel, s.lives = Panel{}, nil
		s.release(len(s.held))
		s.freshLine()
	})
}

// Recover puts right a terminal on which a Screen was never closed.
func (s *Screen) Recover() {
	s.change(func() {
		s.pending.WriteString(pasteOff + wrapOn)
		s.release(len(s.held))
		s.midLine = true
		s.freshLine()
		s.pending.WriteString(eraseBelow)
	})
}

// change erases the footer, applies edit, and draws the footer again.
func (s *Screen) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	edit()
	s.adjustEcho()
	if len(s.lives) == 0 && len(s.panel.Rows) == 0 || len(s.held) > heldLimit {
		s.release(len(s.held))
	} else {
		s.release(bytes.LastIndexByte(s.held, '\n') + 1)
	}
	s.draw()
	_, _ = s.pending.WriteTo(s.out) // nobody is left to tell of a terminal that has gone
	s.pending.Reset()
}

// release prints the first n held bytes.
func (s *Screen) release(n int) {
	if n > 0 {
		s.pending.Write(s.held[:n])
		s.midLine = s.held[n-1] != '\n'
		s.held = append(s.held[:0], s.held[n:]...)
	}
}

func (s *Screen) println(text string) {
	s.release(len(s.held))
	s.freshLine()
	s.pending.WriteString(text + "\n")
}

// freshLine moves to the start of an empty row. A newline would leave a gap if
// the user has since typed one in answer to a cell, whereas a row's worth of
// spaces wraps only if something is before it.
func (s *Screen) freshLine() {
	if s.midLine {
		width, _ := s.size()
		s.pending.WriteString(strings.Repeat(" ", width) + "\r" + eraseRight)
		s.midLine = false
	}
}

func (s *Screen) move(direction byte, n int) {
	if n > 0 {
		fmt.Fprintf(&s.pending, "\x1b[%d%c", n, direction)
	}
}

func (s *Screen) erase() {
	if len(s.drawn.Rows) == 0 {
		return
	}
	// A terminal that has been narrowed has wrapped the rows that no longer fit.
	width, _ := s.size()
	above := s.drawn.Column / width
	for _, row := range s.drawn.Rows[:s.drawn.Row] {
		above += max(1, (Columns(row)+width-1)/width)
	}
	s.pending.WriteByte('\r')
	s.move(cursorUp, above)
	s.pending.WriteString(eraseRight)
	// Erasing from the top corner would make some terminals scroll the footer into their history.
	if len(s.drawn.Rows) > 1 || Columns(s.drawn.Rows[0]) > width {
		s.move(cursorDown, 1)
		s.pending.WriteString(eraseBelow)
		s.move(cursorUp, 1)
	}
	s.drawn = Panel{}
}

func (s *Screen) draw() {
	if len(s.lives) == 0 && len(s.panel.Rows) == 0 {
		return
	}
	width, height := s.size()
	var above []string
	if len(s.held) > 0 {
		latest := s.held[bytes.LastIndexByte(bytes.TrimRight(s.held, "\r"), '\r')+1:]
		above = append(above, Fit(withoutColour(string(latest)), width))
	}
	for _, l := range s.lives {
		above = append(above, l.rowsAt(width)...)
	}
	panel := s.panel
	if len(panel.Rows) == 0 {
		panel.Rows = []string{""} // for the cursor
	}
	above = above[max(0, min(len(above), len(above)+len(panel.Rows)-height)):]
	s.drawn = Panel{Rows: append(above, panel.Rows...), Row: len(above) + panel.Row, Column: panel.Column}

	s.freshLine()
	// With wrapping off, a row stays one row even where the terminal and we disagree on an emoji's width.
	s.pending.WriteString("\r" + eraseRight + wrapOff + strings.Join(s.drawn.Rows, "\r\n") + wrapOn)
	last := len(s.drawn.Rows) - 1
	if s.drawn.Row != last || s.drawn.Column != Columns(s.drawn.Rows[last]) {
		s.pending.WriteByte('\r')
		s.move(cursorUp, last-s.drawn.Row)
		s.move(cursorRight, s.drawn.Column)
	}
}
