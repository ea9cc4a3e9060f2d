package state

import (
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// An Index numbers distinct keys 0, 1, 2... in the order in which it meets
// them, so that operators can keep what belongs to a key in plain slices.
//
// It is an open-addressing table with linear probing. A large table's time goes to
// cache misses, so it takes a batch in passes that have no branch to mispredict, and the
// processor overlaps the misses. Keys that are small integers simply index the cells.
type Index struct {
	keys batch.Column
	// A cell holds a slot plus one, or 0. Unless the cells are direct, known has each key's digest at that number, and
	// the bits that no slot needs hold those of the key's place that no cell's index needs.
	// So probing seldom leaves the cells.
	cells []int32
	known []digest

	kind  keyKind
	equal func(a, b unsafe.Pointer) bool
	// direct says that a key's cell is the one at its own value; greatest is the greatest key.
	direct   bool
	greatest uint64

	// These hold a batch while it is looked up.
	digests        []digest
	words          []uint64
	slots, pending []int32
	added          []int32
}

type keyKind uint8

const (
	hashedKeys keyKind = iota
	stringKeys
	byteKeys // their digests are the keys
	wordKeys // and have no high word
)

const (
	leastCells = 16
	// cellsPerKey keeps most keys in the first cell that is tried.
	cellsPerKey = 3
)

// ManyKeys is the number from which the time for what is kept by key goes to cache misses.
const ManyKeys = 4096

// Missing is Find's slot for a key that the index does not hold.
const Missing = -1

// NewIndex returns an empty index for keys of one type.
func NewIndex(t *batch.Type) *Index {
	x := &Index{keys: batch.NewColumn(t), known: make([]digest, 1), cells: make([]int32, leastCells)}
	equal, bytewise := codec.TypeOf(t.Real).Equality()
	x.equal = equal
	switch {
	case t.Real.Kind() == reflect.String:
		x.kind = stringKeys
	case bytewise && t.Size() <= 8:
		x.kind = wordKeys
	case bytewise && t.Size() <= digestSize:
		x.kind = byteKeys
	}
	return x
}

// Len returns the number of keys.
func (x *Index) Len() int { return x.keys.Len() }

// Direct reports whether the keys are small integers, which are quick to find however many there are.
func (x *Index) Direct() bool { return x.direct }

// Keys returns the keys by slot.
func (x *Index) Keys() batch.Column { return x.keys.Slice(0, x.keys.Len()) }

// Bytes estimates the memory that the index takes.
func (x *Index) Bytes() int64 {
	return columnBytes(&x.keys) + int64(4*cap(x.cells)+digestSize*cap(x.known))
}

// Reset forgets the keys, in a time that depends on their number and not on that of earlier ones.
func (x *Index) Reset() {
	const mostCleared = 8192
	switch {
	case x.direct:
		for _, word := range x.wordsOf(&x.keys) {
			x.cells[word] = 0
		}
	case len(x.cells) > max(mostCleared, 64*x.Len()):
		x.cells = make([]int32, leastCells)
	case x.Len() > 0:
		clear(x.cells)
	}
	x.keys.Clear()
	x.known, x.greatest = x.known[:1], 0
}

// Free is Reset, and gives the memory back.
func (x *Index) Free() { *x = *NewIndex(x.keys.Type()) }

// Insert returns the slot of each key, valid until the next call. A new key
// gets the slot that Len would have returned just before.
func (x *Index) Insert(keys *batch.Column) []int32 {
	x.reserve(keys)
	x.added = x.added[:0]
	if x.direct {
		x.insertDirect(x.wordsOf(keys))
	} else {
		x.known = batch.Reserve(x.known, len(x.known)+keys.Len())
		x.lookUp(keys, true)
	}
	start := x.keys.Len()
	x.keys.Gather(keys, x.added)
	if x.kind == stringKeys {
		x.keys.CopyStrings(start, packedBytes) // each is often a small part of a large text
	}
	return x.slots
}

// Added lists the places in the latest inserted batch at which a key was new, in the order of their slots.
func (x *Index) Added() []int32 { return x.added }

// Find returns the slot of each key, or Missing, valid until the next call.
func (x *Index) Find(keys *batch.Column) []int32 {
	if x.direct {
		x.findDirect(x.wordsOf(keys))
	} else {
		x.lookUp(keys, false)
	}
	return x.slots
}

// digest reports whether equal digests mean equal keys, for all of the batch.
func (x *Index) digest(keys *batch.Column) (exact bool) {
	x.digests = batch.Resize(x.digests, keys.Len())
	switch x.kind {
	case stringKeys:
		return !digestStrings(batch.Underlying[string](keys), x.digests)
	case hashedKeys:
		x.words = keys.Hashes(x.words)
		for i, hash := range x.words {
			x.digests[i] = digest{hash, hashed}
		}
		return false
	}
	digestBytes(keys, x.digests)
	return true
}

// reserve makes room for the batch, should all its keys be new.
func (x *Index) reserve(keys *batch.Column) {
	count := x.Len() + keys.Len()
	if x.kind == wordKeys {
		x.greatest = greatestOf(x.wordsOf(keys), x.greatest)
	}
	switch {
	case x.direct && x.greatest < uint64(len(x.cells)) || !x.direct && cellsPerKey*count <= len(x.cells):
	case x.kind == wordKeys && x.greatest < uint64(max(directCellsAnyway, directCellsPerKey*count)):
		x.makeDirect()
	default:
		x.makeHashed(count)
	}
}

func (x *Index) makeHashed(count int) {
	if x.direct {
		x.direct, x.known = false, make([]digest, 1+x.Len())
		digestBytes(&x.keys, x.known[1:])
	}
	x.cells = batch.Zeros[int32](1 << bits.Len(uint(cellsPerKey*count)))
	cells, mask, filled := x.cells, uint32(len(x.cells)-1), uint32(0)
	var scratch [256]int32
	for digests := range slices.Chunk(x.known[1:], len(scratch)) {
		places := scratch[:len(digests)]
		place(digests, places)
		prefetchCells(cells, places)
		for _, home := range places {
			at := uint32(home) & mask
			for cells[at] != 0 {
				at = (at + 1) & mask
			}
			filled++
			cells[at] = int32(uint32(home)&^mask | filled)
		}
	}
}

func (x *Index) lookUp(keys *batch.Column, insert bool) {
	exact := x.digest(keys)
	x.slots, x.pending = batch.Resize(x.slots, keys.Len()), batch.Resize(x.pending, keys.Len())
	x.tryFirstCells()
	if !exact {
		x.verify(keys)
	}
	for _, i := range x.pending {
		x.slots[i] = x.probe(keys, i, exact, insert)
	}
}

// tryFirstCells sets the slots of the keys whose digest is in one of their first two cells,
// and lists the others as pending.
func (x *Index) tryFirstCells() {
	slots, pending, n := x.slots[:len(x.digests)], x.pending, 0
	large := x.Len() >= ManyKeys
	place(x.digests, slots)
	if large {
		prefetchCells(x.cells, slots)
	}
	fetchCells(x.cells, slots)
	if large {
		prefetchDigests(x.known, slots)
	}
	known := x.known
	for i, d := range x.digests {
		there := known[slots[i]+1]
		differs := (there.low ^ d.low) | (there.high ^ d.high) | uint64(uint32(slots[i])>>31)
		pending[n] = int32(i)
		n += int((differs | -differs) >> 63)
	}
	x.pending = pending[:n]
}

// The shorter a loop, the more of its cache misses overlap. Out of line, these keep all in registers.

//go:noinline
func place(digests []digest, places []int32) {
	for i, d := range digests[:len(places)] {
		places[i] = int32(d.place())
	}
}

//go:noinline
func prefetchCells(cells, places []int32) (sum int32) {
	mask := uint32(len(cells) - 1)
	for _, home := range places {
		sum += cells[uint32(home)&mask]
	}
	return sum
}

// fetchCells turns places into the slots that they probably have.
//
//go:noinline
func fetchCells(cells, places []int32) {
	mask := uint32(len(cells) - 1)
	for i, home := range places {
		rest := uint32(home) &^ mask
		first, second := uint32(cells[uint32(home)&mask])^rest, uint32(cells[uint32(home+1)&mask])^rest
		if second > mask {
			second = 0
		}
		if first > mask {
			first = second
		}
		places[i] = int32(first) - 1
	}
}

//go:noinline
func prefetchDigests(known []digest, slots []int32) (sum uint64) {
	for _, slot := range slots {
		sum += known[slot+1].low
	}
	return sum
}

// verify adds to the pending keys those that only have the hash of the key in their slot.
func (x *Index) verify(keys *batch.Column) {
	for _, i := range x.pending {
		x.slots[i] = Missing
	}
	x.pending = x.pending[:0]
	if x.Len() >= ManyKeys {
		x.keys.PrefetchAt(x.slots)
	}
	for i, slot := range x.slots {
		if slot == Missing || x.digests[i].high == hashed && !x.equal(x.keys.Pointer(int(slot)), keys.Pointer(i)) {
			x.pending = append(x.pending, int32(i))
		}
	}
}

// probe returns the slot of the batch's key i.
func (x *Index) probe(keys *batch.Column, i int32, exact, insert bool) int32 {
	d, mask := x.digests[i], uint32(len(x.cells)-1)
	at, rest := d.place()&mask, d.place()&^mask
	for ; x.cells[at] != 0; at = (at + 1) & mask {
		number := uint32(x.cells[at]) ^ rest
		if number <= mask && x.known[number] == d && (exact || x.holds(int32(number-1), keys, i)) {
			return int32(number - 1)
		}
	}
	if !insert {
		return Missing
	}
	number := len(x.known)
	x.cells[at] = int32(rest | uint32(number))
	x.known, x.added = append(x.known, d), append(x.added, i)
	return int32(number - 1)
}

// holds compares a batch's key with that of a slot, which may have come from the same batch.
func (x *Index) holds(slot int32, keys *batch.Column, i int32) bool {
	if earlier := int(slot) - x.keys.Len(); earlier >= 0 {
		return x.equal(keys.Pointer(int(x.added[earlier])), keys.Pointer(int(i)))
	}
	return x.equal(x.keys.Pointer(int(slot)), keys.Pointer(int(i)))
}
