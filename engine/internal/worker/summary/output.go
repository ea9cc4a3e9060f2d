package summary

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// An output fills one field of the open key's row.
type output struct {
	Output
	field  reflect.Value
	result result
}

// A result returns a value that lasts until the next call, and whether there was anything to summarize.
// If not, the value is for a field that is a float.
type result func() (v reflect.Value, known bool)

var notANumber = reflect.ValueOf(math.NaN())

func (f *finisher) newResult(o Output) result {
	switch o.Function {
	case Copy:
		t, offset := keyPart(f.key.Type().Real, o.From, len(f.Keys))
		key := reflect.NewAt(t, unsafe.Add(f.key.Pointer(0), offset)).Elem()
		if f.Keys[o.From].Nullable {
			return func() (reflect.Value, bool) { return key.Field(1), key.Field(0).Bool() }
		}
		return func() (reflect.Value, bool) { return key, true }
	case Pick:
		optional := f.whole.total.Field(o.From)
		return func() (reflect.Value, bool) {
			if !optional.Field(0).Bool() {
				return notANumber, false
			}
			return optional.Field(1), true
		}
	case Distinct:
		p := f.piles[o.From]
		return resultOf(func() (int64, bool) { return int64(p.distinct), p.count > 0 })
	case Quantile:
		p := f.piles[o.From]
		index := slices.Index(p.fractions, o.Fraction)
		return resultOf(func() (float64, bool) {
			if p.count == 0 {
				return math.NaN(), false
			}
			return p.quantiles[index], true
		})
	}
	return numberResult(o.Function, f.Parts[o.From].Kind, unsafe.Add(f.total.Pointer(0), f.fields[o.From].Offset))
}

// numberResult is for the parts that count or add.
func numberResult(function Function, kind Kind, part unsafe.Pointer) result {
	switch kind {
	case Rows, Present:
		count := (*int64)(part)
		return resultOf(func() (int64, bool) { return *count, *count > 0 })
	case Spread:
		s := (*spread)(part)
		return resultOf(func() (float64, bool) {
			if s.count <= 1 {
				return math.NaN(), false
			}
			return math.Sqrt(s.squares / (s.count - 1)), true
		})
	case FloatSum:
		sum := (*floatSum)(part)
		if function == Mean {
			return resultOf(func() (float64, bool) { return sum.total() / sum.count, sum.count > 0 })
		}
		return resultOf(func() (float64, bool) { return sum.total(), sum.count > 0 })
	}
	sum := (*integerSum)(part)
	switch function {
	case Mean:
		return resultOf(func() (float64, bool) { return sum.mean(), sum.count > 0 })
	case Checksum:
		return resultOf(func() (uint64, bool) { return sum.low, sum.count > 0 })
	}
	usual := resultOf(func() (int64, bool) { return int64(sum.low), sum.count > 0 })
	return func() (reflect.Value, bool) {
		if sum.fitsInt64() {
			return usual()
		}
		return reflect.ValueOf(sum.large()), true
	}
}

// resultOf keeps the number in one place, where reflect.ValueOf would allocate for each.
func resultOf[N int64 | uint64 | float64](compute func() (N, bool)) result {
	number := new(N)
	v := reflect.ValueOf(number).Elem()
	return func() (_ reflect.Value, known bool) {
		*number, known = compute()
		return v, known
	}
}

// store sets a zero field, whose type was checked at the call, and reports whether the value fits it.
func store(field, v reflect.Value, known bool) bool {
	switch {
	case field.Kind() == reflect.Pointer && known:
		field.Set(reflect.New(field.Type().Elem()))
		return store(field.Elem(), v, true)
	case field.CanFloat() && v.CanFloat(): // Convert would allocate
		field.SetFloat(v.Float())
	case field.CanInt() && v.CanInt() && known:
		field.SetInt(v.Int())
		return field.Int() == v.Int()
	case field.CanFloat():
		field.SetFloat(v.Convert(reflect.TypeFor[float64]()).Float())
	case !known:
	case (field.CanInt() || field.CanUint()) && v.CanFloat(): // the mean of durations, or a sum beyond 64 bits
		x := math.Round(v.Float())
		return math.Abs(x) < 1<<63 && store(field, reflect.ValueOf(int64(x)), true)
	case field.CanInt() || field.CanUint():
		field.Set(v.Convert(field.Type()))
		return field.Convert(v.Type()).Equal(v) && isNegative(field) == isNegative(v)
	default:
		field.Set(v.Convert(field.Type()))
	}
	return true
}

func isNegative(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 }

func (f *finisher) failToFit(index []int, v reflect.Value) {
	row, whose := f.whole.row.Type(), ""
	for _, o := range f.outputs {
		if key, known := o.result(); o.Function == Copy && known {
			whose += fmt.Sprintf(" for %s %s", row.FieldByIndex(o.Field).Name, flow.Show(key))
		}
	}
	field := row.FieldByIndex(index)
	f.c.At = flow.None
	f.c.Fail(fmt.Errorf("%s is %v%s, which does not fit in its type, %s",
		field.Name, v, whose, gotype.Name(field.Type)))
}
