package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	summaries "github.com/renoir-go/renoir/engine/internal/worker/summary"
	"github.com/renoir-go/renoir/engine/sketch"
)

// GatherSummary emits a replica's partial results for Summarize.
func GatherSummary(c *flow.Context) flow.Operator { return summaries.Gather(c) }

// FinishSummary turns partial results into rows, in the order of their keys.
func FinishSummary(c *flow.Context) flow.Operator { return summaries.Finish(c) }

// Sketch reduces a replica's elements as its parameter asks, and emits the encoded sketch.
func Sketch(c *flow.Context) flow.Operator {
	s := sketch.New(flow.Params[sketch.Request](c), c.Replica().Index)
	emit := func() {
		encoded, err := codec.Append(nil, s.Portable(), c.TypeNames())
		c.Check(err)
		c.Derive(batch.ColumnOf(c.Shape().Value, [][]byte{encoded}), nil)
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			var row sketch.Row
			var keys reflect.Value
			if b.Keys.Type() != nil {
				keys = b.Keys.Reflect()
			}
			for i, values := 0, b.Values.Reflect(); i < b.Len(); i++ {
				row.Value = values.Index(i)
				if keys.IsValid() {
					row.Key = keys.Index(i)
				}
				s.Add(row)
			}
			if s.Failed() {
				emit()
				c.Finish()
			}
		},
		End: emit,
	}
}
