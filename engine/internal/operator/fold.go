package operator

import (
	"github.com/renoir-go/renoir/engine/internal/batch"
	"github.com/renoir-go/renoir/engine/internal/flow"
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
	fold, init, t := flow.Closure[func(*A, T)](c, 0), flow.Init[A](c, 0), new(total[A])
	return flow.Operator{
		Push: func(b *batch.Batch) {
			if !t.seen {
				t.value, t.seen = init(), true
			}
			foldInto(c, fold, &t.value, batch.Values[T](&b.Values), 0)
		},
		End: func() { t.end(c) },
	}
}

// Combine folds the later elements into the first.
func Combine[A any](c *flow.Context) flow.Operator {
	merge, t := flow.Closure[func(*A, A)](c, 0), new(total[A])
	return flow.Operator{
		Push: func(b *batch.Batch) {
			values, first := batch.Values[A](&b.Values), 0
			if !t.seen {
				t.value, t.seen, first = values[0], true, 1
			}
			foldInto(c, merge, &t.value, values, first)
		},
		End: func() { t.end(c) },
	}
}

func foldInto[A, T any](c *flow.Context, fold func(*A, T), acc *A, values []T, first int) {
	for i := first; i < len(values); i++ {
		c.At = i
		fold(acc, values[i])
	}
}

// Reduce reduces a replica's elements to one.
func Reduce[T any](c *flow.Context) flow.Operator {
	reduce, t := flow.Closure[func(T, T) T](c, 0), new(total[T])
	return flow.Operator{
		Push: func(b *batch.Batch) {
			values, acc, first := batch.Values[T](&b.Values), t.value, 0
			if !t.seen {
				acc, first = values[0], 1
			}
			for i := first; i < len(values); i++ {
				c.At = i
				acc = reduce(acc, values[i])
			}
			t.value, t.seen = acc, true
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
