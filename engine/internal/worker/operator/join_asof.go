package operator

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// AsOfJoin emits its first closure's result for each left element, with its key's latest right one that is not later,
// or nil. P points to an R. The other two closures give the sides' times.
func AsOfJoin[L, P, T, R, W any](c *flow.Context) flow.Operator {
	leftTime, rightTime := flow.Closure[func(L) W](c, 1), flow.Closure[func(R) W](c, 2)
	t := batch.TypeOf(c.ClosureType(1).Out(0))
	var times []W
	return joiningAsOf(c, pairCallOf[L, P, T](c), func(side int, b *batch.Batch) batch.Column {
		if side == left {
			times = apply(c, leftTime, b, times)
		} else {
			times = apply(c, rightTime, b, times)
		}
		return batch.ColumnOf(t, times)
	})
}

// An asOfJoin sorts both sides by key and time, on disk if need be, and then walks them together.
type asOfJoin struct {
	c       *flow.Context
	pairs   *pairer
	sorters [2]*state.Sorter
	// compare takes two keys with their times, and compareKeys leaves the times aside.
	compare, compareKeys state.Comparator

	// rights are the next ones, from next on. The one before is the latest that has been passed.
	rights, spare *batch.Batch
	next          int
}

func joiningAsOf(c *flow.Context, call pairCall, timesOf func(side int, b *batch.Batch) batch.Column) flow.Operator {
	key := c.InputShape(left).Key.Real
	place := batch.TypeOf(reflect.StructOf([]reflect.StructField{
		{Name: "Key", Type: key}, {Name: "Time", Type: c.ClosureType(1).Out(0)},
	}))
	j := &asOfJoin{c: c, pairs: newPairer(c, call, [2]bool{false, true})}
	j.compare, j.compareKeys = state.ComparatorOf(place.Real), state.ComparatorOf(key)
	if key.Kind() == reflect.Pointer { // nil matches nothing
		compare := j.compareKeys
		j.compareKeys = func(a, b unsafe.Pointer) int {
			if *(*unsafe.Pointer)(a) == nil {
				return -1
			}
			return compare(a, b)
		}
	}
	var shapes [2]*batch.Shape
	for side := range shapes {
		shapes[side] = &batch.Shape{Value: c.InputShape(side).Value, Key: place}
		j.sorters[side] = c.NewSorter(shapes[side], state.ByKey(place))
	}
	j.rights, j.spare = shapes[right].Empty(), shapes[right].Empty()
	places := batch.NewColumn(place)
	push := func(b *batch.Batch) {
		times := timesOf(c.Input(), b)
		places.Truncate(0)
		places.Extend(b.Len())
		all, keys, whens := places.Reflect(), b.Keys.Reflect(), times.Reflect()
		for i := range b.Len() {
			all.Index(i).Field(0).Set(keys.Index(i))
			all.Index(i).Field(1).Set(whens.Index(i))
		}
		j.sorters[c.Input()].Add(&batch.Batch{Values: b.Values, Keys: places})
	}
	return flow.Operator{Push: push, End: j.end}
}

func (j *asOfJoin) end() {
	j.sorters[left].Drain(batch.EndOfTime, j.pair)
	j.sorters[right].Drain(batch.EndOfTime, func(*batch.Batch) {})
	j.rights.Reset()
	j.next = 0
}

func (j *asOfJoin) pair(lefts *batch.Batch) {
	j.pairs.start(left, lefts, j.rights)
	for i := range lefts.Len() {
		own := lefts.Keys.Pointer(i)
		for j.hasNext() && j.compare(j.rights.Keys.Pointer(j.next), own) <= 0 {
			j.next++
		}
		partner := j.next - 1
		if partner >= 0 && j.compareKeys(j.rights.Keys.Pointer(partner), own) != 0 {
			partner = state.Missing
		}
		j.pairs.add(left, int32(i), int32(partner))
	}
	j.pairs.flush()
}

// hasNext reports whether there is a further right element, and loads more if it must.
func (j *asOfJoin) hasNext() bool {
	if j.next < j.rights.Len() {
		return true
	}
	passed := j.rights.Slice(max(j.next-1, 0), j.next)
	j.spare.Reset()
	j.spare.Append(&passed)
	j.sorters[right].Take(j.spare, 1+j.c.BatchSize(), batch.EndOfTime)
	if j.spare.Len() == passed.Len() {
		return false
	}
	j.pairs.flush()
	*j.rights, *j.spare, j.next = *j.spare, *j.rights, passed.Len()
	return true
}
