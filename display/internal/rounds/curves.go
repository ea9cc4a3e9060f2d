package rounds

import (
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// curves are sparklines in text, and small charts in HTML.
type curves struct {
	plots []chart.Plot
	lines []sparkline
}

type sparkline struct {
	name, from, to string
	points         []sketch.Point
	log            bool
}

func (l *Log) curves() curves {
	var c curves
	var rounds sketch.Span
	for _, r := range l.rounds() {
		rounds.Add(float64(r.number))
	}
	for _, f := range l.drawn() {
		p := chart.Plot{Title: f.name, X: chart.Axis{Name: value.Round, Unit: sketch.Integer, Include: rounds}}
		for i, q := range f.quantities {
			name := strings.TrimPrefix(strings.TrimPrefix(q.Name, f.name), ".")
			s := chart.Series{Name: name, Colour: i, Points: q.curve.Points()}
			if len(f.quantities) > chart.Colours {
				s.Name = "" // a legend would be larger than the chart
			}
			p.Series, p.Y.Unit = append(p.Series, s), p.Y.Unit.Join(q.unit)
			c.lines = append(c.lines, sparkline{
				name: q.Name, from: value.Measure(q.first, q.unit), to: value.Measure(q.latest, q.unit),
				points: s.Points, log: s.SpansDecades(),
			})
		}
		p.Y.Log = p.SpansDecades()
		c.plots = append(c.plots, p)
	}
	return c
}

func (c curves) Text(style view.Style) string {
	const mostLines, longest, shortest = 10, 40, 6
	shown := c.lines[:min(len(c.lines), mostLines)]
	names, ends := make([]string, len(shown)), make([]string, len(shown))
	nameWidth, endWidth := 0, 0
	for i, s := range shown {
		names[i] = s.name
	}
	names = text.CutApart(names, 24)
	for i, s := range shown {
		ends[i] = s.from + " → " + s.to
		if s.log {
			ends[i] += " (log)"
		}
		nameWidth, endWidth = max(nameWidth, text.Width(names[i])), max(endWidth, text.Width(ends[i]))
	}
	width, withEnds := longest, true
	if style.Width > 0 {
		nameWidth = min(nameWidth, style.Width/2)
		width = min(style.Width-nameWidth-endWidth-4, longest)
		if width < shortest {
			width, withEnds = min(style.Width-nameWidth-2, longest), false
		}
	}
	if width <= 0 {
		return ""
	}
	rounds := c.plots[0].X.Include
	if count := int(rounds.High-rounds.Low) + 1; count <= width {
		width = count * min(width/count, 4) // the same room for every round
	}
	var lines []string
	for i, s := range shown {
		line := text.Left(text.Cut(names[i], nameWidth), nameWidth) + "  " +
			text.Accent.Paint(chart.Sparkline(s.points, rounds.Low, rounds.High, s.log, width), style.Colour)
		if withEnds {
			line += "  " + ends[i]
		}
		lines = append(lines, line)
	}
	if more := len(c.lines) - len(shown); more > 0 {
		lines = append(lines, item.Caption(english.Plural(more, "more curve")+" left out").Text(style))
	}
	return strings.Join(lines, "\n")
}

func (c curves) HTML() string              { return c.figure().HTML() }
func (c curves) Images() map[string][]byte { return c.figure().Images() }

func (c curves) figure() chart.Figure {
	const allPoints = 3000 // keeps a live update small
	f := chart.Figure{Small: true}
	for _, p := range c.plots {
		p, _ = p.Thinned(min(allPoints/len(c.plots), 600*len(p.Series)))
		f.Plots = append(f.Plots, p)
	}
	return f
}
