package batch

import (
	"math/bits"
	"reflect"
	"strings"
)

// An Index numbers distinct keys 0, 1, 2... in the order in which it meets
// them, so that operators can keep what belongs to a key in plain slices.
//
// It is an open-addressing table with linear probing. A large table's time goes to
// cache misses, so it takes a batch in passes that have no branch to mispredict, and the
// processor overlaps the misses. Keys that are small integers simply index the cells.
type Index struct {
	keys Column
	// known has each key's digest at its slot plus one, which is what cells hold; 0 is an empty cell.
	known []digest
	cells []int32

	kind  keyKind
	equal equality
	// direct says that a key's cell is the one at its own value; greatest is the greatest key.
	direct   bool
	greatest uint64

	// These hold a batch while it is looked up.
	digests        []digest
	hashes         []uint64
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
	// Direct cells may be sparser, since they spare all other work.
	directCellsPerKey, directCellsAnyway = 8, 1 << 18
)

// Missing is Find's slot for a key that the index does not hold.
const Missing = -1

// NewIndex returns an empty index for keys of one type.
func NewIndex(t *Type) *Index {
	x := &Index{keys: NewColumn(t), known: make([]digest, 1), cells: make([]int32, leastCells), equal: equalityOf(t.Real)}
	switch isBytes := t.flat && x.equal.isBytes(t.size); {
	case t.Real.Kind() == reflect.String:
		x.kind = stringKeys
	case isBytes && t.size <= 8:
		x.kind = wordKeys
	case isBytes && t.size <= digestSize:
		x.kind = byteKeys
	}
	return x
}

// Len returns the number of keys.
func (x *Index) Len() int { return x.keys.len }

// Keys returns the keys by slot.
func (x *Index) Keys() Column { return x.keys.Slice(0, x.keys.len) }

// Reset forgets the keys, in a time that depends on their number and not on that of earlier ones.
func (x *Index) Reset() {
	const mostCleared = 8192
	switch {
	case x.direct:
		for _, d := range x.known[1:] {
			x.cells[d.low] = 0
		}
	case len(x.cells) > max(mostCleared, 64*x.Len()):
		x.cells = make([]int32, leastCells)
	case x.Len() > 0:
		clear(x.cells)
	}
	x.keys.len, x.known, x.greatest = 0, x.known[:1], 0
}

// Insert returns the slot of each key, valid until the next call. A new key
// gets the slot that Len would have returned just before.
func (x *Index) Insert(keys *Column) []int32 {
	exact := x.digest(keys)
	x.reserve()
	x.added = x.added[:0]
	x.lookUp(keys, exact, true)
	start := x.keys.len
	x.keys.Gather(keys, x.added)
	if x.kind == stringKeys {
		// A key is often a small part of a large text, which it should not keep alive.
		own := Underlying[string](&x.keys)[start:]
		for i := range own {
			own[i] = strings.Clone(own[i])
		}
	}
	return x.slots
}

// Find returns the slot of each key, or Missing, valid until the next call.
func (x *Index) Find(keys *Column) []int32 {
	x.lookUp(keys, x.digest(keys), false)
	return x.slots
}

// digest reports whether equal digests mean equal keys, for all of the batch.
func (x *Index) digest(keys *Column) (exact bool) {
	x.digests = Resize(x.digests, keys.len)
	switch x.kind {
	case stringKeys:
		return !digestStrings(Underlying[string](keys), x.digests)
	case hashedKeys:
		x.hashes = keys.Hashes(x.hashes)
		for i, hash := range x.hashes {
			x.digests[i] = digest{hash, hashed}
		}
		return false
	}
	digestBytes(keys, x.digests)
	return true
}

// reserve makes room for the batch, should all its keys be new.
func (x *Index) reserve() {
	count := x.Len() + len(x.digests)
	if x.kind == wordKeys {
		greatest := x.greatest
		for _, d := range x.digests {
			greatest = max(greatest, d.low)
		}
		x.greatest = greatest
	}
	if x.direct && x.greatest < uint64(len(x.cells)) || !x.direct && cellsPerKey*count <= len(x.cells) {
		return
	}
	x.direct = x.kind == wordKeys && x.greatest < uint64(max(directCellsAnyway, directCellsPerKey*count))
	if x.direct {
		x.cells = make([]int32, 1<<bits.Len64(x.greatest))
	} else {
		x.cells = make([]int32, 1<<bits.Len(uint(cellsPerKey*count)))
	}
	mask := uint64(len(x.cells) - 1)
	for i, d := range x.known[1:] {
		at := d.low
		if !x.direct {
			for at = d.place() & mask; x.cells[at] != 0; {
				at = (at + 1) & mask
			}
		}
		x.cells[at] = int32(i + 1)
	}
}

func (x *Index) lookUp(keys *Column, exact, insert bool) {
	x.slots, x.pending = Resize(x.slots, keys.len), Resize(x.pending, keys.len)
	if x.direct {
		x.tryDirect()
	} else {
		x.tryFirstCells()
	}
	if !exact {
		x.verify(keys)
	}
	for _, i := range x.pending {
		if insert || !x.direct {
			x.slots[i] = x.probe(keys, i, exact, insert)
		}
	}
}

// tryDirect sets the slots that are known, and lists the other keys as pending.
func (x *Index) tryDirect() {
	cells, slots, pending, n := x.cells, x.slots[:len(x.digests)], x.pending, 0
	for i, d := range x.digests {
		slot := int32(Missing)
		if d.low < uint64(len(cells)) {
			slot = cells[d.low] - 1
		}
		slots[i], pending[n] = slot, int32(i)
		n += int(uint32(slot) >> 31)
	}
	x.pending = pending[:n]
}

// tryFirstCells is like tryDirect, for the keys whose digest is in the first cell that is tried.
func (x *Index) tryFirstCells() {
	cells, known, slots, pending, n := x.cells, x.known, x.slots[:len(x.digests)], x.pending, 0
	mask := uint64(len(cells) - 1)
	for i, d := range x.digests {
		slots[i] = cells[d.place()&mask] - 1
	}
	for i, d := range x.digests {
		there := known[slots[i]+1]
		differs := (there.low ^ d.low) | (there.high ^ d.high) | uint64(uint32(slots[i])>>31)
		pending[n] = int32(i)
		n += int((differs | -differs) >> 63)
	}
	x.pending = pending[:n]
}

// verify adds to the pending keys those that only have the hash of the key in their slot.
func (x *Index) verify(keys *Column) {
	for _, i := range x.pending {
		x.slots[i] = Missing
	}
	x.pending = x.pending[:0]
	for i, slot := range x.slots {
		if slot == Missing || x.digests[i].high == hashed && !x.equal.holds(x.keys.Pointer(int(slot)), keys.Pointer(i)) {
			x.pending = append(x.pending, int32(i))
		}
	}
}

// probe returns the slot of the batch's key i.
func (x *Index) probe(keys *Column, i int32, exact, insert bool) int32 {
	d, mask := x.digests[i], uint64(len(x.cells)-1)
	if insert && x.kind == hashedKeys && !x.equal.holds(keys.Pointer(int(i)), keys.Pointer(int(i))) {
		d.low = uint64(len(x.known)) // each NaN is a new key, and they must not pile up in one place
	}
	at := d.low
	if !x.direct {
		at = d.place() & mask
	}
	for ; x.cells[at] != 0; at = (at + 1) & mask {
		if slot := x.cells[at] - 1; x.known[slot+1] == d && (exact || x.holds(slot, keys, i)) {
			return slot
		}
	}
	if !insert {
		return Missing
	}
	x.cells[at] = int32(len(x.known))
	x.known, x.added = append(x.known, d), append(x.added, i)
	return x.cells[at] - 1
}

// holds compares a batch's key with that of a slot, which may have come from the same batch.
func (x *Index) holds(slot int32, keys *Column, i int32) bool {
	if earlier := int(slot) - x.keys.len; earlier >= 0 {
		return x.equal.holds(keys.Pointer(int(x.added[earlier])), keys.Pointer(int(i)))
	}
	return x.equal.holds(x.keys.Pointer(int(slot)), keys.Pointer(int(i)))
}
