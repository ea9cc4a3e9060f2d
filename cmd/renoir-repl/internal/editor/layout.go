package editor

import (
	"fmt"
	"math"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/mattn/go-runewidth"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
)

const (
	tabWidth  = 4
	unlimited = math.MaxInt
)

// A glyph is what the user takes for one character.
type glyph struct {
	offset int
	drawn  string
	width  int
}

// glyphs splits a line, expanding tabs and spelling out control characters.
func glyphs(line string) []glyph {
	var all []glyph
	column := 0
	for clusters := graphemes.FromString(line); clusters.Next(); {
		drawn := clusters.Value()
		switch {
		case drawn == "\t":
			drawn = strings.Repeat(" ", tabWidth-column%tabWidth)
		case strings.ContainsFunc(drawn, console.IsControl):
			drawn = strings.Trim(fmt.Sprintf("%+q", drawn), `"`)
		}
		g := glyph{clusters.Start(), drawn, runewidth.StringWidth(drawn)}
		all, column = append(all, g), column+g.width
	}
	return all
}

// layOut draws a cell behind its prompt, in rows of at most width columns.
func layOut(s *console.Screen, prompt string, b buffer, colours []console.Colour, width int) console.Panel {
	if console.Columns(prompt) > width/2 {
		prompt = ">"
	}
	margin := console.Columns(prompt)
	w := rowWriter{screen: s, width: width, margin: margin}
	start := 0
	for line := range strings.SplitSeq(b.text, "\n") {
		if start == 0 {
			w.row.WriteString(s.Paint(console.Bold, prompt))
		} else {
			w.row.WriteString(s.Paint(console.Faint, fmt.Sprintf("%*s", margin, "... "[max(0, 4-margin):])))
		}
		w.column = margin
		for _, g := range glyphs(line) {
			w.makeRoom(g.width)
			if start+g.offset <= b.cursor {
				w.placeCursor()
			}
			w.write(g, colours[start+g.offset])
		}
		start += len(line)
		if start == b.cursor {
			w.makeRoom(1)
			w.placeCursor()
		}
		w.endRow()
		start++
	}
	return w.panel
}

// A rowWriter gathers glyphs into rows, and those of one colour into runs.
type rowWriter struct {
	screen        *console.Screen
	width, margin int
	panel         console.Panel
	row, run      strings.Builder
	colour        console.Colour
	column        int
}

func (w *rowWriter) placeCursor() { w.panel.Row, w.panel.Column = len(w.panel.Rows), w.column }

func (w *rowWriter) makeRoom(width int) {
	if w.column+width > w.width && w.column > w.margin {
		w.endRow()
		w.row.WriteString(strings.Repeat(" ", w.margin))
		w.column = w.margin
	}
}

func (w *rowWriter) write(g glyph, colour console.Colour) {
	if colour != w.colour {
		w.endRun()
		w.colour = colour
	}
	w.run.WriteString(g.drawn)
	w.column += g.width
}

func (w *rowWriter) endRun() {
	w.row.WriteString(w.screen.Paint(w.colour, w.run.String()))
	w.run.Reset()
}

func (w *rowWriter) endRow() {
	w.endRun()
	w.panel.Rows = append(w.panel.Rows, w.row.String())
	w.row.Reset()
}
