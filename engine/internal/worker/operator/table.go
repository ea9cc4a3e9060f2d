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
	return flow.Operator{
		Push: func(b *batch.Batch) { add(b, t.Insert(&b.Keys)) },
		End:  func() { emitTable(c, t) },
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
