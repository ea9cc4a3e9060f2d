package state

import (
	"cmp"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/internal/common/keyorder"
)

// A Comparator orders two values of one type, given their addresses.
type Comparator func(a, b unsafe.Pointer) int

// ComparatorOf returns keyorder.Compare for a type, without reflection where the type is a usual one.
func ComparatorOf(t reflect.Type) Comparator {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return func(a, b unsafe.Pointer) int { return strings.Compare(*(*string)(a), *(*string)(b)) }
	case kind == reflect.Int || kind == reflect.Int64:
		return compareAs[int64]
	case kind == reflect.Int32:
		return compareAs[int32]
	case kind == reflect.Float64:
		return compareAs[float64]
	case kind == reflect.Bool || kind == reflect.Uint8:
		return compareAs[uint8]
	case t == reflect.TypeFor[time.Time]():
		return func(a, b unsafe.Pointer) int { return (*time.Time)(a).Compare(*(*time.Time)(b)) }
	case kind == reflect.Struct:
		return structComparator(t)
	}
	return func(a, b unsafe.Pointer) int {
		return keyorder.Compare(reflect.NewAt(t, a).Elem(), reflect.NewAt(t, b).Elem())
	}
}

func compareAs[T cmp.Ordered](a, b unsafe.Pointer) int { return cmp.Compare(*(*T)(a), *(*T)(b)) }

func structComparator(t reflect.Type) Comparator {
	var offsets []uintptr
	var fields []Comparator
	for f := range t.Fields() {
		offsets, fields = append(offsets, f.Offset), append(fields, ComparatorOf(f.Type))
	}
	return func(a, b unsafe.Pointer) int {
		for i, offset := range offsets {
			if order := fields[i](unsafe.Add(a, offset), unsafe.Add(b, offset)); order != 0 {
				return order
			}
		}
		return 0
	}
}

// ByKey puts elements in the order of their keys, as a table shows them.
func ByKey(key *batch.Type) Order {
	compare := ComparatorOf(key.Real)
	return Order{
		View: func(b *batch.Batch) any { return new(b.Keys) },
		Compare: func(a any, i int32, b any, j int32) int {
			return compare(a.(*batch.Column).Pointer(int(i)), b.(*batch.Column).Pointer(int(j)))
		},
	}
}

// Then breaks the ties of an order by another.
func (o Order) Then(next Order) Order {
	return Order{
		View: func(b *batch.Batch) any { return &[2]any{o.View(b), next.View(b)} },
		Compare: func(a any, i int32, b any, j int32) int {
			x, y := a.(*[2]any), b.(*[2]any)
			if order := o.Compare(x[0], i, y[0], j); order != 0 {
				return order
			}
			return next.Compare(x[1], i, y[1], j)
		},
	}
}

// Runs finds the runs of equal keys among batches that come in the order of their keys.
type Runs struct {
	compare Comparator
	last    batch.Column // the latest key, if there has been one
}

// NewRuns returns Runs that have seen no key.
func NewRuns(key *batch.Type) *Runs { return &Runs{ComparatorOf(key.Real), batch.NewColumn(key)} }

// Starts reports whether key i differs from the one that it was last asked about.
func (r *Runs) Starts(keys *batch.Column, i int) bool {
	if r.last.Len() > 0 && r.compare(r.last.Pointer(0), keys.Pointer(i)) == 0 {
		return false
	}
	r.last.Truncate(0)
	r.last.AppendOne(keys, i)
	return true
}

// Reset forgets the latest key.
func (r *Runs) Reset() { r.last.Clear() }
