package operator

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// aggregating returns an operator that has a value in a table for each key, and emits them when the round ends.
// Add gets each batch with the slots of its keys.
func aggregating(c *flow.Context, t *state.Table, add func(b *batch.Batch, slots []int32)) flow.Operator {
	return aggregate(c, t, add).operator(c)
}

// aggregate is aggregating for an operator that has more to say. A value in the table must be one that it could emit.
func aggregate(c *flow.Context, t *state.Table, add func(b *batch.Batch, slots []int32)) *spiller {
	return &spiller{
		index: t.Index, bytes: t.Bytes, free: t.Free, dense: t.Direct,
		savedShape: c.Shape(), partial: c.Leeway().Partial, keepsValues: !c.Shape().Value.Flat(),
		push: func(b *batch.Batch) { add(b, t.Insert(&b.Keys)) },
		end:  func() { emitTable(c, t) },
		evict: func(visit func(*batch.Batch)) {
			all := batch.Batch{Keys: t.Keys(), Values: t.Values}
			inBatches(c, all, func(b *batch.Batch) {
				visit(&batch.Batch{Keys: b.Keys, Values: unboxed(b.Values, c.Shape().Value)})
			})
		},
		restore: func(b *batch.Batch) {
			values := b.Values
			if t.Values.Type().Real != values.Type().Real {
				values = batch.FromUnderlying(t.Values.Type(), batch.Values[any](&values))
			}
			t.Index.Insert(&b.Keys)
			t.Values.Append(values)
		},
	}
}

// streaming returns an operator that has a value in a table for each key, and emits as it goes.
func streaming(c *flow.Context, t *state.Table, pinned string, push func(*batch.Batch)) flow.Operator {
	s := &spiller{index: t.Index, bytes: t.Bytes, push: push, end: t.Reset, free: t.Free, pinned: pinned}
	if !t.Values.Type().Flat() {
		s.keepsValues = true
		s.allowParking(func() batch.Column { return t.Values }, func(states batch.Column) { t.Values.Append(states) })
	}
	return s.operator(c)
}

// inBatches lends out any number of elements, a batch at a time.
func inBatches(c *flow.Context, all batch.Batch, visit func(*batch.Batch)) {
	for lo := 0; lo < all.Len(); lo += c.BatchSize() {
		part := all.Slice(lo, min(all.Len(), lo+c.BatchSize()))
		visit(&part)
	}
}

// unboxed returns a table's values as their real type, which generic code in the session holds as any.
func unboxed(values batch.Column, t *batch.Type) batch.Column {
	if values.Type().Real == t.Real {
		return batch.Wrap(t, values.Reflect()) // t knows the job's captured objects
	}
	return batch.ColumnOf(t, batch.Values[any](&values))
}

// emitTable empties a table. It emits many small integer keys in order, as sums do.
// A join of two such streams then walks its table from end to end.
func emitTable(c *flow.Context, t *state.Table) {
	if slots := t.Ascending(); slots != nil {
		visitSlots(c, t, slots, c.Emit)
	} else {
		c.EmitAll(batch.Batch{Keys: t.Keys(), Values: unboxed(t.Values, c.Shape().Value)})
	}
	t.Reset()
}

// visitSlots lends out the keys and values in some slots, a batch at a time.
func visitSlots(c *flow.Context, t *state.Table, slots []int32, visit func(*batch.Batch)) {
	all := batch.Batch{Keys: t.Keys(), Values: t.Values}
	part := batch.Batch{Keys: batch.NewColumn(c.Shape().Key), Values: batch.NewColumn(t.Values.Type())}
	for picks := range slices.Chunk(slots, c.BatchSize()) {
		part.Reset()
		part.Gather(&all, picks)
		part.Values.Prefetch()
		visit(&batch.Batch{Keys: part.Keys, Values: unboxed(part.Values, c.Shape().Value)})
	}
}
