package state

import (
	"cmp"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// An Order compares elements of batches, through a view of each batch that is made once.
type Order struct {
	View    func(*batch.Batch) any
	Compare func(a any, i int32, b any, j int32) int
}

// ByStamp puts earlier elements first.
var ByStamp = Order{
	View:    func(b *batch.Batch) any { return stamps(b.Stamps) },
	Compare: func(a any, i int32, b any, j int32) int { return cmp.Compare(a.(stamps)[i], b.(stamps)[j]) },
}

// Sort returns the indices of a batch's elements in order, equal ones as they came. It may use the memory of reuse.
func (o Order) Sort(b *batch.Batch, reuse []int32) []int32 {
	picks := indices(b.Len(), reuse)
	o.radixSort(b).sort(picks)
	return picks
}

// goesByField reports whether Sort is likely to be quick for any number of elements like these.
func (o Order) goesByField(b *batch.Batch) bool {
	_, _, found := o.radixSort(b).guess(indices(b.Len(), nil))
	return found
}

// roughlyHolds reports whether a batch's elements seem to lie near their places in the order.
func (o Order) roughlyHolds(b *batch.Batch) bool {
	const steps = 16
	view, step := o.View(b), int32(b.Len()-1)/steps
	for i := range int32(steps) {
		if o.Compare(view, i*step, view, (i+1)*step) > 0 {
			return false
		}
	}
	return true
}

var stampType = batch.TypeOf(reflect.TypeFor[int64]())

func (o Order) radixSort(b *batch.Batch) *radixSort {
	view := o.View(b)
	r := &radixSort{sign: func(i, j int32) int { return o.Compare(view, i, view, j) }}
	switch s, byStamp := view.(stamps); {
	case b.Len() < leastGuessed:
	case byStamp:
		r.addFields(batch.FromUnderlying(stampType, s))
	default:
		r.addFields(b.Keys)
		r.addFields(b.Values)
	}
	return r
}

func indices(n int, reuse []int32) []int32 {
	picks := batch.Resize(reuse, n)
	for i := range picks {
		picks[i] = int32(i)
	}
	return picks
}

// merge is Sort for a batch that consists of sorted stretches, which start at starts. It changes those.
func (o Order) merge(b *batch.Batch, starts []int, scratch *[2][]int32) []int32 {
	view := o.View(b)
	from, to := indices(b.Len(), scratch[0]), batch.Resize(scratch[1], b.Len())
	*scratch = [2][]int32{from, to}
	bounds := append(starts, b.Len())
	for len(bounds) > 2 {
		merged := bounds[:0]
		for i := 0; i < len(bounds)-1; i += 2 {
			lo, middle, hi := bounds[i], bounds[i+1], bounds[min(i+2, len(bounds)-1)]
			o.mergeTwo(view, from[lo:middle], from[middle:hi], to[lo:lo])
			merged = append(merged, lo)
		}
		from, to, bounds = to, from, append(merged, b.Len())
	}
	return from
}

// mergeTwo appends to a slice that has the room.
func (o Order) mergeTwo(view any, earlier, later, out []int32) {
	for len(earlier) > 0 && len(later) > 0 {
		if o.Compare(view, later[0], view, earlier[0]) < 0 {
			out, later = append(out, later[0]), later[1:]
		} else {
			out, earlier = append(out, earlier[0]), earlier[1:]
		}
	}
	_ = append(append(out, earlier...), later...)
}

type stamps []int64
