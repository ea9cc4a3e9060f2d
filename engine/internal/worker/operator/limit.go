package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Limit emits a replica's first elements, as many as its parameter says, and then stops its input.
func Limit(c *flow.Context) flow.Operator {
	limit := flow.Params[int](c)
	var left int
	var part batch.Batch
	return flow.Operator{
		Limits: true,
		Begin:  func() { left = limit },
		Push: func(b *batch.Batch) {
			part = b.Slice(0, min(left, b.Len()))
			left -= part.Len()
			c.Emit(&part)
			if left == 0 {
				c.Finish()
			}
		},
	}
}

// CountCopies hands on the input of a broadcast, and warns if that makes a large stream much larger.
func CountCopies(c *flow.Context) flow.Operator {
	const large = 1_000_000
	replica := c.Replica()
	received := 0
	return flow.Operator{
		Begin: func() { received = 0 },
		Push: func(b *batch.Batch) {
			if replica.Index == 0 && replica.Count > 1 && received < large && received+b.Len() >= large {
				c.Note("Broadcast copies over a million elements to every replica; " +
					"to spread them instead, use Shuffle or GroupBy")
			}
			received += b.Len()
			c.Emit(b)
		},
	}
}

// Skip takes numbered elements, and emits those from the position that its parameter says.
func Skip(c *flow.Context) flow.Operator {
	first := flow.Params[int](c)
	var rest batch.Batch
	return flow.Operator{Push: func(b *batch.Batch) {
		skipped := min(max(first-batch.Values[int](&b.Keys)[0], 0), b.Len())
		rest = b.Slice(skipped, b.Len())
		c.EmitAll(batch.Batch{Values: rest.Values, Stamps: rest.Stamps})
	}}
}
