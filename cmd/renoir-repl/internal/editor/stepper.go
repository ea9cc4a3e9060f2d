package editor

import (
	"fmt"
	"strings"

	"github.com/chzyer/readline"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/internal/view"
)

// A stepper is the dialogue in which frames are shown one at a time.
type stepper struct {
	screen *console.Screen
	frames view.Stepper
	at     int
}

func (s *stepper) press(key rune, _ string) verdict {
	const leap = 10
	switch key {
	case readline.CharEnter, readline.CharInterrupt, readline.CharDelete:
		return finished
	case readline.CharForward, ' ':
		s.at++
	case readline.CharBackward:
		s.at--
	case keyDown, readline.CharNext:
		s.at += leap
	case keyUp, readline.CharPrev:
		s.at -= leap
	case readline.CharLineStart:
		s.at = 0
	case readline.CharLineEnd:
		s.at = s.frames.Len()
	}
	s.at = max(0, min(s.at, s.frames.Len()-1))
	return handled
}

func (s *stepper) panel() console.Panel {
	width, height := s.screen.Size()
	rows := strings.Split(s.remains(), "\n")
	hint := console.Fit(fmt.Sprintf("%d/%d  ← → step, ↑ ↓ ten, Home, End; q leaves", s.at+1, s.frames.Len()), width-1)
	rows = append(rows[:min(len(rows), height-1)], s.screen.Paint(console.Faint, hint))
	return console.Panel{Rows: rows, Row: len(rows) - 1, Column: console.Columns(hint)}
}

func (s *stepper) remains() string { return s.frames.Frame(s.at).Text(s.screen.Style()) }
