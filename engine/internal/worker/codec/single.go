package codec

import (
	"reflect"
	"unsafe"
)

// Append appends the encoding of one value. Named types inside interface
// values are looked up in types, which may be nil.
func Append[T any](dst []byte, v T, types Types) ([]byte, error) {
	return TypeOf(reflect.TypeFor[T]()).Append(dst, unsafe.Pointer(&v), 1, types)
}

// Decode reads the value that Append wrote at the start of src.
func Decode[T any](src []byte, types Types) (v T, rest []byte, err error) {
	rest, err = TypeOf(reflect.TypeFor[T]()).Decode(src, types, single(&v))
	return v, rest, err
}

// single returns the function with which Type.Decode reads a batch of one value into v.
func single[T any](v *T) func(n int) unsafe.Pointer {
	return func(n int) unsafe.Pointer {
		if n != 1 {
			damaged()
		}
		return unsafe.Pointer(v)
	}
}
