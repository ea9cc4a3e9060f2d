// Package rounds shows a loop: a table of its rounds, and a curve for each
// numeric field of its state.
package rounds

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/sketch"
)

// Rounds in the table of a long loop, and the most fields that get curves.
const (
	firstRounds = 4
	lastRounds  = 8
	mostFields  = 8
)

// changed names the state of a DeltaIterate.
const changed = "Changed"

// A Log follows a loop in bounded memory, however many rounds it runs.
type Log struct {
	limit         int
	first, last   []round // last is a ring
	count         int
	dropped       int // the count at the last DropStates
	took          time.Duration
	fields        []field
	metrics       []field
	uncharted     []string      // the fields with numbers that have no curve
	watched       []value.Field // those of them that could become NaN or infinite
	broken        fault
	settled       bool // the fields are final
	countsChanges bool // the states are those of a DeltaIterate
}

type round struct {
	number int
	state  reflect.Value
	took   time.Duration
}

// A field of the state has one quantity, or several if it is a short list or a struct.
type field struct {
	name       string
	quantities []*quantity
}

type quantity struct {
	value.Field
	curve         sketch.Curve
	unit          sketch.Unit
	first, latest float64
}

// A fault is the first time that a loop's state left the finite numbers.
type fault struct {
	name  string
	round int // 0 if it has not
}

func (f fault) String() string {
	return f.name + " is first NaN or infinite in round " + strconv.Itoa(f.round)
}

// NewLog starts the log of a loop of at most limit rounds.
func NewLog(limit int) *Log { return &Log{limit: limit, last: make([]round, 0, lastRounds)} }

// FromHistory returns the log of the rounds that a loop has finished.
func FromHistory(h engine.History) (*Log, error) { return fromHistory(h, (*Log).findFields) }

// fromHistory lets a function choose the curves by the last state.
func fromHistory(h engine.History, choose func(*Log, reflect.Value)) (*Log, error) {
	const inFull = 20
	l, n := NewLog(h.Max), len(h.Times)
	l.countsChanges = h.CountsChanges
	if n == 0 {
		return l, nil
	}
	if n <= inFull {
		l.last = make([]round, 0, inFull-firstRounds)
	}
	final, err := h.States(n, n)
	if err != nil {
		return nil, err
	}
	for _, metric := range h.Metrics {
		for i, mean := range metric.Values {
			l.Measure(i+1, metric.Name, mean)
		}
	}
	choose(l, final.Index(0))
	l.settled = true
	return l, source.ScanStates(h, func(row value.Row) error {
		l.Add(l.count+1, row.Value, h.Times[l.count])
		return nil
	})
}

// Add records a round. The state must not change afterwards.
func (l *Log) Add(number int, state reflect.Value, took time.Duration) {
	switch r := (round{number, state, took}); {
	case len(l.first) < firstRounds:
		l.first = append(l.first, r)
	case len(l.last) < cap(l.last):
		l.last = append(l.last, r)
	default:
		l.last[(l.count-l.dropped-firstRounds)%len(l.last)] = r
	}
	l.count++
	l.took += took
	// A state's lists and maps may grow, but looking for that in every round would slow a fast loop.
	if !l.settled && l.count&(l.count-1) == 0 {
		l.findFields(state)
	}
	for _, f := range l.fields {
		for _, q := range f.quantities {
			if !q.add(number, state) && l.broken.round == 0 {
				l.broken = fault{q.Name, number}
			}
		}
	}
	for _, f := range l.watched {
		if l.broken.round == 0 && !value.AllFinite(f.In(value.Row{Value: state})) {
			l.broken = fault{f.Name, number}
		}
	}
}

// DropStates takes the rounds so far out of the table. They stay in the curves.
func (l *Log) DropStates() {
	clear(l.last)
	l.first, l.last, l.dropped = nil, l.last[:0], l.count
}

// Measure records a metric's mean in a round. NaN leaves a gap in its curve.
func (l *Log) Measure(number int, name string, mean float64) {
	i := slices.IndexFunc(l.metrics, func(f field) bool { return f.name == name })
	if i < 0 {
		q := &quantity{Field: value.Field{Name: name}, unit: sketch.Real, first: mean}
		i, l.metrics = len(l.metrics), append(l.metrics, field{name, []*quantity{q}})
	}
	q := l.metrics[i].quantities[0]
	if math.IsNaN(q.first) {
		q.first = mean
	}
	q.latest = mean
	q.curve.Add(float64(number), mean)
}

// drawn lists all that has curves. Metrics come first, since they were asked for.
func (l *Log) drawn() []field { return slices.Concat(l.metrics, l.fields) }

// add reports whether the quantity is still finite, or missing.
func (q *quantity) add(number int, state reflect.Value) (finite bool) {
	y, unit := value.Number(q.In(value.Row{Value: state}))
	if !unit.IsNumber() {
		q.curve.Add(float64(number), math.NaN())
		return true
	}
	if q.unit == sketch.Missing {
		q.first = y
	}
	q.unit, q.latest = unit, y
	q.curve.Add(float64(number), y)
	return sketch.Finite(y)
}

// quantitiesOf is value.Quantities, under the name that a DeltaIterate's state goes by.
func (l *Log) quantitiesOf(state reflect.Value) (groups []value.Group, bulky []value.Field) {
	groups, bulky = value.Quantities(state)
	if l.countsChanges {
		groups[0].Name, groups[0].Fields[0].Name = changed, changed
	}
	return groups, bulky
}

// findFields chooses the curves by a state's shape.
func (l *Log) findFields(state reflect.Value) {
	groups, bulky := l.quantitiesOf(state)
	// Single numbers, such as a loss, say most about a loop.
	slices.SortStableFunc(groups, func(a, b value.Group) int { return min(len(a.Fields), 2) - min(len(b.Fields), 2) })
	drawn := min(len(groups), mostFields)
	l.uncharted, l.watched = nil, bulky
	for _, f := range bulky {
		if slices.ContainsFunc(groups, func(g value.Group) bool { return g.Name == f.Name }) {
			l.uncharted = append(l.uncharted, "part of "+f.Name)
		} else {
			l.uncharted = append(l.uncharted, f.Name)
		}
	}
	for _, group := range groups[drawn:] {
		l.uncharted, l.watched = append(l.uncharted, group.Name), append(l.watched, group.Fields...)
	}
	l.watched = slices.DeleteFunc(l.watched, func(f value.Field) bool { return !value.HoldsFloats(f.Type) })
	l.follow(groups[:drawn])
}

// follow gives groups their curves, and keeps those already begun.
func (l *Log) follow(groups []value.Group) {
	begun := map[string]*quantity{}
	for _, f := range l.fields {
		for _, q := range f.quantities {
			begun[q.Name] = q
		}
	}
	l.fields = nil
	for _, group := range groups {
		f := field{name: group.Name}
		for _, leaf := range group.Fields {
			q := begun[leaf.Name]
			if q == nil {
				q = &quantity{Field: leaf}
			}
			f.quantities = append(f.quantities, q)
		}
		l.fields = append(l.fields, f)
	}
}

func unchartedNote(names []string) string {
	return "no curve for " + value.List(names) + ": there are too many numbers to draw each"
}

// rounds returns the rounds that are kept, in order.
func (l *Log) rounds() []round {
	kept := slices.Concat(l.first, l.last)
	slices.SortFunc(kept, func(a, b round) int { return a.number - b.number })
	return kept
}
