package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A table holds a value for each key that an operator has met in this round.
type table[A any] struct {
	index  *batch.Index
	values []A // by slot
}

func newTable[A any](c *flow.Context) *table[A] {
	return &table[A]{index: batch.NewIndex(c.Shape().Key)}
}

// prefetch readies what the values at some slots point to.
func (t *table[A]) prefetch(c *flow.Context, slots []int32) {
	if typ := c.Shape().Value; len(t.values) >= batch.ManyKeys && typ.Real == reflect.TypeFor[A]() {
		values := batch.FromUnderlying(typ, t.values)
		values.PrefetchAt(slots)
	}
}

// end emits the table and empties it.
func (t *table[A]) end(c *flow.Context) {
	emitTable(c, t.index, batch.ColumnOf(c.Shape().Value, t.values))
	t.reset()
}

func (t *table[A]) reset() {
	t.index.Reset()
	clear(t.values)
	t.values = t.values[:0]
}

// emitTable emits many small integer keys in order, as sums do. A join of two such streams then walks its table from end to end.
func emitTable(c *flow.Context, index *batch.Index, values batch.Column) {
	all := batch.Batch{Keys: index.Keys(), Values: values}
	var slots []int32
	if index.Len() >= batch.ManyKeys {
		slots = index.Ascending()
	}
	if slots == nil {
		c.EmitAll(all)
		return
	}
	part := c.Shape().New()
	for ; len(slots) > 0; slots = slots[part.Len():] {
		part.Reset()
		part.Gather(&all, slots[:min(len(slots), c.BatchSize())])
		part.Values.Prefetch()
		c.Emit(part)
	}
	c.Shape().Recycle(part)
}
