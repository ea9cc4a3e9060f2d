package operator

import (
	"math/bits"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// SumByKey adds each key's values: numbers of any one type, or pointers to them that may be nil.
// Its parameter says whether it emits totals. Otherwise it emits their WideType, for another to add up.
func SumByKey(c *flow.Context) flow.Operator {
	switch t := batch.TypeOf(WideType(c.InputShape(0).Value.Real)); t.Real.Kind() {
	case reflect.Float64:
		return summing[float64](c, t)
	case reflect.Complex128:
		return summingComplex(c)
	default:
		return summing[int64](c, t)
	}
}

func summingComplex(c *flow.Context) flow.Operator {
	t := state.NewTable[complex128](c.Shape().Key)
	s := aggregate(c, t, func(b *batch.Batch, slots []int32) {
		for i, slot := range slots {
			state.ValuesOf[complex128](t)[slot] += complexAt(&b.Values, i)
		}
	})
	s.end = func() {
		c.EmitAll(batch.Batch{Keys: t.Keys(), Values: narrow(c, t.Keys(), t.Values)})
		t.Reset()
	}
	s.savedShape = &batch.Shape{Key: c.Shape().Key, Value: t.Values.Type()}
	s.evict = func(visit func(*batch.Batch)) { inBatches(c, batch.Batch{Keys: t.Keys(), Values: t.Values}, visit) }
	return s.operator(c)
}

// Integer keys often number things from zero, such as a graph's nodes. Once there are leastDense of
// them, and they fill one in sparsestDense of the places up to the greatest, each sum moves to the place of its key.
// An element then costs one cache miss, rather than two of which the second must wait for the first.
const leastDense, sparsestDense = 1024, 8

// Keys below mostlyDense are given the time to become dense, even if few have come twice so far.
const mostlyDense = 1 << 25

// sums keeps a round's sums either in its table or, if dense is not empty, there.
type sums[N wide] struct {
	*state.Table
	c        *flow.Context
	wideType *batch.Type
	greatest uint64 // of the table's keys

	// A key has been met if its sum is not zero, or if it has a bit in zeros. So the usual element sets no bit.
	dense []N
	zeros []uint64

	// A term that would make its sum overflow is set aside, since later ones may bring the total back.
	checked bool
	aside   []int32      // places in the batch
	excess  *state.Table // of int128, if the operator emits totals

	widened []N
	// These hold a batch that moves out of dense.
	keys  []uint64
	moved []N
}

func summing[N wide](c *flow.Context, wideType *batch.Type) flow.Operator {
	s := &sums[N]{Table: state.NewTable[N](c.Shape().Key), c: c, wideType: wideType}
	s.checked = wideType.Real.Kind() == reflect.Int64
	if flow.Params[bool](c) {
		s.excess = state.NewTable[int128](c.Shape().Key)
	}
	add := s.addToTable
	if key := reflect.Zero(c.Shape().Key.Real); (key.CanInt() || key.CanUint()) && key.Type().Size() == 8 {
		add = s.addByIntegers
	}
	push := func(b *batch.Batch) { add(&b.Keys, widen(&b.Values, &s.widened)) }
	spilling := &spiller{
		index: s.Index, bytes: s.bytes, push: push, end: s.end, free: s.free, partial: c.Leeway().Partial,
		evict: s.evict, restore: push, savedShape: &batch.Shape{Key: c.Shape().Key, Value: wideType},
		pass:  func(b *batch.Batch) { c.Derive(batch.FromUnderlying(wideType, widen(&b.Values, &s.widened)), nil) },
		dense: func() bool { return len(s.dense) > 0 || s.greatest > 0 && s.greatest < mostlyDense },
	}
	op := spilling.operator(c)
	op.End = func() {
		spilling.finish()
		if s.excess != nil {
			s.excess.Reset()
		}
	}
	return op
}

func (s *sums[N]) bytes() int64 { return s.Bytes() + 8*int64(len(s.dense)+len(s.zeros)) }

func (s *sums[N]) free() {
	s.Free()
	s.dense, s.zeros, s.greatest = nil, nil, 0
}

func (s *sums[N]) evict(visit func(*batch.Batch)) {
	lend := func(keys batch.Column, values []N) {
		inBatches(s.c, batch.Batch{Keys: keys, Values: batch.FromUnderlying(s.wideType, values)}, visit)
	}
	lend(s.Keys(), state.ValuesOf[N](s.Table))
	s.drain(lend)
}

func (s *sums[N]) addToTable(keys *batch.Column, values []N) {
	slots := s.Insert(keys)
	sums := state.ValuesOf[N](s.Table)
	for i, slot := range slots[:len(values)] {
		if sum := sums[slot] + values[i]; overflows(sums[slot], values[i], sum) && s.checked {
			s.aside = append(s.aside, int32(i))
		} else {
			sums[slot] = sum
		}
	}
	s.settleAside(keys, values)
}

// settleAside keeps the terms that were set aside for the totals, or passes them on to the operator that makes those.
func (s *sums[N]) settleAside(keys *batch.Column, values []N) {
	if len(s.aside) == 0 {
		return
	}
	terms := batch.Batch{Keys: batch.NewColumn(keys.Type()), Values: batch.NewColumn(s.wideType)}
	terms.Gather(&batch.Batch{Keys: *keys, Values: batch.FromUnderlying(s.wideType, values)}, s.aside)
	s.aside = s.aside[:0]
	if s.excess == nil {
		s.c.Emit(&terms)
		return
	}
	for i, slot := range s.excess.Insert(&terms.Keys) {
		state.ValuesOf[int128](s.excess)[slot].add(batch.Underlying[int64](&terms.Values)[i])
	}
}

func (s *sums[N]) addByIntegers(keys *batch.Column, values []N) {
	added := s.addDensely(keys, values)
	if added == len(values) {
		return
	}
	s.leaveDense()
	rest := keys.Slice(added, len(values))
	s.addToTable(&rest, values[added:])
	for _, key := range batch.Underlying[uint64](&rest) {
		s.greatest = max(s.greatest, key) // a negative key counts as a huge one
	}
	if s.Len() >= leastDense && s.greatest < uint64(sparsestDense*s.Len()) {
		places, held := 1<<bits.Len64(s.greatest), s.Keys()
		s.dense, s.zeros = batch.Zeros[N](places), make([]uint64, places/64)
		s.addDensely(&held, state.ValuesOf[N](s.Table))
		s.Reset()
	}
}

// addDensely stops at the first key that has no place, and returns the number that it has dealt with.
func (s *sums[N]) addDensely(keys *batch.Column, values []N) (done int) {
	places := batch.Underlying[uint64](keys)
	for {
		done += s.addWhileEasy(places[done:], values[done:])
		if done == len(places) || places[done] >= uint64(len(s.dense)) {
			break
		}
		s.aside = append(s.aside, int32(done))
		done++
	}
	s.settleAside(keys, values)
	return done
}

// addWhileEasy also stops at a term that would overflow. With no call in it, its loop keeps all in registers.
func (s *sums[N]) addWhileEasy(keys []uint64, values []N) int {
	dense, values := s.dense, values[:len(keys)]
	for i, key := range keys {
		if key >= uint64(len(dense)) {
			return i
		}
		sum := dense[key] + values[i]
		if overflows(dense[key], values[i], sum) && s.checked {
			return i
		}
		dense[key] = sum
		if sum == 0 {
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
		n = s.moveOut(word, n)
		if n+64 > size || word == len(s.zeros)-1 {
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

// emit changes the values, if it has terms set aside for them.
func (s *sums[N]) emit(keys batch.Column, values []N) {
	if s.excess != nil && s.excess.Len() > 0 {
		for i, slot := range s.excess.Find(&keys) {
			if slot == state.Missing {
				continue
			}
			exact := state.ValuesOf[int128](s.excess)[slot]
			exact.add(int64(values[i]))
			total, fits := exact.int64()
			if !fits {
				failSum(s.c, keys.Slice(i, i+1))
			}
			values[i] = N(total)
		}
	}
	s.c.EmitAll(batch.Batch{Keys: keys, Values: narrow(s.c, keys, batch.FromUnderlying(s.wideType, values))})
}

// end leaves dense for the next round, unless this one has hardly used it.
func (s *sums[N]) end() {
	s.emit(s.Keys(), state.ValuesOf[N](s.Table))
	if count := s.drain(s.emit); 4*sparsestDense*count < len(s.dense) {
		s.dense, s.zeros = nil, nil
	}
	s.Reset()
	s.greatest = 0
}
