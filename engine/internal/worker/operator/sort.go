package operator

import (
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
	s := c.NewSorter(c.InputShape(0), by)
	return flow.Operator{Push: s.Add, End: func() { emitSorted(c, s) }}
}

func emitSorted(c *flow.Context, s *state.Sorter) {
	if c.Shape().Key != nil {
		s.Drain(batch.EndOfTime, c.Emit)
		return
	}
	s.Drain(batch.EndOfTime, func(b *batch.Batch) { c.Derive(b.Values, nil) })
}

// MergeSorted is Sort for senders that it takes in order, and that have each sorted their own elements.
func MergeSorted[T any](c *flow.Context) flow.Operator { return mergingSorted(c, byClosure[T](c)) }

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
