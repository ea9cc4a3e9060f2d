package operator

import (
	"sort"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// byClosure is all that sorting compiles for the users' types.
func byClosure[T any](c *flow.Context) state.Order {
	compare := flow.Closure[func(T, T) int](c, 0)
	return state.Order{
		View:    func(b *batch.Batch) any { return batch.Values[T](&b.Values) },
		Compare: func(a any, i int32, b any, j int32) int { return compare(a.([]T)[i], b.([]T)[j]) },
	}
}

// Sort emits a replica's elements in its closure's order, and equal ones as they came.
func Sort[T any](c *flow.Context) flow.Operator { return sorting(c, byClosure[T](c)) }

func sorting(c *flow.Context, by state.Order) flow.Operator {
	s := c.NewSorter(c.Shape(), by)
	var kept batch.Batch
	return flow.Operator{
		Push: func(b *batch.Batch) {
			kept = batch.Batch{Values: b.Values, Keys: b.Keys}
			if c.Shape().Key == nil {
				kept.Keys = batch.Column{}
			}
			s.Add(&kept)
		},
		End: func() { emitSorted(c, s) },
	}
}

func emitSorted(c *flow.Context, s *state.Sorter) {
	if c.Shape().Key != nil {
		s.Drain(batch.EndOfTime, c.Emit)
		return
	}
	s.Drain(batch.EndOfTime, func(b *batch.Batch) {
		b.Values.Prefetch()
		c.Derive(b.Values, nil)
	})
}

// PickSamples emits a few hundred of a replica's elements, at even steps.
func PickSamples(c *flow.Context) flow.Operator {
	const most = 512
	samples, step, next := batch.NewColumn(c.Shape().Value), 1, 0
	var picks []int32
	pick := func(to, from *batch.Column, first, step int) (beyond int) {
		for picks = picks[:0]; first < from.Len(); first += step {
			picks = append(picks, int32(first))
		}
		to.Gather(from, picks)
		return first - from.Len()
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			next = pick(&samples, &b.Values, next, step)
			for samples.Len() > most {
				fewer := batch.NewColumn(samples.Type())
				pick(&fewer, &samples, 0, 2)
				samples, step = fewer, 2*step
			}
		},
		End: func() {
			c.EmitAll(batch.Batch{Values: samples})
			samples, step, next = batch.NewColumn(samples.Type()), 1, 0
		},
	}
}

// KeyByRange cuts its closure's order into a range for each receiver, and gives each element the number of its own
// as its key. Its second input has the samples to cut by, which are the same for all replicas.
func KeyByRange[T any](c *flow.Context) flow.Operator { return keyingByRange(c, byClosure[T](c)) }

func keyingByRange(c *flow.Context, by state.Order) flow.Operator {
	const sampleInput = 1
	samples, ranges := c.InputShape(sampleInput).Empty(), c.Receivers()
	var bounds []int32 // the samples that start the ranges after the first
	var view any
	var keys []uint64
	sampled := false
	return flow.Operator{
		Wants: func(input int) bool { return input == sampleInput || sampled || ranges == 1 },
		Push: func(b *batch.Batch) {
			if c.Input() == sampleInput {
				samples.Append(b)
				return
			}
			own := by.View(b)
			keys = batch.Resize(keys, b.Len())
			for i := range keys {
				keys[i] = uint64(sort.Search(len(bounds), func(n int) bool {
					return by.Compare(own, int32(i), view, bounds[n]) < 0
				}))
			}
			c.Emit(&batch.Batch{Values: b.Values, Keys: batch.FromUnderlying(c.Shape().Key, keys)})
		},
		InputEnd: func(input int) {
			if input != sampleInput || ranges == 1 {
				return
			}
			sorted := by.Sort(samples, nil)
			for n := 1; n < ranges && len(sorted) > 0; n++ {
				bounds = append(bounds, sorted[n*len(sorted)/ranges])
			}
			view, sampled = by.View(samples), true
		},
		End: func() {
			samples.Reset()
			bounds, sampled = nil, false
		},
	}
}

// mergingSorted is sorting for senders that it takes in order, and that have each sorted their own elements.
func mergingSorted(c *flow.Context, by state.Order) flow.Operator {
	s := c.NewSorter(c.InputShape(0), by)
	var sorted *state.Buffer
	sender := flow.None
	endRun := func() {
		if sender != flow.None {
			s.AddRun(sorted)
		}
		sender = flow.None
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			if c.Sender() != sender {
				endRun()
				sorted, sender = c.NewBuffer(c.InputShape(0)), c.Sender()
			}
			sorted.AddCopy(b)
		},
		End: func() {
			endRun()
			emitSorted(c, s)
		},
	}
}

// Least emits what Sort would emit first, as many as its parameter says, and holds only about twice that many.
func Least[T any](c *flow.Context) flow.Operator { return keepingLeast(c, byClosure[T](c)) }

func keepingLeast(c *flow.Context, by state.Order) flow.Operator {
	limit, shape := flow.Params[int](c), c.InputShape(0)
	held, spare := shape.Empty(), shape.Empty()
	var picks []int32
	var bar any // a view of an element that later ones must beat, or nil
	trim := func() {
		picks = by.Sort(held, picks)
		spare.Reset()
		spare.Gather(held, picks[:min(limit, len(picks))])
		held, spare = spare, held
		if held.Len() == limit {
			last := held.Slice(limit-1, limit)
			bar = by.View(&last)
		}
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			view := by.View(b)
			picks = picks[:0]
			for i := range int32(b.Len()) {
				if bar == nil || by.Compare(view, i, bar, 0) < 0 {
					picks = append(picks, i)
				}
			}
			held.Gather(b, picks)
			if held.Len()/2 >= limit {
				trim()
			}
		},
		End: func() {
			trim()
			c.EmitAll(batch.Batch{Values: held.Values})
			held.Reset()
			bar = nil
		},
	}
}
