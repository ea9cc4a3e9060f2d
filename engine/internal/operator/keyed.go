package operator

import (
	"github.com/renoir-go/renoir/engine/internal/batch"
	"github.com/renoir-go/renoir/engine/internal/flow"
)

// KeyBy gives each element the key that its closure returns.
func KeyBy[T, K any](c *flow.Context) flow.Operator {
	key := flow.Closure[func(T) K](c, 0)
	var keys []K
	var keyed batch.Batch
	return flow.Operator{Push: func(b *batch.Batch) {
		keys = apply(c, key, b, keys)
		keyed = batch.Batch{Values: b.Values, Keys: batch.ColumnOf(c.Shape().Key, keys), Stamps: b.Stamps}
		keyed.Keys.NormalizeKeys()
		c.Emit(&keyed)
	}}
}

// KeyByHash gives each element its own hash as its key.
func KeyByHash(c *flow.Context) flow.Operator {
	var hashes []uint64
	var keyed batch.Batch
	return flow.Operator{Push: func(b *batch.Batch) {
		hashes = b.Values.Hashes(hashes)
		keyed = batch.Batch{Values: b.Values, Keys: batch.ColumnOf(c.Shape().Key, hashes), Stamps: b.Stamps}
		c.Emit(&keyed)
	}}
}

// MapKeyed emits its closure's result for each key and value, with the key if its output has keys.
func MapKeyed[K, V, U any](c *flow.Context) flow.Operator {
	f := flow.Closure[func(K, V) U](c, 0)
	var results []U
	return flow.Operator{Push: func(b *batch.Batch) {
		keys := batch.Values[K](&b.Keys)
		results = batch.Resize(results, len(keys))
		for i, value := range batch.Values[V](&b.Values) {
			c.At = i
			results[i] = f(keys[i], value)
		}
		c.Derive(batch.ColumnOf(c.Shape().Value, results), nil)
	}}
}

// A table holds a value for each key that an operator has met in this round.
type table[A any] struct {
	index  *batch.Index
	values []A // by slot
}

func newTable[A any](c *flow.Context) *table[A] {
	return &table[A]{index: batch.NewIndex(c.Shape().Key)}
}

// end emits the table and empties it.
func (t *table[A]) end(c *flow.Context) {
	c.EmitAll(batch.Batch{Keys: t.index.Keys(), Values: batch.ColumnOf(c.Shape().Value, t.values)})
	t.reset()
}

func (t *table[A]) reset() {
	t.index.Reset()
	clear(t.values)
	t.values = t.values[:0]
}

// FoldByKey folds each key's values into a copy of its initial value.
func FoldByKey[A, V any](c *flow.Context) flow.Operator {
	fold, init, t := flow.Closure[func(*A, V)](c, 0), flow.Init[A](c, 0), newTable[A](c)
	return flow.Operator{
		Push: func(b *batch.Batch) {
			values := batch.Values[V](&b.Values)
			for i, slot := range t.index.Insert(&b.Keys) {
				if int(slot) == len(t.values) {
					t.values = append(t.values, init())
				}
				c.At = i
				fold(&t.values[slot], values[i])
			}
		},
		End: func() { t.end(c) },
	}
}

// CombineByKey folds each key's later values into its first.
func CombineByKey[A any](c *flow.Context) flow.Operator {
	return combining(c, flow.Closure[func(*A, A)](c, 0))
}

// ReduceByKey reduces each key's values to one.
func ReduceByKey[V any](c *flow.Context) flow.Operator {
	reduce := flow.Closure[func(V, V) V](c, 0)
	return combining(c, func(acc *V, value V) { *acc = reduce(*acc, value) })
}

func combining[A any](c *flow.Context, merge func(*A, A)) flow.Operator {
	t := newTable[A](c)
	return flow.Operator{
		Push: func(b *batch.Batch) {
			values := batch.Values[A](&b.Values)
			for i, slot := range t.index.Insert(&b.Keys) {
				if c.At = i; int(slot) == len(t.values) {
					t.values = append(t.values, values[i])
				} else {
					merge(&t.values[slot], values[i])
				}
			}
		},
		End: func() { t.end(c) },
	}
}

// CountByKey counts each key's values.
func CountByKey(c *flow.Context) flow.Operator {
	t := newTable[int](c)
	return flow.Operator{
		Push: func(b *batch.Batch) {
			slots := t.index.Insert(&b.Keys)
			counts := append(t.values, make([]int, t.index.Len()-len(t.values))...)
			for _, slot := range slots {
				counts[slot]++
			}
			t.values = counts
		},
		End: func() { t.end(c) },
	}
}

// SkipNil takes pointers, and emits what those that are not nil point to.
func SkipNil(c *flow.Context) flow.Operator {
	values := batch.NewColumn(c.Shape().Value)
	var origins []int32
	return flow.Operator{Push: func(b *batch.Batch) {
		pointers := b.Values.Reflect()
		values.Truncate(0)
		values.Extend(b.Len())
		targets := values.Reflect()
		origins = origins[:0]
		for i := range b.Len() {
			if pointer := pointers.Index(i); !pointer.IsNil() {
				targets.Index(len(origins)).Set(pointer.Elem())
				origins = append(origins, int32(i))
			}
		}
		if len(origins) > 0 {
			c.Derive(values.Slice(0, len(origins)), origins)
		}
	}}
}
