package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// These operators hold a state by its pointer, a P, so that it stays at one address in every mode, as a strings.Builder
// must. What their closures return may refer to the state, which the next call changes. So it is copied at once.

// newStates returns a function that makes a state: a copy of the node's
// initial value if it has one, and otherwise zero.
func newStates(c *flow.Context) func() (pointer any) {
	if c.Inits() == 0 {
		t := c.ClosureType(0).In(0).Elem()
		return func() any { return reflect.New(t).Interface() }
	}
	column := c.InitColumn(0)
	init := column.Reflect().Index(0)
	return func() any { return flow.DeepCopy(init).Addr().Interface() }
}

// withState calls step for each element, with a state that starts afresh in each round, unless it serves a loop.
func withState[P, T any](c *flow.Context, step func(P, T)) flow.Operator {
	var held P
	newState := newStates(c)
	reset := func() { held = newState().(P) }
	push := func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			step(held, x)
		}
	}
	if !c.ServesLoop() {
		return flow.Operator{Begin: reset, Push: push}
	}
	return lastingStates{
		reset: reset,
		load:  func(_ batch.Column, pointer any) { held = pointer.(P) },
		all:   func() (batch.Column, []any) { return batch.Column{}, []any{held} },
	}.operator(c, push)
}

// RichMap is Map for a closure with a state for each replica.
func RichMap[P, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(P, T) U](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(held P, x T) { emit(f(held, x)) })
}

// RichFilterMap is FilterMap for a closure with a state for each replica.
func RichFilterMap[P, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(P, T) (U, bool)](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(held P, x T) {
		if result, ok := f(held, x); ok {
			emit(result)
		}
	})
}

// RichFlatMap is FlatMap for a closure with a state for each replica.
func RichFlatMap[P, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(P, T) []U](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(held P, x T) {
		for _, result := range f(held, x) {
			emit(result)
		}
	})
}

// RichFlatMapEmit is FlatMapEmit for a closure with a state for each replica.
func RichFlatMapEmit[P, T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(P, T, func(U))](c, 0), flow.NewEmitter[U](c).Copying()
	return withState(c, func(held P, x T) { f(held, x, emit) })
}

// RichMapKeyed is MapKeyed for a closure with a state for each key.
func RichMapKeyed[P, K, V, U any](c *flow.Context) flow.Operator {
	f, out := flow.Closure[func(P, K, V) U](c, 0), flow.NewEmitter[U](c)
	emit := out.Copying()
	return withKeyedStates(c, out.Flush, func(held P, key K, value V) { emit(f(held, key, value)) })
}

// RichFlatMapKeyedEmit is FlatMapKeyedEmit for a closure with a state for each key.
func RichFlatMapKeyedEmit[P, K, V, U any](c *flow.Context) flow.Operator {
	f, out := flow.Closure[func(P, K, V, func(U))](c, 0), flow.NewEmitter[U](c)
	emit := out.Copying()
	return withKeyedStates(c, out.Flush, func(held P, key K, value V) { f(held, key, value, emit) })
}

// withKeyedStates calls step for each key and value, with the key's state, and flush after each batch.
func withKeyedStates[P, K, V any](c *flow.Context, flush func(), step func(P, K, V)) flow.Operator {
	newState, t := newStates(c), state.NewTable[P](c.Shape().Key)
	push := func(b *batch.Batch) {
		keys, values, slots := batch.Values[K](&b.Keys), batch.Values[V](&b.Values), t.Insert(&b.Keys)
		states := state.ValuesOf[P](t)
		for _, first := range t.Added() {
			states[slots[first]] = newState().(P)
		}
		for i, slot := range slots {
			c.At = i
			step(states[slot], keys[i], values[i])
		}
		flush() // while b is the batch that was pushed
	}
	if !c.ServesLoop() {
		return streaming(c, t, whyPinned(c), push)
	}
	return lastingStates{
		reset: t.Reset,
		load: func(key batch.Column, pointer any) {
			slot := t.Insert(&key)[0]
			state.ValuesOf[P](t)[slot] = pointer.(P)
		},
		all: func() (keys batch.Column, pointers []any) {
			for _, held := range state.ValuesOf[P](t) {
				pointers = append(pointers, held)
			}
			return t.Keys(), pointers
		},
	}.operator(c, streaming(c, t, "its states last from round to round", push).Push)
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
