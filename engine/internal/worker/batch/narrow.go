package batch

import (
	"reflect"
	"strconv"
	"time"
	"unsafe"
)

// A Narrowing stands for structs by some of their fields, where nothing needs the others.
// Rows that wait in a join or a sort then take the memory of what is read of them.
type Narrowing struct {
	Wide, Narrow *Type
	fields       []keptField
}

type keptField struct {
	wide, narrow uintptr // offsets
	copy         func(to, from strip, n int)
}

// A strip is one field of each value in a column.
type strip struct {
	first unsafe.Pointer
	step  uintptr
}

func (s strip) at(i int) unsafe.Pointer { return unsafe.Add(s.first, uintptr(i)*s.step) }

// NewNarrowing takes the indices of the fields to keep.
func NewNarrowing(wide *Type, kept []int) *Narrowing {
	var fields []reflect.StructField
	for _, index := range kept {
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(index), Type: wide.Real.Field(index).Type})
	}
	n := &Narrowing{Wide: wide, Narrow: TypeOf(reflect.StructOf(fields))}
	for i, index := range kept {
		field := n.Narrow.Real.Field(i)
		n.fields = append(n.fields, keptField{wide.Real.Field(index).Offset, field.Offset, stripCopier(field.Type)})
	}
	return n
}

func stripCopier(t reflect.Type) func(to, from strip, n int) {
	switch kind := t.Kind(); {
	case kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Float64:
		return copyStrip[uint64]
	case kind == reflect.String:
		return copyStrip[string]
	case t == reflect.TypeFor[time.Time]():
		return copyStrip[time.Time]
	}
	return func(to, from strip, n int) {
		for i := range n {
			reflect.NewAt(t, to.at(i)).Elem().Set(reflect.NewAt(t, from.at(i)).Elem())
		}
	}
}

func copyStrip[T any](to, from strip, n int) {
	for i := range n {
		*(*T)(to.at(i)) = *(*T)(from.at(i))
	}
}

// Pack makes narrow stand for the values of wide, which is not empty.
func (n *Narrowing) Pack(narrow, wide *Column) {
	narrow.Truncate(0)
	narrow.extend(wide.len)
	for _, f := range n.fields {
		f.copy(narrow.strip(f.narrow), wide.strip(f.wide), wide.len)
	}
}

// Unpack is the inverse of Pack. The fields that were not kept are zero.
func (n *Narrowing) Unpack(wide, narrow *Column) {
	wide.Truncate(0)
	if narrow.len == 0 {
		return
	}
	wide.Extend(narrow.len)
	for _, f := range n.fields {
		f.copy(wide.strip(f.wide), narrow.strip(f.narrow), narrow.len)
	}
}

func (c *Column) strip(offset uintptr) strip { return strip{unsafe.Add(c.data, offset), c.typ.size} }
