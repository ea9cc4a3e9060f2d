package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// lastingStates are those of a RichMap or the like, which last from round to round.
//
// If the operator's parameter names a shelf, the loop may be run by one job after another. Then the
// second input brings the states that the last job has left, and they go on that shelf at the end.
type lastingStates struct {
	reset func()
	// load takes a key, unless the stream has none, and a pointer to its state.
	load func(key batch.Column, pointer any)
	// all returns the keys and the pointers.
	all func() (keys batch.Column, pointers []any)
}

func (s lastingStates) operator(c *flow.Context, push func(*batch.Batch)) flow.Operator {
	const earlier = 1
	s.reset()
	shelf := flow.Params[int](c)
	if shelf == 0 {
		return flow.Operator{Push: push, Leave: s.reset}
	}
	loop, loaded := c.Loop(), false
	return flow.Operator{
		Keeps:    func(input int) bool { return input == earlier },
		Wants:    func(input int) bool { return input == earlier || loaded },
		InputEnd: func(int) { loaded = true },
		Push: func(b *batch.Batch) {
			if c.Input() != earlier {
				push(b)
				return
			}
			for i := range b.Len() {
				s.load(b.Slice(i, i+1).Keys, flow.DeepCopy(b.Values.Reflect().Index(i)).Addr().Interface())
			}
		},
		Leave: func() {
			keys, pointers := s.all()
			final := batch.Batch{Keys: keys, Values: batch.NewColumn(c.InputShape(earlier).Value)}
			for _, pointer := range pointers {
				appendValue(&final.Values, reflect.ValueOf(pointer).Elem())
			}
			buffer := c.NewBuffer(c.InputShape(earlier))
			for lo := 0; lo < final.Len(); lo += c.BatchSize() {
				buffer.AddCopy(new(final.Slice(lo, min(lo+c.BatchSize(), final.Len()))))
			}
			loop.ShelveFinal(shelf, buffer)
		},
	}
}

// FinalStates waits for a loop to end, and emits the lasting states on the shelf that its parameter names.
func FinalStates(c *flow.Context) flow.Operator {
	loop, shelf := c.Loop(), flow.Params[int](c)
	return flow.Operator{Run: func() { loop.AwaitFinal(shelf).Drain(c.Emit) }}
}
