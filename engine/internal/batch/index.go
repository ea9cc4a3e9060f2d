package batch

import (
	"reflect"
	"strings"
	"unsafe"
)

// An Index numbers distinct keys 0, 1, 2... in the order in which it meets
// them, so that operators can keep what belongs to a key in plain slices.
//
// It is an open-addressing table with linear probing. A cell holds the upper
// half of a key's hash and the key's slot plus one. The upper half also gives
// the cell's place, so growing hashes nothing again; and the lower bits are the
// same for all keys that an exchange has sent to one replica.
type Index struct {
	keys   Column
	cells  []uint64
	kind   keyKind
	equal  equality
	hashes []uint64
	slots  []int32
}

type keyKind uint8

const (
	otherKeys keyKind = iota
	wordKeys
	stringKeys
)

const (
	leastCells = 16
	slotMask   = 1<<32 - 1
)

// Missing is Find's slot for a key that the index does not hold.
const Missing = -1

// NewIndex returns an empty index for keys of one type.
func NewIndex(t *Type) *Index {
	x := &Index{keys: NewColumn(t), cells: make([]uint64, leastCells), equal: equalityOf(t.Real)}
	switch {
	case t.Real.Kind() == reflect.String:
		x.kind = stringKeys
	case t.size == 8 && t.Real.Align() == 8 && t.flat && x.equal.isBytes(8):
		x.kind = wordKeys
	}
	return x
}

// Len returns the number of keys.
func (x *Index) Len() int { return x.keys.len }

// Keys returns the keys by slot.
func (x *Index) Keys() Column { return x.keys.Slice(0, x.keys.len) }

// Reset forgets the keys, and keeps the memory unless it was mostly unused.
func (x *Index) Reset() {
	if len(x.cells) > leastCells && len(x.cells) > 64*x.keys.len {
		x.cells = make([]uint64, leastCells)
	} else if x.keys.len > 0 {
		clear(x.cells)
	}
	x.keys.len = 0
}

// Insert returns the slot of each key, valid until the next call. A new key
// gets the slot that Len would have returned just before.
func (x *Index) Insert(keys *Column) []int32 {
	for 2*(x.keys.len+keys.len) > len(x.cells) {
		x.grow()
	}
	return x.probe(keys, true)
}

// Find returns the slot of each key, or Missing, valid until the next call.
func (x *Index) Find(keys *Column) []int32 { return x.probe(keys, false) }

func (x *Index) probe(keys *Column, insert bool) []int32 {
	x.hashes, x.slots = keys.Hashes(x.hashes), Resize(x.slots, keys.len)
	switch x.kind {
	case wordKeys:
		probeAs(x, Underlying[uint64](keys), insert, func(k uint64) uint64 { return k })
	case stringKeys:
		// A key is often a small part of a large text, which it should not keep alive.
		probeAs(x, Underlying[string](keys), insert, strings.Clone)
	default:
		x.probeOthers(keys, insert)
	}
	return x.slots
}

func probeAs[K uint64 | string](x *Index, keys []K, insert bool, keep func(K) K) {
	cells, mask, known := x.cells, uint64(len(x.cells)-1), Underlying[K](&x.keys)
	slots, hashes := x.slots[:len(keys)], x.hashes[:len(keys)]
	for i, key := range keys {
		tag := hashes[i] >> 32
		for at := tag & mask; ; at = (at + 1) & mask {
			cell := cells[at]
			if cell>>32 == tag && cell != 0 && known[cell&slotMask-1] == key {
				slots[i] = int32(cell&slotMask - 1)
				break
			}
			if cell != 0 {
				continue
			}
			slots[i] = Missing
			if insert {
				slots[i] = int32(len(known))
				*(*K)(x.keys.extend(1)) = keep(key)
				known = Underlying[K](&x.keys)
				cells[at] = tag<<32 | uint64(len(known))
			}
			break
		}
	}
}

func (x *Index) probeOthers(keys *Column, insert bool) {
	mask, pick := uint64(len(x.cells)-1), make([]int32, 1)
	for i, hash := range x.hashes {
		tag := hash >> 32
		at := tag & mask
		for ; x.cells[at] != 0; at = (at + 1) & mask {
			if cell := x.cells[at]; cell>>32 == tag && x.equal.holds(x.keys.Pointer(int(cell&slotMask-1)), keys.Pointer(i)) {
				break
			}
		}
		if x.cells[at] == 0 && insert {
			pick[0] = int32(i)
			x.keys.Gather(keys, pick)
			x.cells[at] = tag<<32 | uint64(x.keys.len)
		}
		x.slots[i] = int32(x.cells[at]&slotMask) - 1
	}
}

func (x *Index) grow() {
	old := x.cells
	x.cells = make([]uint64, 2*len(old))
	mask := uint64(len(x.cells) - 1)
	for _, cell := range old {
		if cell != 0 {
			at := cell >> 32 & mask
			for x.cells[at] != 0 {
				at = (at + 1) & mask
			}
			x.cells[at] = cell
		}
	}
}

// An equality lists the parts of a key that == looks at.
type equality []keyPart

type keyPart struct {
	offset, size uintptr
	typ          reflect.Type // nil if equal values have equal bytes
}

func equalityOf(t reflect.Type) equality { return equality(nil).add(t, 0) }

func (e equality) add(t reflect.Type, offset uintptr) equality {
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); field.Name != "_" {
				e = e.add(field.Type, offset+field.Offset)
			}
		}
		return e
	case reflect.Array:
		for i := range t.Len() {
			e = e.add(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
		return e
	case reflect.String, reflect.Interface, reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return append(e, keyPart{offset, t.Size(), t})
	}
	if n := len(e); n > 0 && e[n-1].typ == nil && e[n-1].offset+e[n-1].size == offset {
		e[n-1].size += t.Size()
		return e
	}
	return append(e, keyPart{offset, t.Size(), nil})
}

func (e equality) isBytes(size uintptr) bool {
	return len(e) == 1 && e[0].typ == nil && e[0].size == size
}

func (e equality) holds(a, b unsafe.Pointer) bool {
	for _, part := range e {
		p, q := unsafe.Add(a, part.offset), unsafe.Add(b, part.offset)
		var same bool
		switch {
		case part.typ == nil:
			same = unsafe.String((*byte)(p), part.size) == unsafe.String((*byte)(q), part.size)
		case part.typ.Kind() == reflect.String:
			same = *(*string)(p) == *(*string)(q)
		case part.typ.Kind() == reflect.Float64:
			same = *(*float64)(p) == *(*float64)(q)
		default:
			same = reflect.NewAt(part.typ, p).Elem().Equal(reflect.NewAt(part.typ, q).Elem())
		}
		if !same {
			return false
		}
	}
	return true
}
