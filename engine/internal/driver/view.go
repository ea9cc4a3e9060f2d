package driver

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
func (d *Driver) Scan(stream *plan.Node, limit int, visit func(keys, elements reflect.Value) bool) error {
	at := d.Caller()
	if limit >= 0 {
		stream = stream.Limited(viewLabel, at, limit)
	}
	sink := stream.Then(viewLabel, at).Gathered()
	sink.Effects = true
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
	return d.Run(plan.Sink{Node: sink})
}

// History runs the loop whose states a stream is.
func (d *Driver) History(states *plan.Node) (History, error) {
	loop := states.StatesOf
	if loop == nil {
		return History{}, errors.New("this stream is not the states of a loop")
	}
	if recorder, ok := states.Recorder.(*Recorder); ok {
		r, failure := d.Record(recorder)
		if r == nil {
			return History{}, failure
		}
		return r.History(), failure
	}
	all := reflect.New(reflect.SliceOf(states.Value)).Elem()
	h := History{Max: loop.Max, Stop: flow.StopMax}
	h.States = func(first, last int) (reflect.Value, error) { return all.Slice(first-1, last), nil }
	sink := states.Then(viewLabel, d.Caller()).Gathered()
	sink.Local = func(*flow.Context) flow.Operator { return flow.Operator{} }
	err := d.run([]plan.Sink{{Node: sink}}, func(l *plan.Loop, round Round) {
		if l == loop {
			all.Set(reflect.Append(all, round.State))
			h.Times, h.Stop = append(h.Times, round.Took), round.Stop
		}
	})
	switch {
	case errors.Is(err, ErrInterrupted):
		h.Stop = "interrupted"
	case err != nil:
		h.Stop = "failed"
	}
	return h, err
}
