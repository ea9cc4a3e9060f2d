package operator

import (
	"container/list"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Inspect calls its closure for each element, and hands on its input.
func Inspect[T any](c *flow.Context) flow.Operator {
	visit := ForEach[T](c).Push
	return flow.Operator{Push: func(b *batch.Batch) {
		visit(b)
		c.Emit(b)
	}}
}

// Flatten takes slices or arrays, and emits their elements.
func Flatten(c *flow.Context) flow.Operator {
	t := c.Shape().Value
	out, derives := batch.NewColumn(t), c.Shape().Key != nil || c.Shape().Stamped
	var origins []int32
	flush := func() {
		if out.Len() > 0 {
			c.Derive(out, origins)
		}
		out.Truncate(0)
		origins = origins[:0]
	}
	return flow.Operator{Push: func(b *batch.Batch) {
		lists, size := b.Values.Reflect(), c.BatchSize()
		for i := range b.Len() {
			list := lists.Index(i)
			if list.Kind() == reflect.Array {
				list = list.Slice(0, list.Len())
			}
			for rest := batch.Wrap(t, list); rest.Len() > 0; {
				n := min(rest.Len(), size-out.Len())
				out.Append(rest.Slice(0, n))
				for derives && len(origins) < out.Len() {
					origins = append(origins, int32(i))
				}
				rest = rest.Slice(n, rest.Len())
				if out.Len() == size {
					flush()
				}
			}
		}
		flush()
	}}
}

// Route sends each element to the output with the number of the first closure that accepts it.
func Route[T any](c *flow.Context) flow.Operator {
	accepts, picks := make([]func(T) bool, c.Closures()), make([][]int32, c.Closures())
	for route := range accepts {
		accepts[route] = flow.Closure[func(T) bool](c, route)
	}
	out := c.Shape().New()
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			for route, accept := range accepts {
				if accept(x) {
					picks[route] = append(picks[route], int32(i))
					break
				}
			}
		}
		for route := range picks {
			out.Reset()
			out.Gather(b, picks[route])
			picks[route] = picks[route][:0]
			c.EmitTo(route, out)
		}
	}}
}

// MapMemo is Map, but remembers the results for as many of the latest distinct elements as its parameter says.
// It knows them by their encoding, since the closure can tell apart what is one key, such as an instant in two zones.
func MapMemo[T, U any](c *flow.Context) flow.Operator {
	type memo struct {
		element string
		result  U
	}
	f, capacity := flow.Closure[func(T) U](c, 0), flow.Params[int](c)
	known, recent := map[string]*list.Element{}, list.New()
	var elements batch.Column
	var encoded []byte
	op := mapping(c, func(x T) U {
		var err error
		element := elements.Slice(c.At, c.At+1)
		encoded, err = element.Encode(encoded[:0], c.TypeNames())
		if err != nil { // its interface holds what has no encoding
			return f(x)
		}
		if entry := known[string(encoded)]; entry != nil {
			recent.MoveToFront(entry)
			return entry.Value.(*memo).result
		}
		m := &memo{string(encoded), f(x)}
		known[m.element] = recent.PushFront(m)
		if recent.Len() > capacity {
			delete(known, recent.Remove(recent.Back()).(*memo).element)
		}
		return m.result
	})
	push := op.Push
	op.Push = func(b *batch.Batch) {
		elements = b.Values
		push(b)
	}
	op.End = func() { // the closure may read a loop's state
		clear(known)
		recent.Init()
	}
	return op
}
