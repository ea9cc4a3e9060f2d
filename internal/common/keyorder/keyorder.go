// Package keyorder orders the keys of maps and keyed streams, whatever their type.
package keyorder

import (
	"cmp"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/internal/common/reflection"
)

// Compare orders two keys of one type as users expect: times by their instants, and
// pointers by what they point to. Nil and NaN come first.
func Compare(a, b reflect.Value) int {
	const depth = 3 // ends the search in a value that contains itself
	return compare(a, b, depth)
}

// CompareExactly tells apart all the keys that == does, and follows no pointer.
func CompareExactly(a, b reflect.Value) int { return compare(a, b, 0) }

var timeType = reflect.TypeFor[time.Time]()

// compare follows pointers to a depth, and from there on goes by their addresses.
func compare(a, b reflect.Value, depth int) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		x, y := a.Complex(), b.Complex()
		return cmp.Or(cmp.Compare(real(x), real(y)), cmp.Compare(imag(x), imag(y)))
	case a.Type() == timeType && depth > 0:
		return a.Interface().(time.Time).Compare(b.Interface().(time.Time))
	}
	switch kind := a.Kind(); {
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Bool:
		return compareBools(a.Bool(), b.Bool())
	case kind == reflect.Struct:
		order := 0
		for i := 0; i < a.NumField() && order == 0; i++ {
			order = compare(reflection.Field(a, i), reflection.Field(b, i), depth)
		}
		return order
	case kind == reflect.Array:
		return compareLists(a, b, depth)
	case a.IsNil() || b.IsNil():
		return compareBools(b.IsNil(), a.IsNil())
	case kind == reflect.Interface && a.Elem().Type() != b.Elem().Type():
		return cmp.Compare(a.Elem().Type().String(), b.Elem().Type().String())
	case kind == reflect.Interface:
		return compare(a.Elem(), b.Elem(), depth)
	case kind == reflect.Pointer && depth > 0:
		return compare(a.Elem(), b.Elem(), depth-1)
	case kind == reflect.Slice && depth > 0:
		return compareLists(a, b, depth-1)
	}
	return cmp.Compare(a.Pointer(), b.Pointer())
}

func compareLists(a, b reflect.Value, depth int) int {
	for i := range min(a.Len(), b.Len()) {
		if order := compare(a.Index(i), b.Index(i), depth); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.Len(), b.Len())
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
