package rounds

import (
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
)

// A Comparison overlays loops' curves, matched by name, and lists how each loop ended.
type Comparison struct {
	runs []run
}

type run struct {
	name, stop string
	log        *Log
}

// Add takes a loop. One without a label is known by its number.
func (c *Comparison) Add(h engine.History) error {
	log, err := FromHistory(h)
	if err != nil {
		return err
	}
	label := h.Label
	if label == "" {
		label = "loop " + strconv.Itoa(len(c.runs)+1)
	}
	if slices.ContainsFunc(c.runs, func(r run) bool { return r.name == label }) {
		label += " (" + strconv.Itoa(len(c.runs)+1) + ")"
	}
	c.runs = append(c.runs, run{label, h.Stop, log})
	return nil
}

// Figure has a plot for each quantity and, in it, a line for each loop.
func (c *Comparison) Figure() chart.Figure {
	const mostPlots, mostLoops = 6, 2 * chart.Colours
	var plots []chart.Plot
	for i, r := range c.runs[:min(len(c.runs), mostLoops)] {
		for _, f := range r.log.fields {
			for _, q := range f.quantities {
				at := slices.IndexFunc(plots, func(p chart.Plot) bool { return p.Y.Name == q.Name })
				if at < 0 {
					at, plots = len(plots), append(plots, chart.Plot{X: chart.Axis{Name: value.Round, Unit: value.Integer}, Y: chart.Axis{Name: q.Name}})
				}
				p := &plots[at]
				p.Series, p.Y.Unit = append(p.Series, chart.Series{Name: r.name, Colour: i, Points: q.curve.Points()}), p.Y.Unit.Join(q.unit)
			}
		}
	}
	var notes []string
	if more := len(plots) - mostPlots; more > 0 {
		plots, notes = plots[:mostPlots], append(notes, text.Plural(more, "more curve")+" left out")
	}
	if len(c.runs) > mostLoops {
		notes = append(notes, "only the first "+text.Plural(mostLoops, "loop")+" are drawn")
	}
	for _, r := range c.runs[:min(len(c.runs), mostLoops)] {
		if note := r.log.curves().brokenNote(); note != "" {
			notes = append(notes, "in "+strconv.Quote(r.name)+", "+note)
		}
	}
	for i, p := range plots {
		p, _ = p.Thinned(4000)
		// One diverging loop would flatten all the others on a linear scale.
		p.Y.Log, p.Notes = p.IsNeverNegative() && slices.ContainsFunc(p.Series, chart.Series.SpansDecades), notes
		plots[i] = p.WithoutRunaways()
	}
	return chart.Figure{Plots: plots}
}

// Table has a row for each loop, with its last state.
func (c *Comparison) Table() view.Item {
	const mostRows = 100
	runs := c.runs[:min(len(c.runs), mostRows)]
	names, stops := table.Column{Name: "Loop"}, table.Column{Name: "Stop"}
	counts, times := table.Column{Name: "Rounds", Numeric: true}, table.Column{Name: "Time", Numeric: true}
	finals := make([]value.Row, len(runs))
	for i, r := range runs {
		names.Add(r.name)
		stops.Add(r.stop)
		counts.Add(text.Count(r.log.count))
		times.Add(text.Duration(r.log.took))
		if kept := r.log.rounds(); len(kept) > 0 {
			finals[i].Value = kept[len(kept)-1].state
		}
	}
	t := &table.Table{Columns: append([]table.Column{names, counts, stops, times}, stateColumns(finals)...)}
	if more := len(c.runs) - len(runs); more > 0 {
		return item.Stack{t, item.Caption(text.Plural(more, "more loop") + " left out")}
	}
	return t
}

// stateColumns spreads states out by field if they are all of one type.
func stateColumns(states []value.Row) []table.Column {
	first := states[0].Value
	if !slices.ContainsFunc(states, func(r value.Row) bool { return !r.Value.IsValid() || r.Value.Type() != first.Type() }) {
		t, _ := table.FromRows(value.Rounds(first.Type()), states)
		return t.Columns[1:] // without the round
	}
	whole := table.Column{Name: "State"}
	for _, r := range states {
		if r.Value.IsValid() {
			whole.Add(value.Format{Budget: value.Cell.Budget, Brief: true, State: true}.String(r.Value))
		} else {
			whole.Add("")
		}
	}
	return []table.Column{whole}
}
