package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
)

// KeyBy gives each element the key that its closure returns.
func KeyBy[T, K any](c *flow.Context) flow.Operator {
	keys := newMapper[T, K](c)
	var keyed batch.Batch
	return flow.Operator{Push: func(b *batch.Batch) {
		keyed = batch.Batch{Values: b.Values, Keys: batch.ColumnOf(c.Shape().Key, keys.apply(b)), Stamps: b.Stamps}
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
	call := pairCallOf[K, V, U](c)
	return flow.Operator{Push: func(b *batch.Batch) { c.Derive(call(&b.Keys, &b.Values), nil) }}
}

// FoldByKey folds each key's values into a copy of its initial value.
func FoldByKey[A, V any](c *flow.Context) flow.Operator {
	run, init, t := inline.Runner(c, (*inline.FoldSlots[A, V]).Run), flow.Init[A](c, 0), newTable[A](c)
	l := &inline.FoldSlots[A, V]{At: &c.At}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			l.In, l.Slots = batch.Values[V](&b.Values), t.index.Insert(&b.Keys)
			for t.values = batch.Reserve(t.values, t.index.Len()); len(t.values) < t.index.Len(); {
				t.values = append(t.values, init())
			}
			l.Accs = t.values
			t.prefetch(c, l.Slots)
			run(l)
		},
		End: func() { t.end(c) },
	}
}

// CombineByKey folds each key's later values into its first.
func CombineByKey[A any](c *flow.Context) flow.Operator {
	run := inline.Runner(c, (*inline.FoldSlots[A, A]).Run)
	return combining(c, func(l *inline.FoldSlots[A, A]) { run(l) })
}

// ReduceByKey reduces each key's values to one.
func ReduceByKey[V any](c *flow.Context) flow.Operator {
	run := inline.Runner(c, (*inline.ReduceSlots[V]).Run)
	return combining(c, func(l *inline.FoldSlots[V, V]) { run((*inline.ReduceSlots[V])(l)) })
}

func combining[A any](c *flow.Context, merge func(*inline.FoldSlots[A, A])) flow.Operator {
	t, l := newTable[A](c), &inline.FoldSlots[A, A]{At: &c.At}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			l.In, l.Slots = batch.Values[A](&b.Values), t.index.Insert(&b.Keys)
			t.values = batch.Reserve(t.values, t.index.Len())
			for _, first := range t.index.Added() {
				t.values, l.Slots[first] = append(t.values, l.In[first]), batch.Missing
			}
			l.Accs = t.values
			merge(l)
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
