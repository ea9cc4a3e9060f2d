// Package inline holds the loops in which the commonest operators call their closures.
//
// A call through a func value costs more than a small closure does. So a job's program
// gives each such closure a Func, in which the compiler sees both the closure's code and one of
// these loops, and makes one loop of them. For that each Run must itself stay small enough to be
// inlined, which a test checks. Where there is no Func, the same Run gets a func value.
//
// Every loop sets *At to the index of the element in hand, so that a failure can show it. A field tagged param
// holds the arguments for the closure's parameter of that index, so a closure can also read them from there.
package inline

import (
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Func runs a loop with a closure that it makes itself. Given nil, it returns the closure instead.
type Func[Loop any] func(*Loop) (closure any)

// Closure implements unpack.Inlined.
func (f Func[Loop]) Closure() any { return f(nil) }

// Runner returns a function that runs a loop with the operator's first closure, for which run is the loop's Run.
func Runner[Loop, F any](c *flow.Context, run func(*Loop, F)) Func[Loop] {
	if inlined, ok := c.Inlined().(Func[Loop]); ok {
		return inlined
	}
	f := flow.Closure[F](c, 0)
	return func(l *Loop) any {
		run(l, f)
		return nil
	}
}

// Map sets a result for each element.
type Map[T, U any] struct {
	At  *int
	In  []T `param:"0"`
	Out []U
}

// Run runs the loop.
func (l *Map[T, U]) Run(f func(T) U) {
	at, in, out := l.At, l.In, l.Out[:len(l.In)]
	for i := range in {
		*at = i
		out[i] = f(in[i])
	}
}

// Times is Map under a name that does not mention package time, which a job's program may not import.
type Times[T any] Map[T, time.Time]

// Run runs the loop.
func (l *Times[T]) Run(f func(T) time.Time) { (*Map[T, time.Time])(l).Run(f) }

// MapPairs sets a result for the elements at each index of two slices.
type MapPairs[L, R, U any] struct {
	At    *int
	Left  []L `param:"0"`
	Right []R `param:"1"`
	Out   []U
}

// Run runs the loop.
func (l *MapPairs[L, R, U]) Run(f func(L, R) U) {
	at, left, right, out := l.At, l.Left, l.Right, l.Out
	for i := range left {
		*at = i
		out[i] = f(left[i], right[i])
	}
}

// FlatMap emits the elements of each result.
type FlatMap[T, U any] struct {
	At  *int
	In  []T `param:"0"`
	Out *flow.Emitter[U]
}

// Run runs the loop. A short slice that f makes can stay on the stack.
func (l *FlatMap[T, U]) Run(f func(T) []U) {
	l.each(f, func(values []U) { l.Out.EmitSlice(values) })
}

// each takes emit as a parameter, because calling one adds little to a function's size.
func (l *FlatMap[T, U]) each(f func(T) []U, emit func([]U)) {
	for i := range l.In {
		*l.At = i
		emit(f(l.In[i]))
	}
}

// FlatMapEmit lets its closure emit for each element.
type FlatMapEmit[T, U any] FlatMap[T, U]

// Run runs the loop.
func (l *FlatMapEmit[T, U]) Run(f func(T, func(U))) {
	at, in, out := l.At, l.In, l.Out
	emit := func(value U) {
		if !out.TryCopy(value) {
			out.Copy(value)
		}
	}
	for i := range in {
		*at = i
		f(in[i], emit)
	}
}

// Fold folds the elements from First on into one accumulator.
type Fold[A, T any] struct {
	At    *int
	In    []T `param:"1"`
	First int
	Acc   *A
}

// Run runs the loop.
func (l *Fold[A, T]) Run(f func(*A, T)) {
	at, in, acc := l.At, l.In, l.Acc
	for i := l.First; i < len(in); i++ {
		*at = i
		f(acc, in[i])
	}
}

// Reduce is Fold for a closure that returns the accumulator.
type Reduce[T any] Fold[T, T]

// Run runs the loop.
func (l *Reduce[T]) Run(f func(T, T) T) {
	at, in, acc := l.At, l.In, *l.Acc
	for i := l.First; i < len(in); i++ {
		*at = i
		acc = f(acc, in[i])
	}
	*l.Acc = acc
}

// FoldSlots folds each element into the accumulator at its slot, unless that is negative.
type FoldSlots[A, T any] struct {
	At    *int
	In    []T `param:"1"`
	Slots []int32
	Accs  []A
}

// Run runs the loop.
func (l *FoldSlots[A, T]) Run(f func(*A, T)) {
	at, in, accs := l.At, l.In, l.Accs
	for i, slot := range l.Slots {
		*at = i
		if slot >= 0 {
			f(&accs[slot], in[i])
		}
	}
}

// ReduceSlots is FoldSlots for a closure that returns the accumulator.
type ReduceSlots[T any] FoldSlots[T, T]

// Run runs the loop.
func (l *ReduceSlots[T]) Run(f func(T, T) T) {
	at, in, accs := l.At, l.In, l.Accs
	for i, slot := range l.Slots {
		*at = i
		if slot >= 0 {
			accs[slot] = f(accs[slot], in[i])
		}
	}
}
