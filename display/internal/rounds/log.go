// Package rounds shows a loop: a table of its rounds, and a curve for each
// numeric field of its state.
package rounds

import (
	"reflect"
	"slices"
	"time"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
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
	took          time.Duration
	fields        []field
	uncharted     int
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
	curve         chart.Curve
	unit          value.Unit
	first, latest float64
	brokenAt      int // the first round in which it was NaN or infinite
}

// NewLog starts the log of a loop of at most limit rounds.
func NewLog(limit int) *Log { return &Log{limit: limit, last: make([]round, 0, lastRounds)} }

// FromHistory returns the log of the rounds that a loop has finished.
func FromHistory(h engine.History) (*Log, error) {
	const inFull, longestRead = 20, 4096
	l, n := NewLog(h.Max), len(h.Times)
	if l.countsChanges = h.CountsChanges; n == 0 {
		return l, nil
	}
	if n <= inFull {
		l.last = make([]round, 0, inFull-firstRounds)
	}
	final, err := h.States(n, n)
	if err != nil {
		return nil, err
	}
	l.findFields(final.Index(0))
	l.settled = true
	// Small states are read many at a time and large ones singly. How long a read takes tells which they are.
	for size := 1; l.count < n; {
		start := time.Now()
		states, err := h.States(l.count+1, min(l.count+size, n))
		if err != nil {
			return nil, err
		}
		if time.Since(start) < time.Millisecond {
			size = min(2*size, longestRead)
		} else {
			size = max(size/2, 1)
		}
		for i := range states.Len() {
			l.Add(l.count+1, states.Index(i), h.Times[l.count])
		}
	}
	return l, nil
}

// Add records a round. The state must not change afterwards.
func (l *Log) Add(number int, state reflect.Value, took time.Duration) {
	switch r := (round{number, state, took}); {
	case len(l.first) < firstRounds:
		l.first = append(l.first, r)
	case len(l.last) < cap(l.last):
		l.last = append(l.last, r)
	default:
		l.last[(l.count-firstRounds)%len(l.last)] = r
	}
	l.count++
	l.took += took
	// A state's lists and maps may grow, but looking for that in every round would slow a fast loop.
	if !l.settled && l.count&(l.count-1) == 0 {
		l.findFields(state)
	}
	for _, f := range l.fields {
		for _, q := range f.quantities {
			q.add(number, state)
		}
	}
}

func (q *quantity) add(number int, state reflect.Value) {
	y, unit := value.Number(q.In(value.Row{Value: state}))
	if !unit.IsNumber() {
		return
	}
	if q.unit == value.Missing {
		q.first = y
	}
	q.unit, q.latest = unit, y
	if q.curve.Add(float64(number), y); q.brokenAt == 0 && q.curve.NotFinite > 0 {
		q.brokenAt = number
	}
}

// findFields chooses the curves by a state's shape, and keeps those already begun.
func (l *Log) findFields(state reflect.Value) {
	begun := map[string]*quantity{}
	for _, f := range l.fields {
		for _, q := range f.quantities {
			begun[q.Name] = q
		}
	}
	groups := value.Quantities(state)
	if l.countsChanges {
		groups[0].Name, groups[0].Fields[0].Name = changed, changed
	}
	// Single numbers, such as a loss, say most about a loop.
	slices.SortStableFunc(groups, func(a, b value.Group) int { return min(len(a.Fields), 2) - min(len(b.Fields), 2) })
	l.fields, l.uncharted = nil, max(len(groups)-mostFields, 0)
	for _, group := range groups[:len(groups)-l.uncharted] {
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

// rounds returns the rounds that are kept, in order.
func (l *Log) rounds() []round {
	kept := slices.Concat(l.first, l.last)
	slices.SortFunc(kept, func(a, b round) int { return a.number - b.number })
	return kept
}
