package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
)

// A total is what an operator has made of a round's elements so far, if it has seen any.
type total[A any] struct {
	value A
	seen  bool
	// Replicas' totals are written for every element, and must not share a cache line.
	_ [64]byte
}

// end emits the total and forgets it.
func (t *total[A]) end(c *flow.Context) {
	if t.seen {
		c.Derive(batch.ColumnOf(c.Shape().Value, []A{t.value}), nil)
		*t = total[A]{}
	}
}

// Fold folds a replica's elements into its initial value.
func Fold[A, T any](c *flow.Context) flow.Operator {
	run, init, t := inline.Runner(c, (*inline.Fold[A, T]).Run), flow.Init[A](c, 0), new(total[A])
	l := &inline.Fold[A, T]{At: &c.At, Acc: &t.value}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			if !t.seen {
				t.value, t.seen = init(), true
			}
			l.In = batch.Values[T](&b.Values)
			run(l)
		},
		End: func() { t.end(c) },
	}
}

// Combine folds the later elements into the first.
func Combine[A any](c *flow.Context) flow.Operator {
	run := inline.Runner(c, (*inline.Fold[A, A]).Run)
	return reducing(c, func(l *inline.Fold[A, A]) { run(l) })
}

// Reduce reduces a replica's elements to one.
func Reduce[T any](c *flow.Context) flow.Operator {
	run := inline.Runner(c, (*inline.Reduce[T]).Run)
	return reducing(c, func(l *inline.Fold[T, T]) { run((*inline.Reduce[T])(l)) })
}

func reducing[T any](c *flow.Context, merge func(*inline.Fold[T, T])) flow.Operator {
	t := new(total[T])
	l := &inline.Fold[T, T]{At: &c.At, Acc: &t.value}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			l.In, l.First = batch.Values[T](&b.Values), 0
			if !t.seen {
				t.value, t.seen, l.First = l.In[0], true, 1
			}
			merge(l)
		},
		End: func() { t.end(c) },
	}
}

// Count emits the number of a replica's elements, as an int, unless it has none.
func Count(c *flow.Context) flow.Operator {
	t := new(total[int])
	return flow.Operator{
		Push: func(b *batch.Batch) { t.value, t.seen = t.value+b.Len(), true },
		End:  func() { t.end(c) },
	}
}

// Last emits a replica's last element.
func Last(c *flow.Context) flow.Operator {
	last := c.Shape().New()
	return flow.Operator{
		Push: func(b *batch.Batch) {
			tail := b.Slice(b.Len()-1, b.Len())
			last.Reset()
			last.Append(&tail)
		},
		End: func() {
			c.Emit(last)
			last.Reset()
		},
	}
}
