package batch

import (
	"reflect"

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
	gather gatherFunc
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
