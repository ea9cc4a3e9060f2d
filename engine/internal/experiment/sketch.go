package experiment

import (
	"context"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/sketch"
)

// Sketch runs a stream, reduces its elements on their replicas, and merges the results.
// Kept are the types of the fields that the request names, whose values may come back.
func (s *Session) Sketch(stream *plan.Node, request sketch.Request, kept []reflect.Type) (*sketch.Sketch, error) {
	at := s.Caller()
	parts := stream.Then(viewLabel, at)
	parts.Operator, parts.Value, parts.Key, parts.Stamped = op.Sketch, reflect.TypeFor[[]byte](), nil, false
	parts.Batching, parts.Reads = plan.Batching{Size: 1}, request.Reads()
	for _, t := range kept {
		parts.Holds = append(parts.Holds, reflect.ValueOf([]any{reflect.Zero(t).Interface()}))
	}
	parts.Examine = func(_ context.Context, n plan.Node) (*plan.Node, error) {
		request.Notations = n.Header.Notations() // known only now that the source has been examined
		n.Params = flow.Encode(request)
		return &n, nil
	}

	whole := sketch.New(request, 0)
	sink := parts.Then(viewLabel, at).Gathered()
	sink.Local = func(c *flow.Context) flow.Operator {
		merged := sketch.New(request, 0)
		return flow.Operator{
			Push: func(b *batch.Batch) {
				for _, encoded := range batch.Values[[]byte](&b.Values) {
					part, _, err := codec.Decode[*sketch.Sketch](encoded, c.TypeNames())
					c.Check(err)
					merged.Merge(part)
				}
			},
			End: func() { whole = merged },
		}
	}
	err := s.Run(plan.Sink{Node: sink})
	return whole, err
}
