package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/view"
)

const (
	textWidth = 80
	noData    = "no data to draw"
)

// Text draws the plots one above the other.
func (f Figure) Text(style view.Style) string {
	if style.Width <= 0 || style.Width > textWidth {
		style.Width = textWidth
	}
	var lines []string
	if f.Title != "" {
		lines = append(lines, item.Heading(f.Title).Text(style))
	}
	rows := 12
	if len(f.Plots) > 1 {
		rows = 8
	}
	for i, p := range f.Plots {
		if i > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, p.text(style, rows)...)
	}
	if notes := f.notes(); len(notes) > 0 {
		lines = append(lines, notes.Text(style))
	}
	return strings.Join(lines, "\n")
}

func (p Plot) text(style view.Style, rows int) []string {
	var lines []string
	if name := p.heading(); name != "" {
		lines = append(lines, text.Cut(text.Escape(name), style.Width))
	}
	x, y, ok := p.scales()
	switch {
	case !ok:
		return append(lines, item.Caption(noData).Text(style))
	case len(p.Bars) > 0:
		return append(lines, barLines(p.Bars, y, style)...)
	case len(p.Bins) > 0:
		return append(lines, barLines(p.binBars(x), y, style)...)
	}
	drawn, fits := p.brailleLines(x, y, style, rows)
	if !fits {
		return append(lines, item.Caption("no room for a chart").Text(style))
	}
	return slices.Concat(lines, drawn, p.legendLines(style))
}

// heading names what is measured, in place of a label along the axis.
func (p Plot) heading() string {
	name := p.Title + p.Y.Name
	if len(p.Series) == 0 && p.X.Name != "" {
		name = strings.TrimPrefix(name+" by "+p.X.Name, " by ")
	}
	if p.Y.Log {
		name = strings.TrimSpace(name + " (log scale)")
	}
	return name
}

// binBars lays a histogram on its side, which leaves room for every edge and count.
func (p Plot) binBars(x scale) []Bar {
	step := p.Bins[0].High - p.Bins[0].Low
	bars := make([]Bar, len(p.Bins))
	width := 0
	for i, bin := range p.Bins {
		label := x.label(bin.Low, step)
		switch {
		case x.unit != value.Integer:
			label += " – " + x.label(bin.High, step)
		case step > 1 && max(-x.Low, x.High) < 1e9:
			label += " – " + x.label(bin.High-1, 1)
		case step > 1:
			label += " –"
		}
		bars[i], width = Bar{label, float64(bin.Count)}, max(width, text.Width(label))
	}
	for i := range bars {
		bars[i].Label = text.Right(bars[i].Label, width)
	}
	return bars
}

func barLines(bars []Bar, y scale, style view.Style) []string {
	labels, numbers := make([]string, len(bars)), make([]string, len(bars))
	labelWidth, numberWidth := 0, 0
	for i, bar := range bars {
		labels[i], numbers[i] = text.Escape(bar.Label), y.unit.Format(bar.Value)
		labelWidth, numberWidth = max(labelWidth, text.Width(labels[i])), max(numberWidth, text.Width(numbers[i]))
	}
	labelWidth = min(labelWidth, (style.Width-numberWidth-3)*2/3)
	room := style.Width - labelWidth - numberWidth - 3
	zero := int(math.Round(y.position(0) * float64(room)))
	lines := make([]string, len(bars))
	for i, bar := range bars {
		length := math.Abs(y.position(bar.Value) - y.position(0))
		drawn := text.Spaces(zero)
		switch {
		case bar.Value > 0 && room > zero:
			drawn += text.Bar(length*float64(room)/float64(room-zero), room-zero)
		case bar.Value < 0 && !y.log:
			n := max(min(int(math.Ceil(length*float64(room))), zero), 0)
			drawn = text.Right(strings.Repeat("█", n), zero)
		}
		line := text.Left(text.Cut(labels[i], labelWidth), labelWidth) + "  " + text.Right(numbers[i], numberWidth)
		if drawn = strings.TrimRight(drawn, " "); drawn != "" {
			drawn = " " + palette[0].ink.Paint(drawn, style.Colour)
		}
		lines[i] = text.Cut(line, style.Width) + drawn
	}
	return lines
}

func (p Plot) legendLines(style view.Style) []string {
	var lines []string
	used := 0
	for _, s := range p.legend() {
		colour := palette[s.Colour%Colours]
		marker, name := colour.marker, text.Cut(text.Escape(s.Name), min(style.Width-2, 40))
		switch {
		case s.Mark == Crosses:
			marker = cross
		case style.Colour:
			marker = '●'
		}
		entry, width := colour.ink.Paint(string(marker), style.Colour)+" "+name, 2+text.Width(name)
		if used += 3 + width; len(lines) == 0 || used > style.Width {
			lines, used = append(lines, entry), width
		} else {
			lines[len(lines)-1] += "   " + entry
		}
	}
	return lines
}

// Sparkline draws a line in one row of blocks, from one x to another. Where
// there is no point to draw it leaves a gap.
func Sparkline(points []Point, from, to float64, log bool, width int) string {
	_, y, _ := Plot{Y: Axis{Log: log}, Series: []Series{{Points: points}}}.scales()
	levels := []rune("▁▂▃▄▅▆▇█")
	row := []rune(text.Spaces(width))
	per := float64(width) / (to - from + 1)
	for _, point := range points {
		level := levels[int(math.Round(y.position(point.Y)*float64(len(levels)-1)))]
		start := int((point.X - from) * per)
		for i := max(start, 0); i < min(max(int((point.X-from+1)*per), start+1), width); i++ {
			row[i] = max(row[i], level)
		}
	}
	return string(row)
}
