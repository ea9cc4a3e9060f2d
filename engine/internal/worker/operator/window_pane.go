package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// PaneParams describes the stretches of time that no window's start or end divides.
type PaneParams struct {
	Length int64
	// Calendar, if set, takes Length's place.
	Calendar Calendar
	// Counts says that each element adds 1, whatever its value.
	Counts bool
}

// SumByPane adds up a finite stream's real numbers for each key and pane, and emits their WideType
// with the pane's start as the stamp. Windows then sort and add those, which are often far fewer.
func SumByPane(c *flow.Context) flow.Operator {
	if c.Shape().Value.Real.Kind() == reflect.Float64 {
		return summingPanes[float64](c)
	}
	return summingPanes[int64](c)
}

// A keyedPane is a key's slot and a pane's start.
type keyedPane = [2]int64

type paneSums[N wide] struct {
	PaneParams
	c     *flow.Context
	keys  *state.Index
	sums  *state.Table // by keyedPane
	panes []keyedPane
	terms []N
	slots []int32
	out   *batch.Batch

	periods periods
}

func summingPanes[N wide](c *flow.Context) flow.Operator {
	p := &paneSums[N]{PaneParams: flow.Params[PaneParams](c), c: c, keys: state.NewIndex(c.Shape().Key), out: c.Shape().New()}
	p.periods.Calendar = p.Calendar
	p.sums = state.NewTable[N](batch.TypeOf(reflect.TypeFor[keyedPane]()))
	s := &spiller{index: p.sums.Index, push: p.push, end: p.end, partial: true}
	s.bytes = func() int64 { return p.keys.Bytes() + p.sums.Bytes() }
	s.free = func() {
		p.keys.Free()
		p.sums.Free()
	}
	return s.operator(c)
}

func (p *paneSums[N]) startOf(stamp int64) int64 {
	if p.Length > 0 {
		return shift(stamp, -modulo(stamp, p.Length))
	}
	start, _ := p.periods.around(stamp)
	return start
}

func (p *paneSums[N]) push(b *batch.Batch) {
	p.panes = batch.Resize(p.panes, b.Len())
	for i, slot := range p.keys.Insert(&b.Keys) {
		p.panes[i] = keyedPane{int64(slot), p.startOf(b.Stamps[i])}
	}
	known := p.sums.Keys()
	panes := batch.FromUnderlying(known.Type(), p.panes)
	slots := p.sums.Insert(&panes)
	sums := state.ValuesOf[N](p.sums)
	if p.Counts {
		for _, slot := range slots {
			sums[slot]++
		}
		return
	}
	for i, term := range widen(&b.Values, &p.terms) {
		sum := &sums[slots[i]]
		if overflows(*sum, term, *sum+term) {
			p.emit(p.panes[i:i+1], []N{term})
		} else {
			*sum += term
		}
	}
}

func (p *paneSums[N]) emit(panes []keyedPane, sums []N) {
	p.out.Reset()
	p.slots = p.slots[:0]
	for _, pane := range panes {
		p.slots, p.out.Stamps = append(p.slots, int32(pane[0])), append(p.out.Stamps, pane[1])
	}
	keys := p.keys.Keys()
	p.out.Keys.Gather(&keys, p.slots)
	p.out.Values.Append(batch.FromUnderlying(p.c.Shape().Value, sums))
	p.c.Emit(p.out)
}

func (p *paneSums[N]) end() {
	inBatches(p.c, batch.Batch{Keys: p.sums.Keys(), Values: p.sums.Values}, func(b *batch.Batch) {
		p.emit(batch.Underlying[keyedPane](&b.Keys), batch.Underlying[N](&b.Values))
	})
	p.keys.Reset()
	p.sums.Reset()
}

// WindowTotal is WindowSum for what SumByPane has emitted.
func WindowTotal(c *flow.Context) flow.Operator {
	return newWindows(c, addingWindows(c, func(b *batch.Batch) batch.Column { return b.Values })).operator()
}
