package operator

import (
	"github.com/renoir-go/renoir/engine/internal/batch"
	"github.com/renoir-go/renoir/engine/internal/flow"
)

// What these operators' closures return may refer to their state, which the next call changes. So it is copied at once.

// withState calls step for each element, with a state that starts afresh in each round.
func withState[A, T any](c *flow.Context, step func(*A, T)) flow.Operator {
	init, t := flow.Init[A](c, 0), new(total[A])
	return flow.Operator{
		Begin: func() { t.value = init() },
		Push:  func(b *batch.Batch) { foldInto(c, step, &t.value, batch.Values[T](&b.Values), 0) },
	}
}

// RichMap is Map for a closure with a state for each replica.
func RichMap[A, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(*A, T) U](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(state *A, x T) { emit(f(state, x)) })
}

// RichFilterMap is FilterMap for a closure with a state for each replica.
func RichFilterMap[A, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(*A, T) (U, bool)](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(state *A, x T) {
		if result, ok := f(state, x); ok {
			emit(result)
		}
	})
}

// RichFlatMap is FlatMap for a closure with a state for each replica.
func RichFlatMap[A, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(*A, T) []U](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(state *A, x T) {
		for _, result := range f(state, x) {
			emit(result)
		}
	})
}

// RichFlatMapEmit is FlatMapEmit for a closure with a state for each replica.
func RichFlatMapEmit[A, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(*A, T, func(U))](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(state *A, x T) { f(state, x, emit) })
}

// RichMapKeyed is MapKeyed for a closure with a state for each key.
func RichMapKeyed[A, K, V, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(*A, K, V) U](c, 0), flow.NewEmitter[U](c).Copying()
	init, t := flow.Init[A](c, 0), newTable[A](c)
	return flow.Operator{
		Push: func(b *batch.Batch) {
			keys, values := batch.Values[K](&b.Keys), batch.Values[V](&b.Values)
			for i, slot := range t.index.Insert(&b.Keys) {
				if int(slot) == len(t.values) {
					t.values = append(t.values, init())
				}
				c.At = i
				emit(f(&t.values[slot], keys[i], values[i]))
			}
		},
		End: t.reset,
	}
}

// MapWithTotal is Map for a closure that also takes the one element of the second input.
func MapWithTotal[T, A, U any](c *flow.Context) flow.Operator {
	const totals = 1
	f, clone := flow.Closure[func(T, A) U](c, 0), func(total A) A { return total }
	if c.ClosuresWrite() {
		clone = flow.Copier[A](c.InputShape(totals).Value)
	}
	var total A
	mapped, known := mapping(c, func(x T) U { return f(x, clone(total)) }), false
	return flow.Operator{
		Begin: func() { known = false },
		Wants: func(input int) bool { return input == totals || known },
		Push: func(b *batch.Batch) {
			if c.Input() == totals {
				total = batch.Values[A](&b.Values)[0]
			} else {
				mapped.Push(b)
			}
		},
		InputEnd: func(int) { known = true },
	}
}
