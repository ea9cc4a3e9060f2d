package batch

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Type holds what columns need to know of an element type or a key type.
type Type struct {
	Real reflect.Type
	// Shares says that an assignment leaves two values with memory in common that can be changed.
	Shares bool

	slice  reflect.Type
	size   uintptr
	flat   bool // it holds no pointers
	raw    codec.Type
	gather func(to, from Column, picks []int32)
	// targets lists a value's pointers, unless the type is large.
	targets []target
	strings []uintptr // their offsets
}

// TypeOf returns nil for nil.
func TypeOf(t reflect.Type) *Type {
	if t == nil {
		return nil
	}
	const mostWords = 32
	var targets []target
	if !codec.Flat(t) && t.Size() <= mostWords*wordSize {
		targets = appendTargets(nil, t, 0)
	}
	return &Type{
		targets: targets,
		strings: appendStrings(nil, t, 0),
		Real:    t,
		Shares:  codec.NeedsCopy(t),
		slice:   reflect.SliceOf(t),
		size:    t.Size(),
		flat:    codec.Flat(t),
		raw:     codec.TypeOf(t),
		gather:  gatherFor(t, targets != nil),
	}
}

// Size returns a value's bytes, apart from what it points to.
func (t *Type) Size() uintptr { return t.size }

// Flat reports whether values hold no pointers.
func (t *Type) Flat() bool { return t.flat }

// Among returns the type as it is in a job that has captured some objects, which its values may point to.
func (t *Type) Among(objects *codec.Objects) *Type {
	own := *t
	own.raw = t.raw.Among(objects)
	return &own
}

// Copier returns a function that makes deep copies of values of type t, held as T, or nil if they need none.
func Copier[T any](t *Type) func(T) T { return codec.Copier[T](t.raw) }

var anyType = reflect.TypeFor[any]()

// boxedAs reports whether values of the type are boxed when generic code holds them as held.
func (t *Type) boxedAs(held reflect.Type) bool {
	if held != t.Real && held != anyType {
		panic("batch: " + held.String() + " cannot stand for " + t.Real.String())
	}
	return held != t.Real
}

const wordSize = unsafe.Sizeof(uintptr(0))

// gatherFor picks a way to copy values that the garbage collector can follow,
// without compiling one for each of the users' types.
func gatherFor(t reflect.Type, knownPointers bool) func(to, from Column, picks []int32) {
	switch flat := codec.Flat(t); {
	case t.Kind() == reflect.String:
		return gatherAs[string]
	case flat && t.Size() == 4 && t.Align() == 4:
		return gatherAs[uint32]
	case flat && t.Size() == 8 && t.Align() == 8:
		return gatherAs[uint64]
	case flat && t.Size() == 16 && t.Align() == 8:
		return gatherAs[[2]uint64]
	case flat && t.Size() == 24 && t.Align() == 8:
		return gatherAs[[3]uint64]
	case flat:
		return gatherBytes
	case knownPointers:
		return gatherWithPointers
	}
	return gatherReflected
}

func gatherAs[T any](to, from Column, picks []int32) {
	dst, src := Underlying[T](&to), Underlying[T](&from)
	for i, pick := range picks {
		dst[i] = src[pick]
	}
}

func gatherBytes(to, from Column, picks []int32) {
	size := int(to.typ.size)
	dst, src := unsafe.Slice((*byte)(to.data), to.len*size), unsafe.Slice((*byte)(from.data), from.len*size)
	for i, pick := range picks {
		copy(dst[i*size:(i+1)*size], src[int(pick)*size:])
	}
}

// gatherWithPointers first assigns the pointers, so that the collector learns of them.
// Copying bytes changes none after that.
func gatherWithPointers(to, from Column, picks []int32) {
	size := to.typ.size
	for _, target := range to.typ.targets {
		dst, src := unsafe.Add(to.data, target.offset), unsafe.Add(from.data, target.offset)
		for i, pick := range picks {
			pointer := *(*unsafe.Pointer)(unsafe.Add(src, uintptr(pick)*size))
			*(*unsafe.Pointer)(unsafe.Add(dst, uintptr(i)*size)) = pointer
		}
	}
	gatherBytes(to, from, picks)
}

func gatherReflected(to, from Column, picks []int32) {
	dst, src := to.Reflect(), from.Reflect()
	for i, pick := range picks {
		dst.Index(i).Set(src.Index(int(pick)))
	}
}
