package operator

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/reflection"
)

// AddNumbers adds each number in from to the one at the same place in sum, which takes over the parts that it lacks.
// Both must be addressable, and consist of numbers, structs, arrays, slices, maps and pointers.
func AddNumbers(sum, from reflect.Value) error {
	t := sum.Type()
	sum, from = reflection.Exposed(sum), reflection.Exposed(from) // lower-case fields too
	switch kind := t.Kind(); {
	case sum.CanFloat():
		sum.SetFloat(sum.Float() + from.Float())
	case sum.CanComplex():
		sum.SetComplex(sum.Complex() + from.Complex())
	case sum.CanInt():
		total := sum.Int() + from.Int()
		if sum.OverflowInt(total) || total < sum.Int() != (from.Int() < 0) {
			return fmt.Errorf("the sum of the deltas does not fit in %v", t)
		}
		sum.SetInt(total)
	case sum.CanUint():
		total := sum.Uint() + from.Uint()
		if sum.OverflowUint(total) { // those of 64 bits wrap, for checksums
			return fmt.Errorf("the sum of the deltas does not fit in %v", t)
		}
		sum.SetUint(total)
	case kind == reflect.Struct:
		for i := range t.NumField() {
			if err := AddNumbers(sum.Field(i), from.Field(i)); err != nil {
				return err
			}
		}
	case kind == reflect.Array:
		return addElements(sum, from)
	case from.IsNil():
	case sum.IsNil():
		sum.Set(from)
	case kind == reflect.Slice:
		both := min(sum.Len(), from.Len())
		sum.Set(reflect.AppendSlice(sum, from.Slice(both, from.Len())))
		return addElements(sum, from.Slice(0, both))
	case kind == reflect.Map:
		return addEntries(sum, from)
	default:
		return AddNumbers(sum.Elem(), from.Elem())
	}
	return nil
}

func addElements(sum, from reflect.Value) error {
	if sum.Type().Elem().Kind() == reflect.Float64 && from.Len() > 0 { // a gradient may have millions
		sums := unsafe.Slice((*float64)(sum.Index(0).Addr().UnsafePointer()), from.Len())
		for i, x := range unsafe.Slice((*float64)(from.Index(0).Addr().UnsafePointer()), from.Len()) {
			sums[i] += x
		}
		return nil
	}
	for i := range from.Len() {
		if err := AddNumbers(sum.Index(i), from.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func addEntries(sum, from reflect.Value) error {
	total, part := reflect.New(sum.Type().Elem()).Elem(), reflect.New(sum.Type().Elem()).Elem()
	for key, value := range from.Seq2() {
		total.SetZero()
		if known := sum.MapIndex(key); known.IsValid() {
			total.Set(known)
		}
		part.Set(value)
		if err := AddNumbers(total, part); err != nil {
			return err
		}
		sum.SetMapIndex(key, total)
	}
	return nil
}
