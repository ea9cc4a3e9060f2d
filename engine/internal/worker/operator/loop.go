package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// Feed starts a loop's body: with its input in the first round, and
// afterwards with what is on the shelf that its parameter names.
func Feed(c *flow.Context) flow.Operator {
	loop, shelf := c.Loop(), flow.Params[int](c)
	started := false
	return flow.Operator{
		Keeps: func(int) bool { return true },
		Run: func() {
			if started {
				loop.Unshelve(shelf).Drain(c.Emit)
			}
			started = true
		},
		Push:  c.Emit,
		Leave: func() { started = false },
	}
}

// Shelve puts each round's input on the shelf that its parameter names, and emits nothing.
func Shelve(c *flow.Context) flow.Operator {
	loop, shelf := c.Loop(), flow.Params[int](c)
	var buffer *state.Buffer
	return flow.Operator{
		Begin: func() { buffer = c.NewBuffer(c.InputShape(0)) },
		Push:  func(b *batch.Batch) { buffer.AddCopy(b) },
		End:   func() { loop.Shelve(shelf, buffer) },
	}
}

// Unshelve waits for a loop to end, and emits what is then on the shelf that its parameter names.
func Unshelve(c *flow.Context) flow.Operator {
	loop, shelf := c.Loop(), flow.Params[int](c)
	return flow.Operator{Run: func() {
		loop.AwaitEnd()
		loop.Unshelve(shelf).Drain(c.Emit)
	}}
}

// The closures of Lead.
const (
	globalFold = iota
	condition
	mergeDeltas
)

// Lead is a loop's leader. It takes the replicas' deltas in order from its first
// input, changes the state, and emits a copy of it. Its other inputs bring metrics, or only hold up the round's end.
//
// A round has few deltas, so it calls its closures by reflection and adds nothing to a build.
func Lead(c *flow.Context) flow.Operator { return leading(c, false) }

// LeadSumming is Lead for a loop that adds its deltas up.
func LeadSumming(c *flow.Context) flow.Operator { return leading(c, true) }

func leading(c *flow.Context, sums bool) flow.Operator {
	l := &leader{c: c, sums: sums, loop: c.Loop(), snapshot: c.Shape().New()}
	l.deltas = batch.NewColumn(c.InputShape(0).Value)
	l.state = l.loop.State().Reflect().Index(0).Addr()
	for i := range c.Closures() {
		l.closures = append(l.closures, c.Reflected(i))
	}
	return flow.Operator{
		// Closures elsewhere may read the state until the round's end.
		Push: func(b *batch.Batch) {
			if c.Input() > 0 {
				l.meter.add(b)
			} else {
				l.deltas.Append(b.Values)
			}
		},
		End: l.endRound,
	}
}

type leader struct {
	c        *flow.Context
	sums     bool
	loop     *flow.LoopHandle
	closures []func([]reflect.Value) []reflect.Value
	state    reflect.Value // a pointer
	deltas   batch.Column
	snapshot *batch.Batch
	meter    meter
	// arguments spares each call an allocation.
	arguments [2]reflect.Value
}

func (l *leader) call(closure int, arguments ...reflect.Value) []reflect.Value {
	return l.closures[closure](append(l.arguments[:0], arguments...))
}

func (l *leader) endRound() {
	l.loop.CheckState()
	if l.sums || len(l.closures) > mergeDeltas {
		l.merge()
	}
	deltas := l.deltas.Reflect()
	for i := range l.deltas.Len() {
		l.call(globalFold, l.state, deltas.Index(i))
	}
	l.deltas.Truncate(0)
	more := l.call(condition, l.state)[0].Bool()

	l.snapshot.CopyOf(&batch.Batch{Values: *l.loop.State()})
	l.loop.Decide(more, l.meter.means()...)
	l.c.Emit(l.snapshot)
}

// merge leaves exactly one delta.
func (l *leader) merge() {
	if l.deltas.Len() == 0 {
		l.deltas.Append(l.c.InitColumn(0))
	}
	deltas := l.deltas.Reflect()
	if l.sums {
		// The sum is new, since a delta's parts may share memory with elements, and with each other.
		sum := reflect.New(deltas.Type().Elem()).Elem()
		for i := range l.deltas.Len() {
			l.c.Check(AddNumbers(sum, deltas.Index(i)))
		}
		deltas.Index(0).Set(sum)
	} else {
		for i := 1; i < l.deltas.Len(); i++ {
			l.call(mergeDeltas, deltas.Index(0).Addr(), deltas.Index(i))
		}
	}
	l.deltas.Truncate(1)
}

// Deal cuts a round's input into a contiguous share for each receiver, whose index becomes the elements' key.
func Deal(c *flow.Context) flow.Operator {
	buffer, receivers := c.NewBuffer(c.InputShape(0)), uint64(c.Receivers())
	var total uint64
	var keys []uint64
	return flow.Operator{
		Push: func(b *batch.Batch) {
			total += uint64(b.Len())
			buffer.AddCopy(b)
		},
		End: func() {
			var position uint64
			buffer.Drain(func(b *batch.Batch) {
				keys = batch.Resize(keys, b.Len())
				for i := range keys {
					keys[i] = position * receivers / total
					position++
				}
				c.Emit(&batch.Batch{Values: b.Values, Keys: batch.ColumnOf(c.Shape().Key, keys)})
			})
			total = 0
		},
	}
}
