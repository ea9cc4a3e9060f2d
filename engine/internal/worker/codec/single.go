package codec

import (
	"reflect"
	"unsafe"
)

// A Codec encodes and decodes single values of a type that is known at compile time.
type Codec[T any] struct {
	typ   Type
	types Types
}

// For returns the codec for T, whose reflect type is t. Named types inside
// interface values are looked up in types, which may be nil.
func For[T any](t reflect.Type, types Types) Codec[T] { return Codec[T]{TypeOf(t), types} }

// Append appends the encoding of v to dst.
func (c Codec[T]) Append(dst []byte, v T) ([]byte, error) {
	return c.typ.Append(dst, unsafe.Pointer(&v), 1, c.types)
}

// Decode reads the value that Append wrote at the start of src.
func (c Codec[T]) Decode(src []byte) (v T, rest []byte, err error) {
	rest, err = c.typ.Decode(src, c.types, func(n int) unsafe.Pointer {
		if n != 1 {
			damaged()
		}
		return unsafe.Pointer(&v)
	})
	return v, rest, err
}
