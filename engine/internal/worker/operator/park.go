package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A parking holds keys' states that cannot go to disk, such as open windows, while their further input does.
// So they stop growing. The keys wait in partitions, each with the number of its state.
type parking struct {
	// take returns the states by slot. give gets those of the keys that were last added to the index.
	take func() batch.Column
	give func(states batch.Column)

	account *state.Account
	states  batch.Column
	waiting int // of states
	bytes   int64
}

var numberType = batch.TypeOf(reflect.TypeFor[int32]())

// allowParking lets an operator that emits as it goes put off the keys that it has, if their states keep growing.
func (s *spiller) allowParking(take func() batch.Column, give func(batch.Column)) {
	s.parked, s.restore = &parking{take: take, give: give}, s.unpark
}

// park takes the size of all states.
func (s *spiller) park(bytes int64) {
	p := s.parked
	states, keys := p.take(), s.index.Keys()
	if p.account == nil {
		p.account = s.c.NewAccount()
	}
	if p.waiting == 0 {
		p.states = batch.NewColumn(states.Type())
	}
	numbers := make([]int32, states.Len())
	for i := range numbers {
		numbers[i] = int32(p.states.Len() + i)
	}
	p.states.Append(states)
	p.waiting, p.bytes = p.waiting+len(numbers), p.bytes+bytes
	s.saved = s.account.NewPartitions(&batch.Shape{Key: s.c.InputShape(0).Key, Value: numberType}, s.level)
	inBatches(s.c, batch.Batch{Keys: keys, Values: batch.FromUnderlying(numberType, numbers)}, s.saved.Add)
	s.release()
	p.account.Hold(p.bytes)
}

func (s *spiller) unpark(b *batch.Batch) {
	p, numbers := s.parked, batch.Underlying[int32](&b.Values)
	states, all := batch.NewColumn(p.states.Type()), p.states.Reflect()
	states.Gather(&p.states, numbers)
	for _, number := range numbers {
		all.Index(int(number)).SetZero()
	}
	p.bytes -= p.bytes * int64(len(numbers)) / int64(p.waiting)
	p.waiting -= len(numbers)
	p.account.Hold(p.bytes)
	s.index.Insert(&b.Keys)
	p.give(states)
}
