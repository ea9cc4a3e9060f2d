package operator

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/reflection"
)

// deepestDelta is the nesting at which a delta is taken to have a cycle.
const deepestDelta = 100_000

// AddNumbers adds each number in from to the one at the same place in sum,
// which gets new memory for the parts that it lacks.
// Both must be addressable, and consist of numbers, structs, arrays, slices, maps and pointers.
// No two places in sum may share memory, which holds if it has started from zero.
func AddNumbers(sum, from reflect.Value) error { return addNumbers(sum, from, 0) }

func addNumbers(sum, from reflect.Value, depth int) error {
	depth++
	if depth > deepestDelta {
		return errors.New("the deltas cannot be added up, since one leads back to itself; use MergeDeltas")
	}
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
			if err := addNumbers(sum.Field(i), from.Field(i), depth); err != nil {
				return err
			}
		}
	case kind == reflect.Array:
		return addElements(sum, from, depth)
	case from.IsNil():
	case kind == reflect.Slice:
		if sum.IsNil() || sum.Len() < from.Len() {
			longer := reflect.MakeSlice(t, from.Len(), from.Len())
			reflect.Copy(longer, sum)
			sum.Set(longer)
		}
		return addElements(sum, from, depth)
	case kind == reflect.Map:
		if sum.IsNil() {
			sum.Set(reflect.MakeMapWithSize(t, from.Len()))
		}
		return addEntries(sum, from, depth)
	default:
		if sum.IsNil() {
			sum.Set(reflect.New(t.Elem()))
		}
		return addNumbers(sum.Elem(), from.Elem(), depth)
	}
	return nil
}

func addElements(sum, from reflect.Value, depth int) error {
	if sum.Type().Elem().Kind() == reflect.Float64 && from.Len() > 0 { // a gradient may have millions
		sums := unsafe.Slice((*float64)(sum.Index(0).Addr().UnsafePointer()), from.Len())
		for i, x := range unsafe.Slice((*float64)(from.Index(0).Addr().UnsafePointer()), from.Len()) {
			sums[i] += x
		}
		return nil
	}
	for i := range from.Len() {
		if err := addNumbers(sum.Index(i), from.Index(i), depth); err != nil {
			return err
		}
	}
	return nil
}

func addEntries(sum, from reflect.Value, depth int) error {
	total, part := reflect.New(sum.Type().Elem()).Elem(), reflect.New(sum.Type().Elem()).Elem()
	for key, value := range from.Seq2() {
		total.SetZero()
		if known := sum.MapIndex(key); known.IsValid() {
			total.Set(known)
		}
		part.Set(value)
		if err := addNumbers(total, part, depth); err != nil {
			return err
		}
		sum.SetMapIndex(key, total)
	}
	return nil
}
