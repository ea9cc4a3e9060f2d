package operator

import (
	"math/bits"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/batch"
	"github.com/renoir-go/renoir/engine/internal/flow"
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
	*table[N]
	c        *flow.Context
	greatest uint64 // of the table's keys

	dense []N
	met   []uint64 // a bit for each place of dense
	keys  []uint64 // for moving out of it
}

func summing[N summand](c *flow.Context) flow.Operator {
	s := &sums[N]{table: newTable[N](c), c: c}
	push := func(b *batch.Batch) { s.addToTable(&b.Keys, batch.Underlying[N](&b.Values)) }
	if key := reflect.Zero(c.Shape().Key.Real); (key.CanInt() || key.CanUint()) && key.Type().Size() == 8 {
		push = s.pushIntegers
	}
	return flow.Operator{Push: push, End: s.emit}
}

func (s *sums[N]) addToTable(keys *batch.Column, values []N) {
	slots := s.index.Insert(keys)
	sums := append(s.values, make([]N, s.index.Len()-len(s.values))...)
	for i, value := range values {
		sums[slots[i]] += value
	}
	s.values = sums
}

func (s *sums[N]) pushIntegers(b *batch.Batch) {
	keys, values := batch.Underlying[uint64](&b.Keys), batch.Underlying[N](&b.Values)
	var greatest uint64 // a negative key counts as a huge one
	for _, key := range keys {
		greatest = max(greatest, key)
	}
	if greatest < uint64(len(s.dense)) {
		s.addDensely(keys, values)
		return
	}
	s.leaveDense()
	s.addToTable(&b.Keys, values)
	if s.greatest = max(s.greatest, greatest); s.index.Len() >= leastDense && s.greatest < uint64(sparsestDense*s.index.Len()) {
		places, held := 1<<bits.Len64(s.greatest), s.index.Keys()
		s.dense, s.met = make([]N, places), make([]uint64, places/64)
		s.addDensely(batch.Underlying[uint64](&held), s.values)
		s.reset()
	}
}

func (s *sums[N]) addDensely(keys []uint64, values []N) {
	dense, met, values := s.dense, s.met, values[:len(keys)]
	for i, key := range keys {
		dense[key] += values[i]
		met[key/64] |= 1 << (key % 64)
	}
}

// drain empties dense, and passes on its keys and sums a batch at a time.
func (s *sums[N]) drain(take func(keys batch.Column, values []N)) (count int) {
	size := s.c.BatchSize()
	var values []N
	for word, met := range s.met {
		for s.met[word] = 0; met != 0; met &= met - 1 {
			key := uint64(word*64 + bits.TrailingZeros64(met))
			s.keys, values, s.dense[key] = append(s.keys, key), append(values, s.dense[key]), 0
		}
		if len(values) >= size || len(values) > 0 && word == len(s.met)-1 {
			take(batch.FromUnderlying(s.c.Shape().Key, s.keys), values)
			s.keys, values, count = s.keys[:0], values[:0], count+len(values)
		}
	}
	return count
}

func (s *sums[N]) leaveDense() {
	s.drain(func(keys batch.Column, values []N) { s.addToTable(&keys, values) })
	s.dense, s.met = nil, nil // the key that did not fit is greater than all of these
}

// emit leaves dense for the next round, unless this one has hardly used it.
func (s *sums[N]) emit() {
	emit := func(keys batch.Column, values []N) {
		s.c.EmitAll(batch.Batch{Keys: keys, Values: batch.FromUnderlying(s.c.Shape().Value, values)})
	}
	emit(s.index.Keys(), s.values)
	if count := s.drain(emit); 4*sparsestDense*count < len(s.dense) {
		s.dense, s.met = nil, nil
	}
	s.reset()
	s.greatest = 0
}
