package scalar

import (
	"reflect"
	"unsafe"
)

// ChunkSize is how much memory neighbouring strings share. A larger chunk saves
// few allocations, and one string that is kept holds on to all of it.
const ChunkSize = 4 << 10

// An Arena makes strings without an allocation for each.
type Arena struct{ free []byte }

// String returns a copy of text.
func (a *Arena) String(text []byte) string {
	if len(text) > len(a.free) {
		if len(text) > ChunkSize/4 {
			return string(text)
		}
		a.free = make([]byte, ChunkSize)
	}
	if len(text) == 0 {
		return ""
	}
	s := view(a.free[:copy(a.free, text)])
	a.free = a.free[len(text):]
	return s
}

// A Slab makes the targets of pointer fields without an allocation for each.
type Slab struct {
	typ  reflect.Type
	size uintptr
	base unsafe.Pointer
	left int
}

// NewSlab returns a slab of values of type t.
func NewSlab(t reflect.Type) *Slab { return &Slab{typ: t, size: t.Size()} }

// New returns the address of a fresh zero value.
func (s *Slab) New() unsafe.Pointer {
	const count, largest = 64, 24
	if s.size > largest {
		return reflect.New(s.typ).UnsafePointer()
	}
	if s.left == 0 {
		s.base, s.left = reflect.MakeSlice(reflect.SliceOf(s.typ), count, count).UnsafePointer(), count
	}
	s.left--
	return unsafe.Add(s.base, uintptr(s.left)*s.size)
}
