package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Sort emits a replica's elements in its closure's order, and equal ones as they came.
func Sort[T any](c *flow.Context) flow.Operator { return sorting(c, byClosure[T](c)) }

func sorting(c *flow.Context, by order) flow.Operator {
	s := newSorter(c, c.InputShape(0), by)
	return flow.Operator{Push: s.add, End: s.emitValues}
}

func (s *sorter) emitValues() {
	s.drain(batch.EndOfTime, func(b *batch.Batch) { s.c.Derive(b.Values, nil) })
}

// MergeSorted is Sort for senders that it takes in order, and that have each sorted their own elements.
func MergeSorted[T any](c *flow.Context) flow.Operator { return mergingSorted(c, byClosure[T](c)) }

func mergingSorted(c *flow.Context, by order) flow.Operator {
	s := newSorter(c, c.InputShape(0), by)
	var sorted *batch.Buffer
	sender := flow.None
	endRun := func() {
		if sender != flow.None {
			s.addRun(sorted)
		}
		sender = flow.None
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			if c.Sender() != sender {
				endRun()
				sorted, sender = c.NewBuffer(s.shape), c.Sender()
			}
			sorted.AddCopy(b)
		},
		End: func() {
			endRun()
			s.emitValues()
		},
	}
}

// Least emits what Sort would emit first, as many as its parameter says, and holds only about twice that many.
func Least[T any](c *flow.Context) flow.Operator { return keepingLeast(c, byClosure[T](c)) }

func keepingLeast(c *flow.Context, by order) flow.Operator {
	limit, shape := flow.Params[int](c), c.InputShape(0)
	held, spare := emptyBatch(shape), emptyBatch(shape)
	var picks []int32
	var bar any // a view of an element that later ones must beat, or nil
	trim := func() {
		picks = by.sort(held, batch.Resize(picks, held.Len()))
		spare.Reset()
		spare.Gather(held, picks[:min(limit, len(picks))])
		if held, spare = spare, held; held.Len() == limit {
			last := held.Slice(limit-1, limit)
			bar = by.view(&last)
		}
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			view := by.view(b)
			picks = picks[:0]
			for i := range int32(b.Len()) {
				if bar == nil || by.compare(view, i, bar, 0) < 0 {
					picks = append(picks, i)
				}
			}
			if held.Gather(b, picks); held.Len()/2 >= limit {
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
