package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Narrow leaves out the fields that nothing later reads, if the schedule has found enough.
// Only Reorder, Join and Widen can take what it emits.
func Narrow(c *flow.Context) flow.Operator {
	narrowing, narrow := c.Shape().Narrowing, batch.NewColumn(c.Shape().Value)
	if narrowing == nil {
		return flow.Operator{Push: c.Emit}
	}
	return flow.Operator{Push: func(b *batch.Batch) {
		narrowing.Pack(&narrow, &b.Values)
		c.Derive(narrow, nil)
	}}
}

// Widen undoes Narrow.
func Widen(c *flow.Context) flow.Operator {
	narrowing, wide := c.InputShape(0).Narrowing, batch.NewColumn(c.Shape().Value)
	if narrowing == nil {
		return flow.Operator{Push: c.Emit}
	}
	return flow.Operator{Push: func(b *batch.Batch) {
		narrowing.Unpack(&wide, &b.Values)
		c.Derive(wide, nil)
	}}
}
