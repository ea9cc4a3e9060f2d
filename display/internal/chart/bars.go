package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/view"
)

// binLabels names the bins of a histogram that lies on its side, which leaves room for every edge and count.
func (p Plot) binLabels(x scale) []string {
	labels := make([]string, len(p.Edges)-1)
	width := 0
	for i := range labels {
		low, high := p.Edges[i], p.Edges[i+1]
		step := high - low
		if roundStep(step) > step*(1+1e-6) { // not a round width
			step /= 10
		}
		if x.unit == sketch.Real {
			step = exactStep(p.Edges, step)
		}
		labels[i] = x.label(low, step)
		switch {
		case x.log:
			labels[i] = x.format(low) + " – " + x.format(high)
		case x.unit != sketch.Integer:
			labels[i] += " – " + x.label(high, step)
		case step > 1 && max(-x.Low, x.High) < 1e9:
			labels[i] += " – " + x.label(high-1, 1)
		case step > 1:
			labels[i] += " –"
		}
		width = max(width, text.Width(labels[i]))
	}
	for i := range labels {
		labels[i] = text.Right(labels[i], width)
	}
	return labels
}

// exactStep makes a step finer if a few more digits give every edge exactly: 1.5 must not read as 2.
func exactStep(edges []float64, step float64) float64 {
	const mostDigits = 4
	for digits := range mostDigits + 1 {
		unit := math.Pow10(int(math.Floor(log10(step)+1e-9)) - digits)
		isRounded := func(edge float64) bool { return math.Abs(edge/unit-math.Round(edge/unit)) > 1e-6 }
		if !slices.ContainsFunc(edges, isRounded) {
			return step / math.Pow10(digits)
		}
	}
	return step / 10
}

// barLines draws a row for each label, and a column of bars for each series, side by side as far as they fit.
func (p Plot) barLines(labels []string, y scale, style view.Style) []string {
	const shortestBar = 8
	labelWidth, numberWidth := 0, 0
	for _, label := range labels {
		labelWidth = max(labelWidth, text.Width(text.Escape(label)))
	}
	var names []string
	for _, s := range p.Series {
		names = append(names, s.Name)
		for _, point := range s.Points {
			numberWidth = max(numberWidth, text.Width(y.format(point.Y)))
		}
	}
	if style.Width < numberWidth+shortestBar {
		return noRoom(style)
	}
	labelWidth = min(labelWidth, (style.Width-numberWidth-3)*2/3)
	labels = text.CutApart(labels, labelWidth)
	across := min(max((style.Width-labelWidth)/(3+numberWidth+shortestBar), 1), len(p.Series))
	width := (style.Width-labelWidth)/across - 2
	names = text.CutApart(names, width)

	var lines []string
	for first := 0; first < len(p.Series); first += across {
		header := text.Spaces(labelWidth)
		rows := make([]string, len(labels))
		for i, label := range labels {
			rows[i] = text.Left(label, labelWidth)
		}
		for i := first; i < min(first+across, len(p.Series)); i++ {
			header += "  " + text.Bold.Paint(names[i], style.Colour) + text.Spaces(width-text.Width(names[i]))
			for row, cell := range p.barColumn(p.Series[i], len(labels), y, numberWidth, width, style.Colour) {
				rows[row] += "  " + cell
			}
		}
		if first > 0 {
			lines = append(lines, "")
		}
		if strings.TrimSpace(header) != "" {
			lines = append(lines, header)
		}
		lines = append(lines, rows...)
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return p.withBinRules(lines, len(labels), style)
}

// barColumn returns, for each row, a series' number and its bar in a width.
func (p Plot) barColumn(s Series, rows int, y scale, numberWidth, width int, colour bool) []string {
	room := width - numberWidth - 1
	zero := int(math.Round(y.position(0) * float64(room)))
	cells := slices.Repeat([]string{text.Spaces(width)}, rows)
	for _, point := range s.Points {
		length := math.Abs(y.position(point.Y)-y.position(0)) * float64(room)
		bar := text.Spaces(zero)
		switch {
		case point.Y > 0 && room > zero:
			bar += text.Bar(length/float64(room-zero), room-zero)
		case point.Y < 0 && !y.log:
			bar = text.Right(strings.Repeat("█", min(int(math.Ceil(length)), zero)), zero)
		}
		drawn := []rune(text.Left(bar, room))
		for _, r := range p.Rules {
			if p.Kind == Bars && y.holds(r.X) {
				drawn[min(int(y.position(r.X)*float64(room)), room-1)] = ruleChar
			}
		}
		bar = strings.TrimRight(string(drawn), " ")
		cells[int(point.X)] = text.Right(y.format(point.Y), numberWidth) + " " +
			palette[s.Colour%Colours].ink.Paint(bar, colour) + text.Spaces(room-text.Width(bar))
	}
	return cells
}

// withBinRules draws a histogram's rules across its last block of rows,
// each above the first bin that starts at or after it.
func (p Plot) withBinRules(lines []string, bins int, style view.Style) []string {
	if p.Kind != Histogram {
		return lines
	}
	first := len(lines) - bins
	for i, r := range slices.Backward(p.Rules) {
		before, _ := slices.BinarySearch(p.Edges[:bins], r.X)
		number := ruleNumber(i, len(p.Rules))
		line := text.Cut(number+strings.Repeat("┈", style.Width-len(number)), style.Width)
		lines = slices.Insert(lines, first+before, text.Faint.Paint(line, style.Colour))
	}
	return lines
}
