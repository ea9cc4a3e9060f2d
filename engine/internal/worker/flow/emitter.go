package flow

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// An Emitter gathers single values into batches, and is flushed after each of its
// operator's reactions. If the output has keys or stamps, it may be used in Push only,
// and each value takes those of the element At.
type Emitter[T any] struct {
	values []T
	// quick is the length up to which TryCopy adds to values.
	quick   int
	busy    bool
	origins []int32
	derives bool
	limit   int
	clone   func(T) T // nil if assigning copies a value whole
	c       *Context
	// Replicas' emitters are written for every element, and must not share a cache line.
	_ [64]byte
}

// NewEmitter returns an emitter for the operator's output.
func NewEmitter[T any](c *Context) *Emitter[T] {
	shape := c.Shape()
	e := &Emitter[T]{c: c, limit: c.BatchSize(), derives: shape.Key != nil || shape.Stamped}
	e.clone = batch.Copier[T](shape.Value)
	c.settle = append(c.settle, e.Flush)
	return e
}

// Emit adds a value to the output.
func (e *Emitter[T]) Emit(value T) {
	e.values = append(e.values, value)
	if e.derives {
		e.origins = append(e.origins, int32(e.c.At))
	}
	if len(e.values) >= e.limit {
		e.Flush()
	}
}

// EmitSlice adds many values.
func (e *Emitter[T]) EmitSlice(values []T) {
	if !e.derives && len(e.values)+len(values) < e.limit {
		e.values = append(e.values, values...)
		return
	}
	for _, value := range values {
		e.Emit(value)
	}
}

// Flush emits what has been gathered.
func (e *Emitter[T]) Flush() {
	if values, origins := e.values, e.origins; len(values) > 0 {
		e.values, e.origins, e.quick = values[:0], origins[:0], 0
		e.c.Derive(batch.ColumnOf(e.c.Shape().Value, values), origins)
		e.limit = e.c.BatchSize()
	}
}

// Copy is Emit for closures, which may go on to change what they have emitted.
// Like a map, it notices most uses from several goroutines at once, at no cost to speak of.
func (e *Emitter[T]) Copy(value T) {
	if e.busy {
		e.c.Refuse("its function called emit from several goroutines at once, or after recovering a panic from it")
	}
	e.busy = true
	if e.clone != nil {
		value = e.clone(value)
	}
	e.Emit(value)
	if e.clone == nil && !e.derives {
		e.quick = min(e.limit-1, cap(e.values))
	}
	e.busy = false
}

// TryCopy is Copy's usual case, small enough to be inlined. It reports whether that applied.
func (e *Emitter[T]) TryCopy(value T) bool {
	n := len(e.values)
	if n >= e.quick || e.busy {
		return false
	}
	e.busy = true
	e.values = e.values[:n+1]
	e.values[n] = value
	e.busy = false
	return true
}

// Copying returns Copy as a function.
func (e *Emitter[T]) Copying() func(T) {
	return func(value T) {
		if !e.TryCopy(value) {
			e.Copy(value)
		}
	}
}
