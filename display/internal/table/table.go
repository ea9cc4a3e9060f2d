// Package table lays out rows and columns, as text that fits a width and as HTML.
package table

import (
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/view"
)

// A Table is an item of columns that all have the same number of cells.
type Table struct {
	Columns []Column
	// Gap, if above zero, is the row before which rows were left out.
	Gap int
}

// A Column holds text that is not yet escaped.
type Column struct {
	Name, Type string
	// Numeric columns are aligned to the right and never cut: part of a number would be another number.
	Numeric bool
	// Pinned columns are the last to be left out of a narrow table.
	Pinned bool
	// MinWidth, in characters, lines the column up with those of other tables.
	MinWidth int
	Cells    []Cell
	// Bars, if set, are drawn instead of the cells, as fractions of the column's width.
	Bars []float64
}

// A Cell is faint if it is not data: nil, for example.
type Cell struct {
	Text  string
	Faint bool
}

// Add appends a cell of ordinary text.
func (c *Column) Add(s string) { c.Cells = append(c.Cells, Cell{Text: s}) }

func (t *Table) rows() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return len(t.Columns[0].Cells)
}

func (t *Table) typed() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Type != "" })
}

const (
	gutter    = 2
	barWidth  = 20
	narrowest = 12 // that text is cut to before a column is left out
	widest    = 80 // that text takes beside other columns where no width is set
)

// fitted is a column with the width that it gets.
type fitted struct {
	*Column
	width, least int
}

func measure(c *Column) fitted {
	if c.Bars != nil {
		return fitted{c, barWidth, barWidth / 4}
	}
	cells := 1
	for _, cell := range c.Cells {
		cells = max(cells, text.Width(text.Escape(cell.Text)))
	}
	name := text.Width(text.Escape(c.Name))
	f := fitted{Column: c, width: max(cells, name, c.MinWidth, min(text.Width(text.Escape(c.Type)), 2*narrowest))}
	f.least = min(f.width, max(narrowest, min(name, 2*narrowest)))
	if c.Numeric {
		f.least = max(min(name, 2*narrowest), cells, min(text.Width(c.Type), narrowest))
	}
	return f
}

// fit chooses the columns that are shown in a width and shares it among them.
func (t *Table) fit(width int) (shown []fitted, hidden []string) {
	for i := range t.Columns {
		shown = append(shown, measure(&t.Columns[i]))
	}
	if width <= 0 {
		for i := 0; i < len(shown) && len(shown) > 1; i++ {
			shown[i].width = max(min(shown[i].width, widest), shown[i].least)
		}
		return shown, nil
	}
	total := func(of func(fitted) int) int {
		sum := -gutter
		for _, f := range shown {
			sum += of(f) + gutter
		}
		return sum
	}
	for len(shown) > 1 && total(func(f fitted) int { return f.least }) > width {
		last := len(shown) - 1
		for i := last; i > 0; i-- {
			if !shown[i].Pinned {
				last = i
				break
			}
		}
		shown = slices.Delete(shown, last, last+1)
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Bars == nil && !slices.ContainsFunc(shown, func(f fitted) bool { return f.Column == c }) {
			hidden = append(hidden, c.Name)
		}
	}
	for excess := total(func(f fitted) int { return f.width }) - width; excess > 0; excess-- {
		largest := 0
		for i, f := range shown {
			if f.width > f.least && (f.width > shown[largest].width || shown[largest].width <= shown[largest].least) {
				largest = i
			}
		}
		shown[largest].width--
	}
	return shown, hidden
}

// Fits reports whether every column can be shown in a width.
func (t *Table) Fits(width int) bool {
	shown, _ := t.fit(width)
	return len(shown) == len(t.Columns)
}

func (f fitted) draw(s string, ink text.Ink, colour bool) string {
	s = text.Cut(text.Escape(s), f.width)
	padding := text.Spaces(f.width - text.Width(s))
	if f.Numeric {
		return padding + ink.Paint(s, colour)
	}
	return ink.Paint(s, colour) + padding
}

// Text cuts the longest text first, and then leaves out columns from the right, naming them.
func (t *Table) Text(style view.Style) string {
	shown, hidden := t.fit(style.Width)
	var lines []string
	line := func(cell func(fitted) (string, text.Ink)) {
		parts := make([]string, len(shown))
		for i, f := range shown {
			s, ink := cell(f)
			parts[i] = f.draw(s, ink, style.Colour)
		}
		lines = append(lines, strings.TrimRight(strings.Join(parts, text.Spaces(gutter)), " "))
	}
	line(func(f fitted) (string, text.Ink) { return f.Name, text.Bold })
	if t.typed() {
		line(func(f fitted) (string, text.Ink) { return f.Type, text.Faint })
	}
	line(func(f fitted) (string, text.Ink) { return strings.Repeat("─", f.width), text.Faint })
	for row := range t.rows() {
		if row > 0 && row == t.Gap {
			line(func(fitted) (string, text.Ink) { return "⋮", text.Faint })
		}
		line(func(f fitted) (string, text.Ink) {
			switch {
			case f.Bars != nil:
				return text.Bar(f.Bars[row], f.width), text.Accent
			case f.Cells[row].Faint:
				return f.Cells[row].Text, text.Faint
			}
			return f.Cells[row].Text, text.Plain
		})
	}
	if len(hidden) > 0 {
		lines = append(lines, item.Caption("no room for "+value.List(hidden)).Text(style))
	}
	return strings.Join(lines, "\n")
}
