package operator

import (
	"math"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// WindowTotal is WindowSum for what SumByPane has emitted.
func WindowTotal(c *flow.Context) flow.Operator {
	w := newWindows(c, addingWindows(c, func(b *batch.Batch) batch.Column { return b.Values }))
	if w.Kind != TimeWindows {
		return w.operator()
	}
	t := &totals{windows: w, wideType: c.InputShape(0).Value}
	s := &spiller{index: w.index, push: t.push, end: t.finish, pinned: whyPinned(c)}
	s.bytes = func() int64 { return w.index.Bytes() + 24*int64(len(t.terms)+len(t.sums)) }
	s.free = func() {
		w.index.Free()
		t.terms, t.sums = nil, nil
	}
	return s.operator(c)
}

// totals adds up windows of time for terms that come in order, none of them late.
// All keys' windows then close together, so no key needs a pane of its own.
type totals struct {
	*windows
	wideType *batch.Type
	// terms are those of the next window to close, which reaches from start up to end.
	terms      []stampedTerm
	start, end int64

	sums  []keySum // by slot
	slots []int32
	// closed has the totals that belong to the keys of results.
	closed []uint64
}

// A stampedTerm has the bits of a wide number.
type stampedTerm struct {
	stamp int64
	bits  uint64
	slot  int32
}

// A keySum has the bits of a float in the low half of its sum.
type keySum struct {
	sum  int128
	open bool
}

func (t *totals) push(b *batch.Batch) {
	slots, bits := t.index.Insert(&b.Keys), batch.Underlying[uint64](&b.Values)
	t.sums = append(t.sums, make([]keySum, t.index.Len()-len(t.sums))...)
	for i, stamp := range b.Stamps {
		for len(t.terms) > 0 && stamp >= t.end {
			t.closeWindow()
		}
		if len(t.terms) == 0 {
			t.start = t.firstStart(stamp)
			t.end = t.endOf(t.start)
		}
		if stamp >= t.start { // otherwise it falls between two windows
			t.terms = append(t.terms, stampedTerm{stamp, bits[i], slots[i]})
		}
	}
	t.emitTotals()
	if t.index.Len() > 2*len(t.terms)+idleKeys {
		t.keepBusyKeys()
	}
}

func (t *totals) closeWindow() {
	sums, slots, floats := t.sums, t.slots[:0], t.wideType.Real.Kind() == reflect.Float64
	for _, term := range t.terms {
		s := &sums[term.slot]
		if !s.open {
			s.open, slots = true, append(slots, term.slot)
		}
		if floats {
			s.sum.low = math.Float64bits(math.Float64frombits(s.sum.low) + math.Float64frombits(term.bits))
		} else {
			s.sum.add(int64(term.bits))
		}
	}
	keys := t.index.Keys()
	for some := range slices.Chunk(slots, t.c.BatchSize()) {
		t.results.Keys.Gather(&keys, some)
		for _, slot := range some {
			if _, fits := sums[slot].sum.int64(); !fits && t.wideType.Real.Kind() == reflect.Int64 {
				failSum(t.c, keys.Slice(int(slot), int(slot)+1))
			}
			t.closed, t.results.Stamps = append(t.closed, sums[slot].sum.low), append(t.results.Stamps, t.end-1)
			sums[slot] = keySum{}
		}
		if len(t.closed) >= t.c.BatchSize() {
			t.emitTotals()
		}
	}
	t.slots = slots
	t.slideOn()
}

func (t *totals) slideOn() {
	if !t.overlap {
		t.terms = t.terms[:0]
		return
	}
	t.start, t.end = shift(t.start, t.Slide), shift(t.end, t.Slide)
	for len(t.terms) > 0 && t.terms[0].stamp < t.start {
		t.terms = t.terms[1:]
	}
	if len(t.terms) > 0 && t.end == math.MaxInt64 {
		t.c.Fail(errWindowRange)
	}
}

func (t *totals) emitTotals() {
	if len(t.closed) == 0 {
		return
	}
	keys := t.results.Keys
	sums := narrow(t.c, keys, batch.FromUnderlying(t.wideType, t.closed))
	t.c.EmitAll(batch.Batch{Keys: keys, Values: sums, Stamps: t.results.Stamps})
	t.results.Reset()
	t.closed = t.closed[:0]
}

// keepBusyKeys forgets the keys that have no terms.
func (t *totals) keepBusyKeys() {
	t.slots = t.slots[:0]
	for _, term := range t.terms {
		t.slots = append(t.slots, term.slot)
	}
	all, busy := t.index.Keys(), batch.NewColumn(t.c.Shape().Key)
	busy.Gather(&all, t.slots)
	t.index.Reset()
	for i, slot := range t.index.Insert(&busy) {
		t.terms[i].slot = slot
	}
	t.sums = t.sums[:t.index.Len()]
}

func (t *totals) finish() {
	for len(t.terms) > 0 {
		t.closeWindow()
	}
	t.emitTotals()
	t.index.Reset()
	t.sums = t.sums[:0]
}
