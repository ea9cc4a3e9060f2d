package state

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// This file holds an Index's form for keys that are small integers: each has the cell at its own value.

// Direct cells may be sparser than hashed ones, since they spare all other work.
const directCellsPerKey, directCellsAnyway = 8, 1 << 18

// wordsOf returns keys of at most 8 bytes as numbers, valid until the next call.
func (x *Index) wordsOf(keys *batch.Column) []uint64 {
	if keys.Type().Size() == 8 {
		return batch.Underlying[uint64](keys)
	}
	x.words = batch.Resize(x.words, keys.Len())
	if keys.Type().Size() == 4 {
		for i, key := range batch.Underlying[uint32](keys) {
			x.words[i] = uint64(key)
		}
		return x.words
	}
	for i := range x.words {
		var padded [8]byte
		copy(padded[:], unsafe.Slice((*byte)(keys.Pointer(i)), keys.Type().Size()))
		x.words[i] = binary.LittleEndian.Uint64(padded[:])
	}
	return x.words
}

func greatestOf(words []uint64, greatest uint64) uint64 {
	for _, word := range words {
		greatest = max(greatest, word)
	}
	return greatest
}

func (x *Index) makeDirect() {
	x.direct, x.known, x.cells = true, x.known[:1], batch.Zeros[int32](1<<bits.Len64(x.greatest))
	for slot, word := range x.wordsOf(&x.keys) {
		x.cells[word] = int32(slot + 1)
	}
}

// findDirect sets the slots that are known, and lists the other keys as pending.
func (x *Index) findDirect(words []uint64) {
	cells, slots, pending, n := x.cells, batch.Resize(x.slots, len(words)), batch.Resize(x.pending, len(words)), 0
	for i, word := range words {
		slot := int32(Missing)
		if word < uint64(len(cells)) {
			slot = cells[word] - 1
		}
		slots[i], pending[n] = slot, int32(i)
		n += int(uint32(slot) >> 31)
	}
	x.slots, x.pending = slots, pending[:n]
}

func (x *Index) insertDirect(words []uint64) {
	x.findDirect(words)
	for _, i := range x.pending {
		cell := &x.cells[words[i]]
		if *cell == 0 {
			x.added = append(x.added, i)
			*cell = int32(x.Len() + len(x.added))
		}
		x.slots[i] = *cell - 1
	}
}

// Ascending lists the slots in the order of their keys if those are many small integers, or else returns nil.
func (x *Index) Ascending() []int32 {
	if !x.direct || x.Len() < ManyKeys || len(x.cells) > 2*directCellsPerKey*x.Len() {
		return nil
	}
	slots, n := make([]int32, x.Len()+1), 0
	for _, cell := range x.cells {
		slots[n] = cell - 1
		n += int(uint32(-cell) >> 31)
	}
	return slots[:n]
}
