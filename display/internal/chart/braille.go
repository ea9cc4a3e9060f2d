package chart

import (
	"math"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/view"
)

const (
	cross    = 'X'
	ruleChar = '┊'
)

// A canvas is a grid of characters, each of two by four braille dots.
type canvas struct {
	columns, rows int
	cells         []cell
}

type cell struct {
	dots   uint8
	marker rune // hides the dots
	colour int
}

// dot is a position on a canvas, counted from the top left.
type dot struct{ x, y int }

func (c *canvas) locate(x, y float64) dot {
	return dot{int(math.Round(x * float64(2*c.columns-1))), int(math.Round((1 - y) * float64(4*c.rows-1)))}
}

func (c *canvas) at(d dot) *cell { return &c.cells[d.y/4*c.columns+d.x/2] }

func (c *canvas) set(d dot, colour int) {
	bits := [2][4]uint8{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}
	if cell := c.at(d); cell.marker == 0 {
		cell.dots |= bits[d.x%2][d.y%4]
		cell.colour = colour
	}
}

func (c *canvas) line(from, to dot, colour int) {
	dx, dy := float64(to.x-from.x), float64(to.y-from.y)
	steps := max(math.Abs(dx), math.Abs(dy), 1)
	for i := 0.0; i <= steps; i++ {
		c.set(dot{from.x + int(math.Round(dx*i/steps)), from.y + int(math.Round(dy*i/steps))}, colour)
	}
}

// draw adds a series. If markers is set, colour cannot tell it from the others.
func (c *canvas) draw(s Series, x, y scale, markers bool) {
	colour := s.Colour % Colours
	var previous *dot
	for i, point := range s.Points {
		if !x.holds(point.X) || !y.holds(point.Y) {
			previous = nil
			continue
		}
		d := c.locate(x.position(point.X), y.position(point.Y))
		if s.Mark == Line && previous != nil {
			c.line(*previous, d, colour)
		}
		c.set(d, colour)
		previous = &d
		switch stride := max(len(s.Points)/4, 1); {
		case s.Mark == Crosses:
			*c.at(d) = cell{marker: cross, colour: colour}
		case markers && (s.Mark == Dots || (len(s.Points)-1-i)%stride == colour*stride/3%stride):
			*c.at(d) = cell{marker: palette[colour].marker, colour: colour}
		}
	}
}

// drawRule draws a vertical line behind the data, under its number if it has one.
func (c *canvas) drawRule(at float64, number string) {
	column := c.locate(at, 0).x / 2
	for row := range c.rows {
		if here := &c.cells[row*c.columns+column]; *here == (cell{}) {
			here.marker = ruleChar
		}
	}
	for i, digit := range number {
		c.cells[max(min(column, c.columns-len(number)), 0)+i] = cell{marker: digit, colour: grey}
	}
}

func (c *canvas) row(i int, coloured bool) string {
	var line, run strings.Builder
	ink := text.Plain
	flush := func() {
		line.WriteString(ink.Paint(run.String(), coloured))
		run.Reset()
	}
	cells := c.cells[i*c.columns : (i+1)*c.columns]
	for len(cells) > 0 && cells[len(cells)-1] == (cell{}) {
		cells = cells[:len(cells)-1]
	}
	for _, cell := range cells {
		char, next := cell.marker, palette[cell.colour].ink
		switch {
		case char == cross:
			next = text.Bold
		case char == ruleChar:
			next = text.Faint
		case char == 0 && cell.dots == 0:
			char, next = ' ', ink
		case char == 0:
			char = 0x2800 + rune(cell.dots)
		}
		if next != ink {
			flush()
			ink = next
		}
		run.WriteRune(char)
	}
	flush()
	return line.String()
}

// brailleLines draws the series with both axes.
func (p Plot) brailleLines(x, y scale, style view.Style, rows int) (lines []string) {
	c := &canvas{columns: 1, rows: rows}
	labels, margin := make([]string, rows), 0
	for _, t := range y.ticks(rows / 2) {
		labels[c.locate(0, t.at).y/4], margin = t.label, max(margin, text.Width(t.label))
	}
	c.columns = style.Width - margin - 2
	if c.columns < 4 {
		return noRoom(style)
	}
	c.cells = make([]cell, c.columns*rows)
	for _, s := range p.Series {
		c.draw(s, x, y, !style.Colour && len(p.legend(1)) > 1)
	}
	for i, r := range p.Rules {
		if x.holds(r.X) {
			c.drawRule(x.position(r.X), ruleNumber(i, len(p.Rules)))
		}
	}
	faint := func(s string) string { return text.Faint.Paint(s, style.Colour) }
	for i, label := range labels {
		edge := " │"
		if label != "" {
			edge = " ┤"
		}
		lines = append(lines, faint(text.Right(label, margin)+edge)+c.row(i, style.Colour))
	}
	rule, under := []rune(strings.Repeat("─", c.columns)), ""
	ticks := x.spacedTicks(c.columns)
	for _, t := range ticks {
		column, width := c.locate(t.at, 0).x/2, text.Width(t.label)
		start := min(max(margin+2+column-width/2, 0), style.Width-width)
		if start > text.Width(under) || under == "" && start == 0 {
			rule[column], under = '┬', text.Left(under, start)+t.label
		}
	}
	lines = append(lines, faint(text.Spaces(margin)+" └"+string(rule)), faint(under))
	if name := captioned(p.X.Name, x.remark(ticks), c.columns); name != "" {
		lines = append(lines, text.Spaces(margin+2+(c.columns-text.Width(name))/2)+name)
	}
	return lines
}
