package operator

import (
	"math/bits"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// SumByKey adds each key's values, which are numbers of any one type.
func SumByKey(c *flow.Context) flow.Operator {
	switch t := c.Shape().Value.Real; {
	case t.Kind() == reflect.Float32:
		return summing[float32](c)
	case t.Kind() == reflect.Float64:
		return summing[float64](c)
	case t.Kind() == reflect.Complex64:
		return summing[complex64](c)
	case t.Kind() == reflect.Complex128:
		return summing[complex128](c)
	case t.Size() == 1: // signed or not, integers add alike
		return summing[uint8](c)
	case t.Size() == 2:
		return summing[uint16](c)
	case t.Size() == 4:
		return summing[uint32](c)
	}
	return summing[uint64](c)
}

type summand interface {
	uint8 | uint16 | uint32 | uint64 | float32 | float64 | complex64 | complex128
}

// Integer keys often number things from zero, such as a graph's nodes. Once there are leastDense of
// them, and they fill one in sparsestDense of the places up to the greatest, each sum moves to the place of its key.
// An element then costs one cache miss, rather than two of which the second must wait for the first.
const leastDense, sparsestDense = 1024, 8

// sums keeps a round's sums either in its table or, if dense is not empty, there.
type sums[N summand] struct {
	*state.Table
	c        *flow.Context
	greatest uint64 // of the table's keys

	// A key has been met if its sum is not zero, or if it has a bit in zeros. So the usual element sets no bit.
	dense []N
	zeros []uint64

	// These hold a batch that moves out of dense.
	keys  []uint64
	moved []N
}

func summing[N summand](c *flow.Context) flow.Operator {
	s := &sums[N]{Table: state.NewTable[N](c.Shape().Key), c: c}
	push := func(b *batch.Batch) { s.addToTable(&b.Keys, batch.Underlying[N](&b.Values)) }
	if key := reflect.Zero(c.Shape().Key.Real); (key.CanInt() || key.CanUint()) && key.Type().Size() == 8 {
		push = s.pushIntegers
	}
	return flow.Operator{Push: push, End: s.emit}
}

func (s *sums[N]) addToTable(keys *batch.Column, values []N) {
	slots := s.Insert(keys)
	sums := state.ValuesOf[N](s.Table)
	for i, value := range values {
		sums[slots[i]] += value
	}
}

func (s *sums[N]) pushIntegers(b *batch.Batch) {
	added := s.addDensely(batch.Underlying[uint64](&b.Keys), batch.Underlying[N](&b.Values))
	if added == b.Len() {
		return
	}
	s.leaveDense()
	rest := b.Slice(added, b.Len())
	s.addToTable(&rest.Keys, batch.Underlying[N](&rest.Values))
	for _, key := range batch.Underlying[uint64](&rest.Keys) {
		s.greatest = max(s.greatest, key) // a negative key counts as a huge one
	}
	if s.Len() >= leastDense && s.greatest < uint64(sparsestDense*s.Len()) {
		places, held := 1<<bits.Len64(s.greatest), s.Keys()
		s.dense, s.zeros = batch.Zeros[N](places), make([]uint64, places/64)
		s.addDensely(batch.Underlying[uint64](&held), state.ValuesOf[N](s.Table))
		s.Reset()
	}
}

// addDensely stops at the first key that has no place, and returns the number that it has added.
func (s *sums[N]) addDensely(keys []uint64, values []N) int {
	dense, values := s.dense, values[:len(keys)]
	for i, key := range keys {
		if key >= uint64(len(dense)) {
			return i
		}
		sum := dense[key] + values[i]
		if dense[key] = sum; sum == 0 {
			s.zeros[key/64] |= 1 << (key % 64)
		}
	}
	return len(keys)
}

// drain empties dense, and passes on its keys and sums a batch at a time.
func (s *sums[N]) drain(take func(keys batch.Column, values []N)) (count int) {
	if len(s.dense) == 0 {
		return 0
	}
	size := max(64, s.c.BatchSize())
	s.keys, s.moved = batch.Resize(s.keys, size), batch.Resize(s.moved, size)
	n := 0
	for word := range s.zeros {
		if n = s.moveOut(word, n); n+64 > size || word == len(s.zeros)-1 {
			take(batch.FromUnderlying(s.c.Shape().Key, s.keys[:n]), s.moved[:n])
			count, n = count+n, 0
		}
	}
	return count
}

// moveOut empties the 64 places of one word of zeros into keys and moved, which hold n. It returns their new number.
func (s *sums[N]) moveOut(word, n int) int {
	places, met, keys, moved := (*[64]N)(s.dense[64*word:]), s.zeros[word], s.keys, s.moved
	for i := range places {
		var bit uint64
		if places[i] != 0 {
			bit = 1
		}
		keys[n], moved[n] = uint64(64*word+i), places[i]
		n += int(bit | met>>i&1)
	}
	clear(places[:])
	s.zeros[word] = 0
	return n
}

func (s *sums[N]) leaveDense() {
	s.drain(func(keys batch.Column, values []N) { s.addToTable(&keys, values) })
	s.dense, s.zeros = nil, nil // the key that did not fit is greater than all of these
}

// emit leaves dense for the next round, unless this one has hardly used it.
func (s *sums[N]) emit() {
	emit := func(keys batch.Column, values []N) {
		s.c.EmitAll(batch.Batch{Keys: keys, Values: batch.FromUnderlying(s.c.Shape().Value, values)})
	}
	emit(s.Keys(), state.ValuesOf[N](s.Table))
	if count := s.drain(emit); 4*sparsestDense*count < len(s.dense) {
		s.dense, s.zeros = nil, nil
	}
	s.Reset()
	s.greatest = 0
}
