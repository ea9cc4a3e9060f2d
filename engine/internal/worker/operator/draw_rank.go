package operator

import (
	"cmp"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A likeness stands for an element while it is being ranked: see codec's HashOutline and Locate.
type likeness struct {
	outline uint64
	place   float64
	exact   uint64
}

var byLikeness = state.Order{
	View: func(b *batch.Batch) any { return batch.Underlying[likeness](&b.Values) },
	Compare: func(a any, i int32, b any, j int32) int {
		x, y := &a.([]likeness)[i], &b.([]likeness)[j]
		return cmp.Or(cmp.Compare(x.outline, y.outline), cmp.Compare(x.place, y.place), cmp.Compare(x.exact, y.exact))
	},
}

// Both are stamped with the positions of the elements that they stand for.
var (
	likenessShape = &batch.Shape{Value: batch.TypeOf(reflect.TypeFor[likeness]()), Stamped: true}
	numberShape   = &batch.Shape{Value: batch.TypeOf(reflect.TypeFor[int]()), Stamped: true}
)

// A ranker numbers elements by their ranks among those with the same outline, which is their key.
// It emits them when all have come, in the order in which they came.
type ranker struct {
	c          *flow.Context
	salt       uint64
	elements   *state.Buffer
	likenesses *state.Sorter
	numbers    *state.Sorter

	count     int64
	located   []likeness
	positions []int64
}

func numberingByRank(c *flow.Context, salt uint64) flow.Operator {
	r := &ranker{
		c: c, salt: salt, elements: c.NewBuffer(c.InputShape(0)),
		likenesses: c.NewSorter(likenessShape, byLikeness), numbers: c.NewSorter(numberShape, state.ByStamp),
	}
	return flow.Operator{
		Push:      r.add,
		Watermark: func(int64) {}, // it would overtake the elements
		End: func() {
			r.rank()
			r.emit()
		},
		Close: r.elements.Clear,
	}
}

func (r *ranker) add(b *batch.Batch) {
	t := codec.TypeOf(b.Values.Type().Real)
	r.located, r.positions = r.located[:0], r.positions[:0]
	for i, outline := range batch.Values[uint64](&b.Keys) {
		place, exact := t.Locate(b.Values.Pointer(i))
		r.located = append(r.located, likeness{outline, place, exact})
		r.positions = append(r.positions, r.count)
		r.count++
	}
	r.likenesses.Add(&batch.Batch{Values: batch.FromUnderlying(likenessShape.Value, r.located), Stamps: r.positions})
	r.elements.AddCopy(b)
}

func (r *ranker) rank() {
	var outline, rank uint64
	var numbers []int
	r.likenesses.Drain(batch.EndOfTime, func(b *batch.Batch) {
		r.c.Attend()
		numbers = numbers[:0]
		for _, next := range batch.Underlying[likeness](&b.Values) {
			if next.outline != outline {
				outline, rank = next.outline, 0
			}
			numbers = append(numbers, int(outline+r.salt+rank))
			rank++
		}
		r.numbers.Add(&batch.Batch{Values: batch.FromUnderlying(numberShape.Value, numbers), Stamps: b.Stamps})
	})
}

func (r *ranker) emit() {
	numbers := numberShape.New()
	r.elements.Drain(func(b *batch.Batch) {
		numbers.Reset()
		r.numbers.Take(numbers, b.Len(), batch.EndOfTime)
		keys := batch.FromUnderlying(r.c.Shape().Key, batch.Underlying[int](&numbers.Values))
		r.c.Emit(&batch.Batch{Keys: keys, Values: b.Values, Stamps: b.Stamps})
	})
	r.numbers.Take(numbers, numbers.Len()+1, batch.EndOfTime) // which finds it empty, and frees its memory
	r.count = 0
}
