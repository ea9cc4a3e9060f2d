package rounds

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/display/view"
)

// A Report is a log at one moment. Taking it is quick and runs none of the
// user's code; Item, which calls String methods, needs no lock on the log.
type Report struct {
	rounds    []round
	limit     int
	took      time.Duration
	curves    curves
	uncharted int
}

// Report returns the log as it stands.
func (l *Log) Report() Report {
	return Report{rounds: l.rounds(), limit: l.limit, took: l.took, curves: l.curves(), uncharted: l.uncharted}
}

// Item shows the rounds, the curves and the status. Stop is why the loop ended,
// or empty while it runs.
func (r Report) Item(stop string) view.Item {
	if len(r.rounds) == 0 {
		return item.Caption(r.Status(stop))
	}
	rounds, omitted := r.table()
	stack := item.Stack{rounds}
	if r.latest() > 1 && len(r.curves.plots) > 0 {
		stack = append(stack, item.Space{}, r.curves)
	}
	if note := r.curves.brokenNote(); note != "" {
		stack = append(stack, item.Caption(note))
	}
	if omitted > 0 {
		stack = append(stack, item.Caption(text.Plural(omitted, "more column")+" left out"))
	}
	if r.uncharted > 0 {
		stack = append(stack, item.Caption("no curve for "+text.Plural(r.uncharted, "more field")))
	}
	status := r.Status(stop)
	if hidden := r.latest() - len(r.rounds); rounds.Gap > 0 && stop != "" {
		status += "; " + text.Plural(hidden, "round") + " not listed"
	}
	return append(stack, item.Caption(status))
}

func (r Report) latest() int {
	if len(r.rounds) == 0 {
		return 0
	}
	return r.rounds[len(r.rounds)-1].number
}

// Status says in a line how far the loop has come, and why it stopped.
func (r Report) Status(stop string) string {
	done := text.Plural(r.latest(), "round") + " in " + text.Duration(r.took)
	if r.latest() == 0 {
		done = "0 rounds"
	}
	switch stop {
	case "":
		return fmt.Sprintf("running: round %s of at most %s, %s so far", text.Count(r.latest()), text.Count(r.limit), text.Duration(r.took))
	case "condition":
		return done + ", stopped by the loop's condition"
	case "max":
		return done + ", stopped at the max"
	}
	return done + ", then " + stop
}

func (r Report) table() (t *table.Table, omitted int) {
	rows := make([]value.Row, len(r.rounds))
	times := table.Column{Name: "Time", Numeric: true, Pinned: true}
	for i, round := range r.rounds {
		rows[i] = value.Row{Key: reflect.ValueOf(round.number), Value: round.state}
		times.Add(text.Duration(round.took))
	}
	t, omitted = table.FromRows(value.Rounds(r.rounds[0].state.Type()), rows)
	t.Columns[0].Type = ""
	t.Columns = append(t.Columns, times)
	if len(r.rounds) > firstRounds && r.rounds[firstRounds].number > r.rounds[firstRounds-1].number+1 {
		t.Gap = firstRounds
	}
	return t, omitted
}

// curves are sparklines in text, and small charts in HTML.
type curves struct {
	plots []chart.Plot
	lines []sparkline
}

type sparkline struct {
	name, from, to string
	points         []chart.Point
	log            bool
	brokenAt       int
}

func (l *Log) curves() curves {
	var c curves
	var rounds chart.Span
	for _, r := range l.rounds() {
		rounds.Add(float64(r.number))
	}
	for _, f := range l.fields {
		p := chart.Plot{Title: f.name, X: chart.Axis{Name: value.Round, Unit: value.Integer, Include: rounds}}
		for i, q := range f.quantities {
			s := chart.Series{Name: strings.TrimPrefix(strings.TrimPrefix(q.Name, f.name), "."), Colour: i, Points: q.curve.Points()}
			if len(f.quantities) > chart.Colours {
				s.Name = "" // a legend would be larger than the chart
			}
			p.Series, p.Y.Unit = append(p.Series, s), p.Y.Unit.Join(q.unit)
			c.lines = append(c.lines, sparkline{
				name: q.Name, from: q.unit.Format(q.first), to: q.unit.Format(q.latest), points: s.Points,
				log: s.SpansDecades(), brokenAt: q.brokenAt,
			})
		}
		p.Y.Log = p.SpansDecades()
		c.plots = append(c.plots, p)
	}
	return c
}

// brokenNote names the round in which a loop first left the finite numbers.
func (c curves) brokenNote() string {
	broken := slices.DeleteFunc(slices.Clone(c.lines), func(s sparkline) bool { return s.brokenAt == 0 })
	if len(broken) == 0 {
		return ""
	}
	first := slices.MinFunc(broken, func(a, b sparkline) int { return a.brokenAt - b.brokenAt })
	return first.name + " is first NaN or infinite in round " + strconv.Itoa(first.brokenAt)
}

func (c curves) Text(style view.Style) string {
	const mostLines, longest, shortest = 10, 40, 6
	shown := c.lines[:min(len(c.lines), mostLines)]
	names, ends := make([]string, len(shown)), make([]string, len(shown))
	nameWidth, endWidth := 0, 0
	for i, s := range shown {
		names[i], ends[i] = text.Cut(text.Escape(s.name), 24), s.from+" → "+s.to
		if s.log {
			ends[i] += " (log)"
		}
		nameWidth, endWidth = max(nameWidth, text.Width(names[i])), max(endWidth, text.Width(ends[i]))
	}
	width, withEnds := longest, true
	if style.Width > 0 {
		nameWidth = min(nameWidth, style.Width/2)
		if width = min(style.Width-nameWidth-endWidth-4, longest); width < shortest {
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
		lines = append(lines, item.Caption(text.Plural(more, "more curve")+" left out").Text(style))
	}
	return strings.Join(lines, "\n")
}

func (c curves) HTML() string {
	const allPoints = 3000 // keeps a live update small
	var b strings.Builder
	for _, p := range c.plots {
		p, _ = p.Thinned(min(allPoints/len(c.plots), 600*len(p.Series)))
		b.WriteString(p.Panel())
	}
	fragment := "<div>" + b.String() + "</div>"
	if slices.ContainsFunc(c.plots, chart.Plot.HidesValues) {
		fragment += item.Caption(chart.LogNote).HTML()
	}
	return fragment
}
