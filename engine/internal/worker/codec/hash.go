package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"time"
	"unsafe"
)

// The hash has no seed, because it must be equal on every host. Each step
// multiplies into 128 bits and folds the halves together.
const (
	hashOffset = 0x9e3779b97f4a7c15
	hashFactor = 0xd6e8feb86659fd93
	hashSalt   = 0xc2b2ae3d27d4eb4f
)

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

func hashWord(h, x uint64) uint64 { return fold(fold(h^x^hashOffset, hashFactor), hashSalt) }

func hashString(h uint64, s string) uint64 {
	b := unsafe.Slice(unsafe.StringData(s), len(s))
	h += uint64(len(b)) * hashFactor
	for ; len(b) > 16; b = b[16:] {
		h = fold(binary.LittleEndian.Uint64(b)^hashSalt, binary.LittleEndian.Uint64(b[8:])^h^hashOffset)
	}
	var first, last uint64
	switch n := len(b); {
	case n >= 8:
		first, last = binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[n-8:])
	case n >= 4:
		first, last = uint64(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[n-4:]))
	case n > 0:
		first = uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
	return fold(fold(first^hashSalt, last^h^hashOffset), hashFactor)
}

// HashInt is the hash of a key that is an 8-byte integer.
func HashInt(x uint64) uint64 { return hashWord(0, x) }

// HashString is the hash of a key that is a string.
func HashString(s string) uint64 { return hashString(0, s) }

// Hash returns the hash of key, as Type.Hash would. It panics with an
// error if that type cannot be a key.
func Hash(key any) uint64 {
	return keyPlanOf(planOf(reflect.TypeFor[any]())).hash(0, unsafe.Pointer(&key), hashedDepth, asKey)
}

func hashPlain(h uint64, parts []keyPart, key unsafe.Pointer) uint64 {
	for i := range parts {
		switch ptr := unsafe.Add(key, parts[i].offset); parts[i].how {
		case hash1:
			h = hashWord(h, uint64(*(*uint8)(ptr)))
		case hash2:
			h = hashWord(h, uint64(*(*uint16)(ptr)))
		case hash4:
			h = hashWord(h, uint64(*(*uint32)(ptr)))
		case hash8:
			h = hashWord(h, *(*uint64)(ptr))
		case hashFloat32:
			h = hashFloat(h, float64(*(*float32)(ptr)))
		case hashFloat64:
			h = hashFloat(h, *(*float64)(ptr))
		case hashText:
			h = hashString(h, *(*string)(ptr))
		case hashTime:
			t := (*time.Time)(ptr)
			h = hashWord(hashWord(h, uint64(t.Unix())), uint64(t.Nanosecond()))
		}
	}
	return h
}

// hashFloat treats -0 as 0, and all NaNs alike: processors differ in their bits.
func hashFloat(h uint64, x float64) uint64 {
	if x == 0 || math.IsNaN(x) {
		return hashWord(h, 0)
	}
	return hashWord(h, math.Float64bits(x))
}

// hashedDepth bounds the references that a hash follows, and so ends cycles.
const hashedDepth = 8

// A hashUse says what is hashed. The zero value is for keys.
type hashUse struct {
	part hashedPart
	// place, if not nil, adds up the floats that an outline leaves out.
	place *float64
}

type hashedPart uint8

// All but the first are for any element: see likeness.go.
const (
	wholeKey hashedPart = iota
	exactContent
	roughContent
	outline
)

var asKey = hashUse{part: wholeKey}

func (key *keyPlan) hash(h uint64, ptr unsafe.Pointer, depth int, use hashUse) uint64 {
	if key.err != nil && use.part == wholeKey {
		panic(key.err)
	}
	for i, part := range key.parts {
		switch at := unsafe.Add(ptr, part.offset); part.how {
		case hashOther:
			h = hashReferred(h, part.plan, at, depth, use)
		case hashFloat64:
			h = use.hashFloat(h, *(*float64)(at))
		case hashFloat32:
			h = use.hashFloat(h, float64(*(*float32)(at)))
		default:
			h = hashPlain(h, key.parts[i:i+1], ptr)
		}
	}
	return h
}

// hashReferred hashes what a value refers to, since addresses differ between hosts.
func hashReferred(h uint64, p *plan, ptr unsafe.Pointer, depth int, use hashUse) uint64 {
	inner := func(h uint64, p *plan, ptr unsafe.Pointer) uint64 { return keyPlanOf(p).hash(h, ptr, depth-1, use) }
	switch {
	case p.kind == kindMarshalled:
		data, _ := p.marshal(ptr) // values that cannot be marshalled merely collide
		return hashString(h, string(data))
	case depth == 0 || word(ptr) == nil:
	case p.kind == kindError:
		return hashString(h, p.box(ptr).(error).Error())
	case p.kind == kindInterface:
		held := p.dynamic(ptr)
		return inner(h, held, held.unbox(ptr))
	case p.kind == kindPointer:
		return inner(h+1, p.elem, word(ptr))
	case p.kind == kindSlice:
		slice := (*sliceHeader)(ptr)
		for i := range slice.len {
			if item := p.elem.index(slice.data, i); use.part == outline {
				h += inner(0, p.elem, item)
			} else {
				h = inner(h, p.elem, item)
			}
		}
	case p.kind == kindMap:
		p.eachEntry(ptr, func(key, value unsafe.Pointer) { h += inner(inner(0, p.key, key), p.elem, value) })
	}
	return hashWord(h, 0)
}
