package realtype

import (
	"reflect"
	"runtime"
	"unsafe"
)

// value mirrors reflect.Value.
type value struct {
	typ   *header
	ptr   unsafe.Pointer
	flags uintptr
}

const valueIndirect = 1 << 7

// pointerTo returns where v's bytes are.
func pointerTo(v reflect.Value) unsafe.Pointer {
	inner := (*value)(unsafe.Pointer(&v))
	if inner.flags&valueIndirect != 0 {
		return inner.ptr
	}
	word := inner.ptr
	return unsafe.Pointer(&word)
}

// fromWord returns the value of a pointer-shaped type t that word represents.
func fromWord(t reflect.Type, word unsafe.Pointer) reflect.Value {
	return *(*reflect.Value)(unsafe.Pointer(&value{headerOf(t), word, uintptr(t.Kind())}))
}

// Word returns the one word that a pointer, map, channel or func consists of.
func Word(v reflect.Value) unsafe.Pointer {
	inner := (*value)(unsafe.Pointer(&v))
	if inner.flags&valueIndirect != 0 {
		return *(*unsafe.Pointer)(inner.ptr)
	}
	return inner.ptr
}

// Words returns the two words that an interface value consists of.
func Words(v reflect.Value) (typ, data unsafe.Pointer) {
	value := (*words)(pointerTo(v))
	return value.typ, value.data
}

// SetWord stores word in v, an addressable pointer, map, channel or func.
func SetWord(v reflect.Value, word unsafe.Pointer) {
	*(*unsafe.Pointer)((*value)(unsafe.Pointer(&v)).ptr) = word
}

// FuncIdentity tells closures apart, which reflect.Value.Pointer does not.
func FuncIdentity(fn reflect.Value) unsafe.Pointer { return Word(fn) }

// Recast returns v as a value of t, a type with the same representation.
func Recast(v reflect.Value, t reflect.Type) reflect.Value {
	(*value)(unsafe.Pointer(&v)).typ = headerOf(t)
	return v
}

// AssertionError returns the runtime's error for a failed type assertion. The types from and held may be nil.
func AssertionError(from, held, asserted reflect.Type, missingMethod string) *runtime.TypeAssertionError {
	return (*runtime.TypeAssertionError)(unsafe.Pointer(&assertionError{
		headerOf(from), headerOf(held), headerOf(asserted), missingMethod,
	}))
}

// assertionError mirrors runtime.TypeAssertionError.
type assertionError struct {
	from, held, asserted *header
	missingMethod        string
}

// madeFunc mirrors the closure behind reflect.MakeFunc.
type madeFunc struct {
	code      uintptr
	stack     unsafe.Pointer
	argLength uintptr
	registers [2]uint8
	typ       *header
	body      func([]reflect.Value) []reflect.Value
}

var madeFuncCode = reflect.MakeFunc(reflect.TypeFor[func()](), nil).Pointer()

var methodValueCode = reflect.ValueOf(reflect.Int).Method(0).Pointer()

// IsMadeByReflect reports whether fn comes from reflect.MakeFunc or reflect.Value.Method.
func IsMadeByReflect(fn reflect.Value) bool {
	return fn.Pointer() == madeFuncCode || fn.Pointer() == methodValueCode
}

// Body returns the function that was given to reflect.MakeFunc to make fn, or nil if fn was not made so.
func Body(fn reflect.Value) func([]reflect.Value) []reflect.Value {
	made := Word(fn)
	if made == nil || *(*uintptr)(made) != madeFuncCode {
		return nil
	}
	return (*madeFunc)(made).body
}

// Receiver returns the pointer to which body is bound, if body and sample are values of the same method.
func Receiver(body, sample func([]reflect.Value) []reflect.Value) unsafe.Pointer {
	type methodValue struct {
		code     uintptr
		receiver unsafe.Pointer
	}
	bound, known := *(*unsafe.Pointer)(unsafe.Pointer(&body)), *(*unsafe.Pointer)(unsafe.Pointer(&sample))
	if bound == nil || *(*uintptr)(bound) != *(*uintptr)(known) {
		return nil
	}
	return (*methodValue)(bound).receiver
}
