package experiment

import (
	"errors"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// viewLabel names the sinks of views in messages and statistics.
const viewLabel = "display"

// Scan runs a stream and shows visit its first elements, or all if limit is negative.
func (s *Session) Scan(stream *plan.Node, limit int, visit func(keys, elements reflect.Value) bool) error {
	at := s.Caller()
	if limit >= 0 {
		stream = stream.Limited(viewLabel, at, limit)
	}
	sink := stream.Then(viewLabel, at).Gathered()
	sink.Effects, sink.Publishes = true, limit < 0
	sink.Local = func(c *flow.Context) flow.Operator {
		own := c.Shape().New()
		return flow.Operator{Push: func(b *batch.Batch) {
			own.CopyOf(b)
			var keys reflect.Value
			if own.Keys.Type() != nil {
				keys = own.Keys.Reflect()
			}
			if !visit(keys, own.Values.Reflect()) {
				c.Finish()
			}
		}}
	}
	return s.Run(plan.Sink{Node: sink})
}

// History runs the loop whose states a stream is.
func (s *Session) History(states *plan.Node) (History, error) {
	recorder := RecorderOf(states)
	if recorder == nil {
		return History{}, errors.New("this stream is not the states of a loop")
	}
	r, err := s.Record(recorder)
	if r == nil {
		return History{}, err
	}
	return r.History(), err
}
