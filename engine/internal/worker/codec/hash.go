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
	return hashInterface(0, planOf(reflect.TypeFor[any]()), unsafe.Pointer(&key))
}

// A keyPlan lists the parts of a key that == looks at, so padding is left out.
type keyPlan struct {
	parts []keyPart
	plain bool // all parts are numbers, strings or times
	err   error
}

type keyPart struct {
	how    hashing
	offset uintptr
	plan   *plan
}

type hashing uint8

const (
	hash1 hashing = iota
	hash2
	hash4
	hash8
	hashFloat32
	hashFloat64
	hashText
	hashTime
	hashOther // an interface or a marshalled type
)

func keyPlanOf(p *plan) *keyPlan {
	if known := p.asKey.Load(); known != nil {
		return known
	}
	key := &keyPlan{err: CheckKey(p.typ)}
	if key.plain = key.err == nil; key.plain {
		key.addParts(p, 0)
	}
	p.asKey.Store(key)
	return key
}

func (key *keyPlan) addParts(p *plan, offset uintptr) {
	add := func(how hashing, at uintptr) { key.parts = append(key.parts, keyPart{how, offset + at, p}) }
	switch kind := p.typ.Kind(); {
	case p.kind == kindTime:
		add(hashTime, 0)
	case p.kind == kindInterface || p.kind == kindMarshalled:
		add(hashOther, 0)
		key.plain = false
	case kind == reflect.Struct:
		for _, f := range p.fields {
			key.addParts(f.plan, offset+f.offset)
		}
	case kind == reflect.Array:
		for i := range p.length {
			key.addParts(p.elem, offset+uintptr(i)*p.elem.size)
		}
	case kind == reflect.String:
		add(hashText, 0)
	case kind == reflect.Float32 || kind == reflect.Complex64:
		for at := uintptr(0); at < p.size; at += 4 {
			add(hashFloat32, at)
		}
	case kind == reflect.Float64 || kind == reflect.Complex128:
		for at := uintptr(0); at < p.size; at += 8 {
			add(hashFloat64, at)
		}
	default:
		add(hash1+hashing(bits.TrailingZeros(uint(p.size))), 0)
	}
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

func (key *keyPlan) hash(h uint64, ptr unsafe.Pointer) uint64 {
	if key.err != nil {
		panic(key.err)
	}
	for i, part := range key.parts {
		switch at := unsafe.Add(ptr, part.offset); part.plan.kind {
		case kindInterface:
			h = hashInterface(h, part.plan, at)
		case kindMarshalled:
			data, _ := part.plan.marshal(at) // values that cannot be marshalled merely collide
			h = hashString(h, string(data))
		default:
			h = hashPlain(h, key.parts[i:i+1], ptr)
		}
	}
	return h
}

func hashInterface(h uint64, p *plan, ptr unsafe.Pointer) uint64 {
	held := p.dynamic(ptr)
	switch {
	case held == nil:
		return hashWord(h, 0)
	case held.kind == kindError: // keeps its identity, so it may be a key
		return hashString(h, held.box(held.unbox(ptr)).(error).Error())
	}
	return keyPlanOf(held).hash(h, held.unbox(ptr))
}

func (key *keyPlan) mayHoldTime() bool {
	for _, part := range key.parts {
		if part.plan.kind == kindTime || part.plan.kind == kindInterface {
			return true
		}
	}
	return false
}

func (key *keyPlan) normalize(ptr unsafe.Pointer) {
	for _, part := range key.parts {
		switch at := unsafe.Add(ptr, part.offset); part.plan.kind {
		case kindTime:
			*(*time.Time)(at) = normalTime(*(*time.Time)(at))
		case kindInterface:
			if held := part.plan.dynamic(at); held != nil && keyPlanOf(held).mayHoldTime() {
				fresh := held.alloc(1)
				held.at(fresh).Set(held.at(held.unbox(at)))
				keyPlanOf(held).normalize(fresh)
				(*emptyInterface)(at).data = fresh
			}
		}
	}
}

// equal reports whether two keys are the same.
func (key *keyPlan) equal(a, b unsafe.Pointer) bool {
	for i := range key.parts {
		part := &key.parts[i]
		p, q := unsafe.Add(a, part.offset), unsafe.Add(b, part.offset)
		var same bool
		switch part.how {
		case hash8:
			same = *(*uint64)(p) == *(*uint64)(q)
		case hash1, hash2, hash4:
			same = unsafe.String((*byte)(p), 1<<part.how) == unsafe.String((*byte)(q), 1<<part.how)
		case hashFloat32:
			same = *(*float32)(p) == *(*float32)(q)
		case hashFloat64:
			same = *(*float64)(p) == *(*float64)(q)
		case hashText:
			same = *(*string)(p) == *(*string)(q)
		default:
			same = part.plan.at(p).Equal(part.plan.at(q))
		}
		if !same {
			return false
		}
	}
	return true
}
