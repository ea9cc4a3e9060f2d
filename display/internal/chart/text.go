package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/view"
)

const (
	noData    = "no data to draw"
	narrowest = 10
	// A chart of the usual size in pixels takes 80 columns and 12 rows.
	textWidth, textRows         = 80, 12
	columnPixels, textRowPixels = 8, 30
)

// Text draws the plots one above the other.
func (f Figure) Text(style view.Style) string {
	width, rows := textWidth, textRows
	switch {
	case f.Width > 0:
		width, rows = f.Width/columnPixels, max(f.Height/textRowPixels/len(f.Plots), 4)
	case len(f.Plots) > 1:
		rows = 8
	case len(f.Plots) == 1 && f.Plots[0].Kind == Heatmap: // like a table, it uses the room that there is
		width = 2 * textWidth
	}
	style.Width = min(cmp.Or(style.Width, width), width)
	var lines []string
	for _, heading := range []string{f.Caption, f.Title} {
		if heading != "" {
			lines = append(lines, item.Heading(heading).Text(style))
		}
	}
	for i, p := range f.Plots {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, p.text(style, rows)...)
	}
	for _, note := range f.notes() {
		lines = append(lines, item.Caption(note).Text(style))
	}
	return strings.Join(lines, "\n")
}

func (p Plot) text(style view.Style, rows int) []string {
	var lines []string
	if name := p.heading(style.Width); name != "" {
		lines = append(lines, name)
	}
	x, y, ok := p.scales()
	if !ok {
		return append(lines, item.Caption(noData).Text(style))
	}
	if style.Width < narrowest {
		return append(lines, noRoom(style)...)
	}
	var drawn []string
	switch p.Kind {
	case Curves:
		drawn = slices.Concat(p.brailleLines(x, y, style, rows), p.legendLines(style))
	case Bars:
		drawn, x = p.barLines(p.Labels, y, style), y
	case Histogram:
		drawn = p.barLines(p.binLabels(x), y, style)
	case Heatmap:
		drawn = p.heatLines(y, style)
	case Pictures:
		drawn = p.imageLines(style)
	}
	return slices.Concat(lines, drawn, p.ruleLines(x, style))
}

func noRoom(style view.Style) []string {
	return []string{item.Caption("no room for a chart").Text(style)}
}

// heading names what is measured, in place of a label along the axis.
func (p Plot) heading(width int) string {
	x, y, _ := p.scales()
	name := cmp.Or(p.Y.Name, p.Title)
	remarks := []string{y.remark(y.ticks(textRows / 2))}
	by := p.X.Name
	if p.Kind == Heatmap && p.Grid.RowName != "" {
		by = strings.TrimSuffix(p.Grid.RowName+" and "+by, " and ")
	}
	if p.Kind != Curves && by != "" {
		name = strings.TrimPrefix(name+" by "+by, " by ")
	}
	if p.Kind == Histogram && x.isCalendar() {
		remarks = append(remarks, x.remark(nil))
	}
	return captioned(name, strings.Trim(strings.Join(remarks, ", "), ", "), width)
}

// ruleNumber tells one of n rules from the others.
func ruleNumber(i, n int) string {
	if n == 1 {
		return ""
	}
	return strconv.Itoa(i + 1)
}

func (p Plot) ruleLines(along scale, style view.Style) []string {
	var lines []string
	for i, r := range p.Rules {
		label := captioned(r.Label, along.format(r.X), style.Width-4)
		line := string(ruleChar) + ruleNumber(i, len(p.Rules)) + " " + label
		lines = append(lines, text.Cut(line, style.Width))
	}
	return lines
}

func (p Plot) legendLines(style view.Style) []string {
	var lines []string
	used := 0
	for _, s := range p.legend(min(style.Width-2, 40)) {
		colour := palette[s.Colour%Colours]
		marker := colour.marker
		switch {
		case s.Mark == Crosses:
			marker = cross
		case style.Colour:
			marker = '●'
		}
		entry := strings.TrimSpace(colour.ink.Paint(string(marker), style.Colour) + " " + s.Name)
		width := 2 + text.Width(s.Name)
		used += 3 + width
		if len(lines) == 0 || used > style.Width {
			lines, used = append(lines, entry), width
		} else {
			lines[len(lines)-1] += "   " + entry
		}
	}
	return lines
}

// Sparkline draws a line in one row of blocks, from one x to another. Where
// there is no point to draw it leaves a gap.
func Sparkline(points []sketch.Point, from, to float64, log bool, width int) string {
	_, y, _ := Plot{Y: Axis{Log: log}, Series: []Series{{Points: points}}}.scales()
	levels := []rune("▁▂▃▄▅▆▇█")
	row := []rune(text.Spaces(width))
	per := float64(width) / (to - from + 1)
	for _, point := range points {
		if point.IsGap() {
			continue
		}
		level := levels[int(math.Round(y.position(point.Y)*float64(len(levels)-1)))]
		start := int((point.X - from) * per)
		for i := max(start, 0); i < min(max(int((point.X-from+1)*per), start+1), width); i++ {
			row[i] = max(row[i], level)
		}
	}
	return string(row)
}
