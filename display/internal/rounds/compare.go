package rounds

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// A Comparison overlays loops' curves, matched by name, and lists how each loop ended.
type Comparison struct {
	runs []run
}

type run struct {
	name, stop string
	log        *Log
	history    engine.History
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
	c.runs = append(c.runs, run{label, h.Stop, log, h})
	return nil
}

const mostLoops = 2 * chart.Colours

// Plots returns a plot for each quantity and, in it, a line for each loop.
func (c *Comparison) Plots() []chart.Plot { return c.plots(6) }

// Only is Plots for the named metrics, fields, or parts of fields.
func (c *Comparison) Only(names []string) ([]chart.Plot, error) {
	only := Comparison{slices.Clone(c.runs)}
	faults := make([]error, len(names))
	found := make([]bool, len(names))
	for i, r := range c.runs[:min(len(c.runs), mostLoops)] {
		log, err := fromHistory(r.history, func(l *Log, last reflect.Value) {
			var groups []value.Group
			l.metrics = slices.DeleteFunc(l.metrics, func(f field) bool {
				return !slices.ContainsFunc(names, f.isCalled)
			})
			for j, name := range names {
				found[j] = found[j] || slices.ContainsFunc(l.metrics, func(f field) bool { return f.isCalled(name) })
				group, err := l.named(name, last)
				if err == nil {
					groups, found[j] = append(groups, group), true
				}
				faults[j] = cmp.Or(faults[j], err)
			}
			l.follow(groups)
		})
		if err != nil {
			return nil, err
		}
		only.runs[i].log = log
	}
	for j := range names {
		if !found[j] && faults[j] != nil {
			return nil, faults[j]
		}
	}
	return only.plots(18), nil
}

func (f field) isCalled(name string) bool { return strings.EqualFold(f.name, name) }

// named returns the quantities that a name stands for in a state.
func (l *Log) named(name string, state reflect.Value) (value.Group, error) {
	groups, _ := l.quantitiesOf(state)
	if i := slices.IndexFunc(groups, func(g value.Group) bool { return strings.EqualFold(g.Name, name) }); i >= 0 {
		return groups[i], nil
	}
	f, err := value.Rounds(state.Type()).Lookup(name)
	if err != nil {
		return value.Group{}, err
	}
	if _, unit := value.Number(f.In(value.Row{Value: state})); f.InKey || !unit.IsNumber() {
		return value.Group{}, fmt.Errorf(
			"%s has no curve; name a number in the state, as in \"Loss\" or \"W[0]\"", name)
	}
	return value.Group{Name: name, Fields: []value.Field{f}}, nil
}

func (c *Comparison) plots(most int) []chart.Plot {
	var plots []chart.Plot
	var notes []string
	for i, r := range c.runs[:min(len(c.runs), mostLoops)] {
		for _, f := range r.log.drawn() {
			for _, q := range f.quantities {
				at := slices.IndexFunc(plots, func(p chart.Plot) bool { return p.Y.Name == q.Name })
				if at < 0 {
					at = len(plots)
					rounds := chart.Axis{Name: value.Round, Unit: sketch.Integer}
					plots = append(plots, chart.Plot{X: rounds, Y: chart.Axis{Name: q.Name}})
				}
				p := &plots[at]
				s := chart.Series{
					Name:      r.name,
					Colour:    i,
					Points:    q.curve.Points(),
					Overflows: !sketch.Finite(q.latest),
				}
				p.Series, p.Y.Unit = append(p.Series, s), p.Y.Unit.Join(q.unit)
			}
		}
		if r.log.broken.round > 0 {
			notes = append(notes, "in "+strconv.Quote(r.name)+", "+r.log.broken.String())
		}
		if len(r.log.uncharted) > 0 {
			notes = append(notes, unchartedNote(r.log.uncharted))
		}
	}
	if more := len(plots) - most; more > 0 {
		plots, notes = plots[:most], append(notes, english.Plural(more, "more curve")+" left out; Only chooses them")
	}
	if len(c.runs) > mostLoops {
		notes = append(notes, "only the first "+english.Plural(mostLoops, "loop")+" are drawn")
	}
	if len(plots) == 0 {
		return []chart.Plot{{Notes: notes}}
	}
	for i, p := range plots {
		p, _ = p.Thinned(4000)
		// One diverging loop would flatten all the others on a linear scale.
		p.Y.Log, p.Notes = p.IsNeverNegative() && slices.ContainsFunc(p.Series, chart.Series.SpansDecades), notes
		plots[i] = p.WithoutRunaways()
	}
	return plots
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
		counts.Add(english.Count(r.log.count))
		times.Add(text.Duration(r.log.took))
		if kept := r.log.rounds(); len(kept) > 0 {
			finals[i].Value = kept[len(kept)-1].state
		}
	}
	columns := slices.Concat([]table.Column{names, counts, stops, times}, metricColumns(runs), stateColumns(finals))
	stack := append(item.Stack{&table.Table{Columns: columns}}, duplicateNotes(runs)...)
	if more := len(c.runs) - len(runs); more > 0 {
		stack = append(stack, item.Caption(english.Plural(more, "more loop")+" left out"))
	}
	return stack
}

// metricColumns has each metric's last value.
func metricColumns(runs []run) (columns []table.Column) {
	for _, r := range runs {
		for _, metric := range r.log.metrics {
			if !slices.ContainsFunc(columns, func(c table.Column) bool { return c.Name == metric.name }) {
				columns = append(columns, table.Column{Name: metric.name, Numeric: true})
			}
		}
	}
	for i := range columns {
		for _, r := range runs {
			last := ""
			if at := slices.IndexFunc(r.log.metrics, func(f field) bool { return f.name == columns[i].Name }); at >= 0 {
				last = value.Measure(r.log.metrics[at].quantities[0].latest, sketch.Real)
			}
			columns[i].Add(last)
		}
	}
	return columns
}

// duplicateNotes has a line for each loop with the same code and values as an earlier one.
func duplicateNotes(runs []run) (lines item.Stack) {
	first := map[string]string{}
	for _, r := range runs {
		likeness := r.history.Likeness()
		if earlier, ok := first[likeness]; ok {
			lines = append(lines, item.Caption(fmt.Sprintf("%q has the same code and values as %q", r.name, earlier)))
		} else if likeness != "" {
			first[likeness] = r.name
		}
	}
	return lines
}

// stateColumns spreads states out by field if they are all of one type.
func stateColumns(states []value.Row) []table.Column {
	first := states[0].Value
	differs := func(r value.Row) bool { return !r.Value.IsValid() || r.Value.Type() != first.Type() }
	if !slices.ContainsFunc(states, differs) {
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
