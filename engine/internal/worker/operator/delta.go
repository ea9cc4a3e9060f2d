package operator

import (
	"errors"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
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
	var values, picked []V // values goes by slot
	s := newSolution(c, func(slots []int32) batch.Column {
		picked = picked[:0]
		for _, slot := range slots {
			picked = append(picked, values[slot])
		}
		return batch.ColumnOf(c.Shape().Value, picked)
	})
	op := s.operator(func() { values = nil })
	op.Push = func(b *batch.Batch) {
		slots := s.find(b)
		if c.Input() == initialValues {
			values = append(values, batch.Values[V](&b.Values)...)
			return
		}
		values = append(values, make([]V, len(s.entries)-len(values))...)
		for i, message := range batch.Values[M](&b.Values) {
			c.At = i
			if slot := slots[i]; apply(&values[slot], message, s.entries[slot].known) {
				s.change(slot)
			} else if !s.entries[slot].known {
				s.admitUnlessZero(slots[i : i+1])
			}
		}
	}
	return op
}

// A solution is one replica's keys in a delta loop. A round touches only those that get messages.
type solution struct {
	c        *flow.Context
	index    *batch.Index
	entries  []entry // by slot
	changed  []int32 // slots, in this round
	valuesAt func(slots []int32) batch.Column
	loaded   bool
}

type entry struct{ known, changed bool }

func newSolution(c *flow.Context, valuesAt func(slots []int32) batch.Column) *solution {
	return &solution{c: c, index: batch.NewIndex(c.Shape().Key), valuesAt: valuesAt}
}

func (s *solution) operator(forgetValues func()) flow.Operator {
	loop := s.c.Loop()
	return flow.Operator{
		Keeps:    func(input int) bool { return input == initialValues },
		Wants:    func(input int) bool { return input == initialValues || s.loaded },
		InputEnd: func(int) { s.loaded = true },
		End:      s.emitChanges,
		Leave: func() {
			loop.ShelveFinal(finalShelf, s.known())
			s.index.Reset()
			s.entries, s.loaded = s.entries[:0], false
			forgetValues()
		},
	}
}

var errRepeatedKey = errors.New("the key has more than one value to start from; Fold or Reduce them first")

// find returns the slot of each of the pushed batch's keys.
func (s *solution) find(b *batch.Batch) []int32 {
	slots, initial := s.index.Insert(&b.Keys), s.c.Input() == initialValues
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
func (s *solution) admitUnlessZero(slot []int32) {
	value := s.valuesAt(slot)
	s.entries[slot[0]].known = !value.Reflect().Index(0).IsZero()
}

// visit lends out the keys and values in some slots, a batch at a time.
func (s *solution) visit(slots []int32, visit func(*batch.Batch)) {
	keys, out := s.index.Keys(), s.c.Shape().New()
	for ; len(slots) > 0; slots = slots[out.Len():] {
		part := slots[:min(len(slots), s.c.BatchSize())]
		out.Reset()
		out.Keys.Gather(&keys, part)
		out.Values.Append(s.valuesAt(part))
		visit(out)
	}
	s.c.Shape().Recycle(out)
}

func (s *solution) emitChanges() {
	s.visit(s.changed, func(b *batch.Batch) {
		b.Values.Detach(0) // the next round reads them while it changes the originals
		s.c.Emit(b)
	})
	for _, slot := range s.changed {
		s.entries[slot].changed = false
	}
	s.changed = s.changed[:0]
}

func (s *solution) known() *batch.Buffer {
	var slots []int32
	for slot, e := range s.entries {
		if e.known {
			slots = append(slots, int32(slot))
		}
	}
	all := s.c.NewBuffer(s.c.Shape())
	s.visit(slots, all.AddCopy)
	return all
}

// FinalValues waits for a delta loop to end, and emits the values of the ApplyMessages that has the same places.
func FinalValues(c *flow.Context) flow.Operator {
	loop := c.Loop()
	return flow.Operator{Run: func() { loop.AwaitFinal(finalShelf).Drain(c.Emit) }}
}

// LeadDelta is a delta loop's leader. The state is the sum of the counts from its first input, and ends the loop if it is 0.
func LeadDelta(c *flow.Context) flow.Operator {
	loop, changes := c.Loop(), 0
	return flow.Operator{
		Push: func(b *batch.Batch) {
			for _, count := range batch.Values[int](&b.Values) {
				changes += count
			}
		},
		End: func() {
			loop.State().Reflect().Index(0).Set(reflect.ValueOf(changes))
			loop.Decide(changes > 0)
			c.Derive(batch.ColumnOf(c.Shape().Value, []int{changes}), nil)
			changes = 0
		},
	}
}
