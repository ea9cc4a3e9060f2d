package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"time"
	"unsafe"
)

// A keyPlan lists the parts of a key that are hashed and compared, so padding is left out.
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
	hashOther // it refers to other values, or is marshalled
)

func keyPlanOf(p *plan) *keyPlan {
	if known := p.asKey.Load(); known != nil {
		return known
	}
	key := &keyPlan{err: CheckKey(p.typ)}
	key.plain = key.err == nil
	key.addParts(p, 0)
	p.asKey.Store(key)
	return key
}

func (key *keyPlan) addParts(p *plan, offset uintptr) {
	add := func(how hashing, at uintptr) { key.parts = append(key.parts, keyPart{how, offset + at, p}) }
	switch kind := p.typ.Kind(); {
	case p.kind == kindTime:
		add(hashTime, 0)
	case p.kind != kindFlat && p.kind != kindString && p.kind != kindStruct && p.kind != kindArray:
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

// deepestKey bounds the references that a comparison follows.
const deepestKey = 10_000

var errKeyCycle = fmt.Errorf("a key contains itself, or a chain of more than %d pointers", deepestKey)

// equal is ==, except that times go by their instants, all NaNs are equal, and pointers go by what they point to.
func (key *keyPlan) equal(a, b unsafe.Pointer, depth int) bool {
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
			same = cmp.Compare(*(*float32)(p), *(*float32)(q)) == 0
		case hashFloat64:
			same = cmp.Compare(*(*float64)(p), *(*float64)(q)) == 0
		case hashText:
			same = *(*string)(p) == *(*string)(q)
		case hashTime:
			same = (*time.Time)(p).Round(0).Equal(*(*time.Time)(q)) // without the monotonic clock
		default:
			same = equalReferred(part.plan, p, q, depth)
		}
		if !same {
			return false
		}
	}
	return true
}

func equalReferred(p *plan, a, b unsafe.Pointer, depth int) bool {
	switch {
	case depth == deepestKey:
		panic(errKeyCycle)
	case p.kind == kindMarshalled:
		if p.at(a).Comparable() && p.at(a).Equal(p.at(b)) {
			return true
		}
		x, errA := p.marshal(a)
		y, errB := p.marshal(b)
		return errA == nil && errB == nil && bytes.Equal(x, y)
	case word(a) == nil || word(b) == nil:
		return word(a) == word(b)
	case p.kind == kindError:
		return p.box(a).(error).Error() == p.box(b).(error).Error()
	case p.kind == kindInterface:
		held := p.dynamic(a)
		return held == p.dynamic(b) && keyPlanOf(held).equal(held.unbox(a), held.unbox(b), depth+1)
	}
	return keyPlanOf(p.elem).equal(word(a), word(b), depth+1)
}

// EqualKeysMayDiffer reports whether equal keys of type t can be told apart, as two times can by their zones.
func EqualKeysMayDiffer(t reflect.Type) bool {
	return slices.ContainsFunc(keyPlanOf(planOf(t)).parts, func(part keyPart) bool {
		return part.how > hash8 && part.how != hashText
	})
}
