package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// eachPair calls step for each key and value.
func eachPair[K, V any](c *flow.Context, step func(K, V)) flow.Operator {
	return flow.Operator{Push: func(b *batch.Batch) {
		keys := batch.Values[K](&b.Keys)
		for i, value := range batch.Values[V](&b.Values) {
			c.At = i
			step(keys[i], value)
		}
	}}
}

// ForEachKeyed calls its closure for each key and value, and emits nothing.
func ForEachKeyed[K, V any](c *flow.Context) flow.Operator {
	return eachPair(c, flow.Closure[func(K, V)](c, 0))
}

// InspectKeyed is ForEachKeyed, and hands on its input.
func InspectKeyed[K, V any](c *flow.Context) flow.Operator {
	visit := ForEachKeyed[K, V](c).Push
	return flow.Operator{Push: func(b *batch.Batch) {
		visit(b)
		c.Emit(b)
	}}
}

// FilterMapKeyed emits the results that its closure accepts, with their keys.
func FilterMapKeyed[K, V, U any](c *flow.Context) flow.Operator {
	f, out := flow.Closure[func(K, V) (U, bool)](c, 0), flow.NewEmitter[U](c)
	return eachPair(c, func(key K, value V) {
		if result, ok := f(key, value); ok {
			out.Emit(result)
		}
	})
}
