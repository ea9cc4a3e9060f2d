package console

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/renoir-go/renoir/internal/lazy"
)

// A Colour is the parameters of an ANSI graphics sequence. Only the terminal's
// own palette is used, so that both light and dark themes stay readable.
type Colour string

// The colours in use.
const (
	Plain   Colour = ""
	Bold    Colour = "1"
	Faint   Colour = "2"
	Reverse Colour = "7"
	Red     Colour = "31"
	Green   Colour = "32"
	Yellow  Colour = "33"
	Magenta Colour = "35"
	Cyan    Colour = "36"
)

// Paint returns text in this colour.
func (c Colour) Paint(text string) string {
	if c == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

var colourSequence = lazy.Regexp("\x1b\\[[0-9;]*m")

func withoutColour(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colourSequence().ReplaceAllString(text, "")
}

// Columns returns the width of a line that may hold colours.
func Columns(line string) int { return runewidth.StringWidth(withoutColour(line)) }

// Fit makes plain text safe to draw on one row of the given width.
func Fit(text string, width int) string {
	text = strings.Map(func(r rune) rune {
		if IsControl(r) {
			return ' '
		}
		return r
	}, text)
	if width < 1 {
		return ""
	}
	return runewidth.Truncate(text, width, "…")
}

// IsControl reports whether a terminal would obey r rather than draw it.
func IsControl(r rune) bool {
	reordersText := r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
	return r < ' ' || r >= 0x7f && r < 0xa0 || reordersText
}
