package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// A join of windows merges its two streams, and cuts that one into windows.

// EitherType returns the type of the merged stream's values. Its first two fields go by side.
func EitherType(left, right reflect.Type) reflect.Type {
	return reflect.StructOf([]reflect.StructField{
		{Name: "Left", Type: left}, {Name: "Right", Type: right}, {Name: "IsRight", Type: reflect.TypeFor[bool]()},
	})
}

const isRightField = 2

// Either puts each value into an EitherType, on the side that its Params give.
func Either(c *flow.Context) flow.Operator {
	side, out := flow.Params[int](c), batch.NewColumn(c.Shape().Value)
	return flow.Operator{Push: func(b *batch.Batch) {
		out.Truncate(0)
		out.Extend(b.Len())
		values, eithers := b.Values.Reflect(), out.Reflect()
		for i := range b.Len() {
			either := eithers.Index(i)
			either.Field(side).Set(values.Index(i))
			either.Field(isRightField).SetBool(side == right)
		}
		c.Derive(out, nil)
	}}
}

// WindowJoin emits its closure's result for each left value of a window with each right one.
func WindowJoin[L, R, T any](c *flow.Context) flow.Operator {
	return joiningWindows(c, pairCallOf[L, R, T](c))
}

func joiningWindows(c *flow.Context, call pairCall) flow.Operator {
	j := &windowJoin{c: c, call: call}
	for side := range j.sides {
		j.sides[side].gathered = batch.NewColumn(batch.TypeOf(c.InputShape(0).Value.Real.Field(side).Type))
	}
	return newWindows(c, j.newPairing).operator()
}

// A windowJoin holds what the pairings of all windows share.
type windowJoin struct {
	c     *flow.Context
	call  pairCall
	sides [2]pairSide
}

// A pairing is the accumulator of a join. It alone has several results, and so gives those through pairs.
type pairing struct {
	*windowJoin
	held [2]batch.Batch
}

func (j *windowJoin) newPairing() accumulator {
	p := &pairing{windowJoin: j}
	for side := range p.held {
		p.held[side].Values = batch.NewColumn(j.sides[side].gathered.Type())
	}
	return p
}

func (p *pairing) add(b *batch.Batch) {
	eithers := b.Values.Reflect()
	for i := range b.Len() {
		either, side := eithers.Index(i), left
		if either.Field(isRightField).Bool() {
			side = right
		}
		values := &p.held[side].Values
		reflect.NewAt(values.Type().Real, values.Extend(1)).Elem().Set(either.Field(side))
	}
}

func (p *pairing) result(batch.Column, renoir.Span) batch.Column {
	return batch.NewColumn(p.c.Shape().Value)
}

// pairs lends visit the results, a batch at a time.
func (p *pairing) pairs(visit func(batch.Column)) {
	l, r := &p.sides[left], &p.sides[right]
	l.from, r.from = &p.held[left], &p.held[right]
	for first, total := 0, l.from.Len()*r.from.Len(); first < total; first += len(l.picks) {
		l.picks, r.picks = l.picks[:0], r.picks[:0]
		for pair := first; pair < min(total, first+p.c.BatchSize()); pair++ {
			l.picks = append(l.picks, int32(pair/r.from.Len()))
			r.picks = append(r.picks, int32(pair%r.from.Len()))
		}
		lefts, rights := batch.Batch{Values: l.arguments(p.c.Writes())}, r.arguments(p.c.Writes())
		var results batch.Column
		p.c.With(&lefts, func() { results = p.call(&lefts.Values, &rights) })
		visit(results)
	}
}
