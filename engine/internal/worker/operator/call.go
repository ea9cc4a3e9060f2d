package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Call is the source of a job that only makes one call. It emits the outcome, as bytes.
func Call(c *flow.Context) flow.Operator {
	return flow.Operator{Run: func() { c.Derive(batch.ColumnOf(c.Shape().Value, [][]byte{c.Call()}), nil) }}
}
