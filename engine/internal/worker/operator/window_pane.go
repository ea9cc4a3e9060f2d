package operator

import (
	"math"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A finite stream's windows of time need only one value from each replica for each key and pane, if their results
// can be merged. The replicas that have the elements find those, and far fewer are exchanged and sorted.

// PaneParams describes the stretches of time that no window's start or end divides.
type PaneParams struct {
	// Length is 1 for sessions, whose panes are instants.
	Length int64
	// Calendar, if set, takes its place.
	Calendar Calendar
	// Counts says that each element adds 1, whatever its value.
	Counts bool
	// Greatest asks for the last or the greatest value, rather than the first or the least.
	Greatest bool
}

// A keyedPane is a key's slot and a pane's start.
type keyedPane = [2]int64

// A paneTable has a value for each key and pane.
type paneTable struct {
	PaneParams
	*state.Table // by keyedPane
	c            *flow.Context
	keys         *state.Index
	periods      periods
	// The pane of the latest element reaches from start up to end.
	start, end int64
	// These are the starts of the two newest panes. Moves counts newer ones, since an element was last older than both.
	previous, newest int64
	moves            int

	panes []keyedPane
	slots []int32
	out   batch.Batch
}

func newPaneTable(c *flow.Context) *paneTable {
	p := &paneTable{PaneParams: flow.Params[PaneParams](c), c: c, newest: math.MinInt64}
	p.keys = state.NewIndex(c.Shape().Key)
	p.Table = &state.Table{
		Index: state.NewIndex(batch.TypeOf(reflect.TypeFor[keyedPane]())), Values: batch.NewColumn(c.Shape().Value),
	}
	p.periods.Calendar, p.out.Keys = p.Calendar, batch.NewColumn(c.Shape().Key)
	return p
}

// operator takes functions that add a batch to the values in its slots, pass one on as it is, and emit all values.
func (p *paneTable) operator(add func(*batch.Batch, []int32), pass func(*batch.Batch), emit func()) flow.Operator {
	if p.Length == 1 {
		return flow.Operator{Push: pass}
	}
	s := &spiller{index: p.Index, pass: pass, partial: true, keepsValues: !p.Values.Type().Flat()}
	s.bytes = func() int64 { return p.keys.Bytes() + p.Bytes() + 8*int64(p.Len()) }
	s.end = func() {
		emit()
		p.keys.Reset()
		p.Reset()
		p.newest, p.moves, s.aggregated = math.MinInt64, 0, 0
	}
	s.free = func() {
		p.keys.Free()
		p.Free()
	}
	s.push = func(b *batch.Batch) {
		known := p.keys.Len()
		add(b, p.insert(b))
		s.account.PackKeys(p.keys, known)
		// Input mostly comes in the order of time. Then the old panes are done, and a small table stays in the cache.
		const leastMoves = 16
		if p.Len() >= state.ManyKeys && p.moves >= leastMoves {
			s.end()
		}
	}
	return s.operator(p.c)
}

func (p *paneTable) insert(b *batch.Batch) []int32 {
	p.panes = batch.Resize(p.panes, b.Len())
	for i, slot := range p.keys.Insert(&b.Keys) {
		if stamp := b.Stamps[i]; stamp < p.start || stamp >= p.end {
			p.moveTo(stamp)
		}
		p.panes[i] = keyedPane{int64(slot), p.start}
	}
	known := p.Keys()
	panes := batch.FromUnderlying(known.Type(), p.panes)
	return p.Insert(&panes)
}

func (p *paneTable) moveTo(stamp int64) {
	if p.Calendar.Location != nil {
		p.start, p.end = p.periods.around(stamp)
	} else {
		past := modulo(stamp, p.Length)
		p.start, p.end = shift(stamp, -past), shift(stamp, p.Length-past)
	}
	switch {
	case p.start > p.newest:
		p.previous, p.newest = p.newest, p.start
		p.moves++
	case p.start < p.previous:
		p.moves = 0
	}
}

// emit gives each value its pane's key, and the pane's start unless there are stamps.
func (p *paneTable) emit(panes []keyedPane, values batch.Column, stamps []int64) {
	p.out.Reset()
	p.slots = p.slots[:0]
	for _, pane := range panes {
		p.slots, p.out.Stamps = append(p.slots, int32(pane[0])), append(p.out.Stamps, pane[1])
	}
	copy(p.out.Stamps, stamps)
	keys := p.keys.Keys()
	p.out.Keys.Gather(&keys, p.slots)
	p.out.Values = values
	p.c.Emit(&p.out)
}

// emitAll takes nil, or a stamp for each slot.
func (p *paneTable) emitAll(stamps []int64) {
	p.c.At = flow.None
	inBatches(p.c, batch.Batch{Keys: p.Keys(), Values: p.Values, Stamps: stamps}, func(b *batch.Batch) {
		p.emit(batch.Underlying[keyedPane](&b.Keys), b.Values, b.Stamps)
	})
}

// SumByPane adds up real numbers for each key and pane, and emits their WideType with a stamp in the pane.
func SumByPane(c *flow.Context) flow.Operator {
	if c.Shape().Value.Real.Kind() == reflect.Float64 {
		return summingPanes[float64](c)
	}
	return summingPanes[int64](c)
}

func summingPanes[N wide](c *flow.Context) flow.Operator {
	p := newPaneTable(c)
	var scratch []N
	termsOf := func(b *batch.Batch) []N {
		if !p.Counts {
			return widen(&b.Values, &scratch)
		}
		for len(scratch) < b.Len() {
			scratch = append(scratch, 1)
		}
		return scratch[:b.Len()]
	}
	add := func(b *batch.Batch, slots []int32) {
		sums := state.ValuesOf[N](p.Table)
		for i, term := range termsOf(b) {
			sum := &sums[slots[i]]
			if overflows(*sum, term, *sum+term) {
				p.emit(p.panes[i:i+1], batch.FromUnderlying(c.Shape().Value, []N{term}), nil)
			} else {
				*sum += term
			}
		}
	}
	pass := func(b *batch.Batch) { c.Derive(batch.FromUnderlying(c.Shape().Value, termsOf(b)), nil) }
	return p.operator(add, pass, func() { p.emitAll(nil) })
}

// PickByPane keeps each key's first or last element in each pane.
func PickByPane(c *flow.Context) flow.Operator { return pickingByPane(c, nil) }

// BestByPane keeps each key's least or greatest element in each pane, in its closure's order, and of several the first.
func BestByPane[V any](c *flow.Context) flow.Operator { return pickingByPane(c, new(byClosure[V](c))) }

// panePicks has an element for each key and pane.
type panePicks struct {
	*paneTable
	by     *state.Order // nil to go by time alone
	stamps []int64      // by slot
	// Within a batch, a slot's pick so far is the element that leaders has for it, or else the table's value.
	leaders, changed []int32
	// held has the table's values for a batch's slots. A view of them all would be costly where values are boxed.
	held        batch.Batch
	own, theirs any // views of the batch and of held
}

func pickingByPane(c *flow.Context, by *state.Order) flow.Operator {
	p := &panePicks{paneTable: newPaneTable(c), by: by, held: batch.Batch{Values: batch.NewColumn(c.Shape().Value)}}
	return p.operator(p.add, c.Emit, func() { p.emitAll(p.stamps[:p.Len()]) })
}

func (p *panePicks) add(b *batch.Batch, slots []int32) {
	known := p.Len() - len(p.Added())
	p.stamps, p.leaders, p.changed = p.stamps[:known], p.leaders[:known], p.changed[:0]
	for _, i := range p.Added() {
		p.stamps = append(p.stamps, b.Stamps[i])
		p.leaders = append(p.leaders, i)
		p.changed = append(p.changed, slots[i])
	}
	if p.by != nil {
		p.held.Reset()
		p.held.Values.Gather(&p.Values, slots)
		p.own, p.theirs = p.by.View(b), p.by.View(&p.held)
	}
	for i, slot := range slots {
		if p.leaders[slot] == int32(i) || !p.beats(int32(i), b.Stamps[i], slot) {
			continue
		}
		if p.leaders[slot] == state.Missing {
			p.changed = append(p.changed, slot)
		}
		p.stamps[slot], p.leaders[slot] = b.Stamps[i], int32(i)
	}
	picked, elements := p.Values.Reflect(), b.Values.Reflect()
	for _, slot := range p.changed {
		picked.Index(int(slot)).Set(elements.Index(int(p.leaders[slot])))
		p.leaders[slot] = state.Missing
	}
}

// beats reports whether the batch's element i is to replace its slot's pick.
func (p *panePicks) beats(i int32, stamp int64, slot int32) bool {
	earlier := stamp < p.stamps[slot]
	if p.by == nil {
		return earlier != p.Greatest
	}
	view, leader := p.own, p.leaders[slot]
	if leader == state.Missing {
		view, leader = p.theirs, i
	}
	p.c.At = int(i)
	sign := p.by.Compare(p.own, i, view, leader)
	if sign == 0 {
		return earlier
	}
	return sign > 0 == p.Greatest
}
