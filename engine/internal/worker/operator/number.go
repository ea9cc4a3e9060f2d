package operator

import (
	"fmt"
	"math/bits"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Numbers of all types are added up as the widest of their kind, and a sum gets their own type back at the end.
// So it is rounded once, and whether it fits does not depend on how the replicas shared its terms.

// WideType returns the type in which numbers of type t, or pointers to them, are added. Only uint64 wraps around.
func WideType(t reflect.Type) reflect.Type {
	switch numberKind(t) {
	case reflect.Float32, reflect.Float64:
		return reflect.TypeFor[float64]()
	case reflect.Complex64, reflect.Complex128:
		return reflect.TypeFor[complex128]()
	case reflect.Uint, reflect.Uint64, reflect.Uintptr:
		return reflect.TypeFor[uint64]()
	}
	return reflect.TypeFor[int64]()
}

func numberKind(t reflect.Type) reflect.Kind {
	if t.Kind() == reflect.Pointer {
		return t.Elem().Kind()
	}
	return t.Kind()
}

// A wide is a real number as it is added. The bits of an int64 serve for a uint64 too.
type wide interface{ int64 | float64 }

// overflows takes a sum before and after a term was added. The compiler drops it for floats.
func overflows[N wide](before, term, after N) bool {
	isInteger := N(1)/2 == 0
	return isInteger && (int64(before)^int64(after))&(int64(term)^int64(after)) < 0
}

// widen returns a column's real numbers, with 0 for nil. They lie in the column, or else in scratch.
func widen[N wide](numbers *batch.Column, scratch *[]N) []N {
	switch numberKind(numbers.Type().Real) {
	case reflect.Int8:
		return convert[int8](numbers, scratch)
	case reflect.Int16:
		return convert[int16](numbers, scratch)
	case reflect.Int32:
		return convert[int32](numbers, scratch)
	case reflect.Int, reflect.Int64:
		return convert[int64](numbers, scratch)
	case reflect.Uint8:
		return convert[uint8](numbers, scratch)
	case reflect.Uint16:
		return convert[uint16](numbers, scratch)
	case reflect.Uint32:
		return convert[uint32](numbers, scratch)
	case reflect.Float32:
		return convert[float32](numbers, scratch)
	case reflect.Float64:
		return convert[float64](numbers, scratch)
	}
	return convert[uint64](numbers, scratch)
}

type realNumber interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func convert[From realNumber, To wide](numbers *batch.Column, scratch *[]To) []To {
	pointers := !numbers.Type().Flat()
	if !pointers && reflect.TypeFor[From]() == reflect.TypeFor[To]() {
		return batch.Underlying[To](numbers)
	}
	*scratch = batch.Resize(*scratch, numbers.Len())
	converted := *scratch
	if !pointers {
		for i, number := range batch.Underlying[From](numbers) {
			converted[i] = To(number)
		}
		return converted
	}
	clear(converted)
	for i, pointer := range batch.Underlying[*From](numbers) {
		if pointer != nil {
			converted[i] = To(*pointer)
		}
	}
	return converted
}

// complexAt returns a column's complex number i, or 0 for nil.
func complexAt(numbers *batch.Column, i int) complex128 {
	if number := reflect.Indirect(numbers.Reflect().Index(i)); number.IsValid() {
		return number.Complex()
	}
	return 0
}

// An int128 holds any sum of int64s.
type int128 struct{ high, low uint64 }

func (sum *int128) add(term int64) {
	low, carry := bits.Add64(sum.low, uint64(term), 0)
	sum.high, sum.low = sum.high+uint64(term>>63)+carry, low
}

func (sum int128) int64() (value int64, fits bool) {
	return int64(sum.low), sum.high == uint64(int64(sum.low)>>63)
}

// narrow returns wide sums as the type of the operator's output. It fails if one does not fit that.
func narrow(c *flow.Context, keys, sums batch.Column) batch.Column {
	t := c.Shape().Value
	if t.Size() == sums.Type().Size() {
		return batch.Wrap(t, sums.Reflect())
	}
	narrowed := batch.NewColumn(t)
	narrowed.Extend(sums.Len())
	for i := range sums.Len() {
		sum := sums.Reflect().Index(i)
		value := sum.Convert(t.Real)
		if sum.CanInt() && value.Convert(sum.Type()).Int() != sum.Int() {
			failSum(c, keys.Slice(i, i+1))
		}
		narrowed.Reflect().Index(i).Set(value)
	}
	return narrowed
}

// failSum takes a column with the one key whose sum does not fit.
func failSum(c *flow.Context, key batch.Column) {
	sum, wider := "the sum", "int64"
	if key.Type().Size() > 0 {
		sum = "the sum for the key " + flow.Show(key.Reflect().Index(0))
	}
	if c.Shape().Value.Size() == 8 {
		wider = "float64, or to uint64 for a checksum"
	}
	c.At = flow.None
	c.Fail(fmt.Errorf("%s does not fit in %s; convert the numbers to %s", sum, c.Shape().Value.Real.Kind(), wider))
}
