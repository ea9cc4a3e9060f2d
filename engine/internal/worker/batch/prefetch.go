package batch

import (
	"reflect"
	"unsafe"
)

// Closures meet cache misses one by one, each behind a branch. A pass that only reads what they
// will need has the processor overlap the misses. Its result only keeps the reads from being dropped.

// Prefetch reads a byte or two of all that the values point to.
//
//go:noinline
func (c *Column) Prefetch() (sum byte) {
	for _, t := range c.typ.targets {
		for i := range c.len {
			sum += t.read(c.Pointer(i))
		}
	}
	return sum
}

// PrefetchAt reads the values that picks lists, and then what they point to. A pick may be negative.
//
//go:noinline
//go:norace
//go:nocheckptr
func (c *Column) PrefetchAt(picks []int32) (sum byte) {
	if c.len == 0 || c.typ.size == 0 {
		return 0
	}
	for _, pick := range picks {
		value := c.Pointer(int(max(pick, 0)))
		sum += *(*byte)(value) + *(*byte)(unsafe.Add(value, c.typ.size-1))
	}
	for _, t := range c.typ.targets {
		for _, pick := range picks {
			sum += t.read(c.Pointer(int(max(pick, 0))))
		}
	}
	return sum
}

// A target is a pointer within a value.
type target struct {
	offset uintptr
	// step is the size of an element, if the pointer is a slice's or a string's.
	step uintptr
}

// read also reads the end of a string or a slice, which may lie in the next cache line.
//
//go:norace
//go:nocheckptr
func (t target) read(value unsafe.Pointer) byte {
	words := (*Column)(unsafe.Add(value, t.offset))
	switch {
	case words.data == nil:
		return 0
	case t.step == 0 || words.len == 0:
		return *(*byte)(words.data)
	}
	return *(*byte)(words.data) + *(*byte)(unsafe.Add(words.data, uintptr(words.len)*t.step-1))
}

// appendTargets lists the pointers in a value of type t at offset.
func appendTargets(targets []target, t reflect.Type, offset uintptr) []target {
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			targets = appendTargets(targets, t.Field(i).Type, offset+t.Field(i).Offset)
		}
	case reflect.Array:
		for i := 0; i < t.Len() && t.Size() > 0; i++ {
			targets = appendTargets(targets, t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	case reflect.Interface:
		// The first word may point to a type that was made at run time.
		return append(targets, target{offset: offset}, target{offset: offset + wordSize})
	case reflect.Slice:
		return append(targets, target{offset, t.Elem().Size()})
	case reflect.String:
		return append(targets, target{offset, 1})
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Chan, reflect.Func:
		return append(targets, target{offset: offset})
	}
	return targets
}
