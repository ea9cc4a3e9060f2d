package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// keying returns an operator that gives each batch the keys that keysOf returns.
func keying(c *flow.Context, keysOf func(*batch.Batch) batch.Column) flow.Operator {
	var keyed batch.Batch
	return flow.Operator{Push: func(b *batch.Batch) {
		keyed = batch.Batch{Values: b.Values, Keys: keysOf(b), Stamps: b.Stamps}
		keyed.Keys.NormalizeKeys()
		keyed.Keys.Detach(0) // a key may point into its element, which later closures can change
		c.Emit(&keyed)
	}}
}

// KeyBy gives each element the key that its closure returns.
func KeyBy[T, K any](c *flow.Context) flow.Operator {
	keys := newMapper[T, K](c)
	return keying(c, func(b *batch.Batch) batch.Column { return batch.ColumnOf(c.Shape().Key, keys.apply(b)) })
}

// KeyByHash gives each element its own hash as its key.
func KeyByHash(c *flow.Context) flow.Operator {
	var hashes []uint64
	return keying(c, func(b *batch.Batch) batch.Column {
		hashes = b.Values.Hashes(hashes)
		return batch.ColumnOf(c.Shape().Key, hashes)
	})
}

// KeyBySelf makes each element its own key.
func KeyBySelf(c *flow.Context) flow.Operator {
	keys := batch.NewColumn(c.Shape().Key)
	return keying(c, func(b *batch.Batch) batch.Column {
		keys.Truncate(0)
		keys.Append(b.Values)
		return keys
	})
}

// KeyByNothing gives every element the same key, of a type with no size.
func KeyByNothing(c *flow.Context) flow.Operator {
	return keying(c, func(b *batch.Batch) batch.Column {
		return batch.ColumnOf(c.Shape().Key, make([]struct{}, b.Len()))
	})
}

// MapKeyed emits its closure's result for each key and value, with the key if its output has keys.
func MapKeyed[K, V, U any](c *flow.Context) flow.Operator {
	call := pairCallOf[K, V, U](c)
	return flow.Operator{Push: func(b *batch.Batch) { c.Derive(call(&b.Keys, &b.Values), nil) }}
}

// FoldByKey folds each key's values into a copy of its initial value.
func FoldByKey[A, V any](c *flow.Context) flow.Operator {
	run, init := inline.Runner(c, (*inline.FoldSlots[A, V]).Run), flow.Init[A](c, 0)
	t, l := state.NewTable[A](c.Shape().Key), &inline.FoldSlots[A, V]{At: &c.At}
	return aggregating(c, t, func(b *batch.Batch, slots []int32) {
		l.In, l.Slots, l.Accs = batch.Values[V](&b.Values), slots, state.ValuesOf[A](t)
		for _, first := range t.Added() {
			l.Accs[slots[first]] = init()
		}
		if t.Len() >= state.ManyKeys {
			t.Values.PrefetchAt(slots)
		}
		run(l)
	})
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
	t, l := state.NewTable[A](c.Shape().Key), &inline.FoldSlots[A, A]{At: &c.At}
	return aggregating(c, t, func(b *batch.Batch, slots []int32) {
		l.In, l.Slots, l.Accs = batch.Values[A](&b.Values), slots, state.ValuesOf[A](t)
		for _, first := range t.Added() {
			l.Accs[slots[first]] = l.In[first]
			slots[first] = state.Missing
		}
		merge(l)
	})
}

// CountByKey counts each key's values.
func CountByKey(c *flow.Context) flow.Operator {
	t := state.NewTable[int](c.Shape().Key)
	s := aggregate(c, t, func(_ *batch.Batch, slots []int32) {
		counts := state.ValuesOf[int](t)
		for _, slot := range slots {
			counts[slot]++
		}
	})
	var ones []int
	s.pass = func(b *batch.Batch) {
		for len(ones) < b.Len() {
			ones = append(ones, 1)
		}
		c.Derive(batch.ColumnOf(c.Shape().Value, ones[:b.Len()]), nil)
	}
	return s.operator(c)
}
