package operator

import (
	"github.com/renoir-go/renoir/engine/internal/batch"
	"github.com/renoir-go/renoir/engine/internal/flow"
	"github.com/renoir-go/renoir/engine/internal/leaf/renoir"
)

// Pass hands on its input, without the keys or stamps that its output does not have.
func Pass(c *flow.Context) flow.Operator {
	return flow.Operator{Push: func(b *batch.Batch) { c.Derive(b.Values, nil) }}
}

// Map emits its closure's result for each element.
func Map[T, U any](c *flow.Context) flow.Operator {
	return mapping(c, flow.Closure[func(T) U](c, 0))
}

// MapOrFail is Map for a closure that may return an error.
func MapOrFail[T, U any](c *flow.Context) flow.Operator {
	f := flow.Closure[func(T) (U, error)](c, 0)
	return mapping(c, func(x T) U {
		result, err := f(x)
		c.Check(err)
		return result
	})
}

// MapReplica is Map for a closure that is told its replica.
func MapReplica[T, U any](c *flow.Context) flow.Operator {
	f, replica := flow.Closure[func(renoir.Replica, T) U](c, 0), c.Replica()
	return mapping(c, func(x T) U { return f(replica, x) })
}

func mapping[T, U any](c *flow.Context, f func(T) U) flow.Operator {
	var results []U
	emit := func(n int) { c.Derive(batch.ColumnOf(c.Shape().Value, results[:n]), nil) }
	return flow.Operator{Salvage: emit, Push: func(b *batch.Batch) {
		results = batch.Resize(results, b.Len())
		emit(len(apply(c, f, b, results)))
	}}
}

// apply returns f's result for each element, in the memory of reuse if that is enough.
func apply[T, U any](c *flow.Context, f func(T) U, b *batch.Batch, reuse []U) []U {
	values := batch.Values[T](&b.Values)
	results := batch.Resize(reuse, len(values))[:len(values)]
	for i := range values {
		c.At = i
		results[i] = f(values[i])
	}
	return results
}

// Filter emits the elements that its closure accepts.
func Filter[T any](c *flow.Context) flow.Operator {
	accept := flow.Closure[func(T) bool](c, 0)
	var picks []int32
	return flow.Operator{Salvage: func(int) { c.Select(picks) }, Push: func(b *batch.Batch) {
		picks = picks[:0]
		for i, x := range batch.Values[T](&b.Values) {
			if c.At = i; accept(x) {
				picks = append(picks, int32(i))
			}
		}
		c.Select(picks)
	}}
}

// FilterMap emits the results that its closure accepts.
func FilterMap[T, U any](c *flow.Context) flow.Operator {
	f, out := flow.Closure[func(T) (U, bool)](c, 0), flow.NewEmitter[U](c)
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			if result, ok := f(x); ok {
				out.Emit(result)
			}
		}
	}}
}

// FlatMap emits the elements of the slices that its closure returns.
func FlatMap[T, U any](c *flow.Context) flow.Operator {
	return flattening(c, flow.Closure[func(T) []U](c, 0))
}

// FlatMapOrFail is FlatMap for a closure that may return an error.
func FlatMapOrFail[T, U any](c *flow.Context) flow.Operator {
	f := flow.Closure[func(T) ([]U, error)](c, 0)
	return flattening(c, func(x T) []U {
		results, err := f(x)
		c.Check(err)
		return results
	})
}

func flattening[T, U any](c *flow.Context, f func(T) []U) flow.Operator {
	out := flow.NewEmitter[U](c)
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			out.EmitSlice(f(x))
		}
	}}
}

// FlatMapEmit emits what its closure does.
func FlatMapEmit[T, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(T, func(U))](c, 0), flow.NewEmitter[U](c).Copying()
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			f(x, emit)
		}
	}}
}

// ForEach calls its closure and emits nothing.
func ForEach[T any](c *flow.Context) flow.Operator {
	f := flow.Closure[func(T)](c, 0)
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			f(x)
		}
	}}
}
