package operator

import (
	"errors"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// The inputs of ApplyMessages, and the shelf on which it leaves its values. The changes use shelf 0.
const (
	initialValues, messages = 0, 1
	finalShelf              = 1
)

// ApplyMessages holds a delta loop's values, which come once from its first input. It applies
// the messages from its second, and emits the keys and values that have changed in the round.
func ApplyMessages[V, M any](c *flow.Context) flow.Operator {
	apply := flow.Closure[func(*V, M) bool](c, 0)
	return applying(c, func(value *V, message M, _ bool) bool { return apply(value, message) })
}

// ApplyMessagesKnown is ApplyMessages for a closure that is told whether the key has a value.
func ApplyMessagesKnown[V, M any](c *flow.Context) flow.Operator {
	return applying(c, flow.Closure[func(*V, M, bool) bool](c, 0))
}

func applying[V, M any](c *flow.Context, apply func(*V, M, bool) bool) flow.Operator {
	s := &solution{c: c, table: state.NewTable[V](c.Shape().Key)}
	return s.operator(func(b *batch.Batch, slots []int32) {
		values := state.ValuesOf[V](s.table)
		if c.Input() == initialValues {
			copy(values[slots[0]:], batch.Values[V](&b.Values))
			return
		}
		for i, message := range batch.Values[M](&b.Values) {
			c.At = i
			if slot := slots[i]; apply(&values[slot], message, s.entries[slot].known) {
				s.change(slot)
			} else if !s.entries[slot].known {
				s.admitUnlessZero(slot)
			}
		}
	})
}

// A solution is one replica's keys and values in a delta loop. A round touches only those that get messages.
type solution struct {
	c       *flow.Context
	table   *state.Table
	entries []entry // by slot
	changed []int32 // slots, in this round
}

type entry struct{ known, changed bool }

func (s *solution) operator(push func(b *batch.Batch, slots []int32)) flow.Operator {
	loop, account, loaded := s.c.Loop(), s.c.NewAccount(), false
	return flow.Operator{
		Keeps: func(input int) bool { return input == initialValues },
		Wants: func(input int) bool { return input == initialValues || loaded },
		Push: func(b *batch.Batch) {
			push(b, s.find(b))
			s.c.At = flow.None
			s.c.Check(account.Require(s.table.Bytes, "any round may need any key's value"))
		},
		InputEnd: func(int) { loaded = true },
		End:      s.emitChanges,
		Leave: func() {
			loop.ShelveFinal(finalShelf, s.known())
			s.table.Reset()
			s.entries, loaded = s.entries[:0], false
		},
	}
}

var errRepeatedKey = errors.New("the key has more than one value to start from; Fold or Reduce them first")

// find returns the slot of each of the pushed batch's keys.
func (s *solution) find(b *batch.Batch) []int32 {
	slots, initial := s.table.Insert(&b.Keys), s.c.Input() == initialValues
	for i, slot := range slots {
		if int(slot) == len(s.entries) {
			s.entries = append(s.entries, entry{known: initial})
		} else if initial {
			s.c.At = i
			s.c.Fail(errRepeatedKey)
		}
	}
	return slots
}

func (s *solution) change(slot int32) {
	if !s.entries[slot].changed {
		s.entries[slot] = entry{known: true, changed: true}
		s.changed = append(s.changed, slot)
	}
}

// admitUnlessZero keeps a value that the closure has given a new key without calling it a change.
func (s *solution) admitUnlessZero(slot int32) {
	value := unboxed(s.table.Values.Slice(int(slot), int(slot)+1), s.c.Shape().Value)
	s.entries[slot].known = !value.Reflect().Index(0).IsZero()
}

func (s *solution) emitChanges() {
	visitSlots(s.c, s.table, s.changed, func(b *batch.Batch) {
		b.Values.Detach(0) // the next round reads them while it changes the originals
		s.c.Emit(b)
	})
	for _, slot := range s.changed {
		s.entries[slot].changed = false
	}
	s.changed = s.changed[:0]
}

func (s *solution) known() *state.Buffer {
	var slots []int32
	for slot, e := range s.entries {
		if e.known {
			slots = append(slots, int32(slot))
		}
	}
	all := s.c.NewBuffer(s.c.Shape())
	visitSlots(s.c, s.table, slots, all.AddCopy)
	return all
}

// FinalValues waits for a delta loop to end, and emits the values of the ApplyMessages that has the same places.
func FinalValues(c *flow.Context) flow.Operator {
	loop := c.Loop()
	return flow.Operator{Run: func() { loop.AwaitFinal(finalShelf).Drain(c.Emit) }}
}

// LeadDelta is a delta loop's leader.
// The state is the sum of the counts from its first input, and ends the loop if it is 0.
func LeadDelta(c *flow.Context) flow.Operator {
	loop, changes := c.Loop(), 0
	var metrics meter
	return flow.Operator{
		Push: func(b *batch.Batch) {
			if c.Input() > 0 {
				metrics.add(b)
				return
			}
			for _, count := range batch.Values[int](&b.Values) {
				changes += count
			}
		},
		End: func() {
			loop.State().Reflect().Index(0).Set(reflect.ValueOf(changes))
			loop.Decide(changes > 0, metrics.means()...)
			c.Derive(batch.ColumnOf(c.Shape().Value, []int{changes}), nil)
			changes = 0
		},
	}
}
