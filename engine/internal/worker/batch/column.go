package batch

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Column is a slice of values whose type is known only at run time.
// Its memory has that very type in every mode.
type Column struct {
	// The first three fields are laid out as a slice is.
	data     unsafe.Pointer
	len, cap int
	typ      *Type
}

// NewColumn returns an empty column.
func NewColumn(t *Type) Column { return Column{typ: t} }

// Wrap returns a column that shares a slice's memory.
func Wrap(t *Type, slice reflect.Value) Column {
	return Column{slice.UnsafePointer(), slice.Len(), slice.Len(), t}
}

// ColumnOf returns a column of values. T is the column's type, and then the
// memory is shared, or T is any and the values are taken out of their boxes.
func ColumnOf[T any](t *Type, values []T) Column {
	data := unsafe.Pointer(unsafe.SliceData(values))
	return columnAt(t, reflect.TypeFor[T](), data, len(values))
}

func columnAt(t *Type, held reflect.Type, data unsafe.Pointer, n int) Column {
	if !t.boxedAs(held) {
		return Column{data, n, n, t}
	}
	slice := reflect.MakeSlice(t.slice, n, n)
	for i, v := range unsafe.Slice((*any)(data), n) {
		if v != nil {
			slice.Index(i).Set(reflect.ValueOf(v))
		}
	}
	return Wrap(t, slice)
}

// Values returns a column's values. T is the column's type, and then the
// memory is shared, or T is any and the values are put into boxes.
func Values[T any](c *Column) []T {
	return unsafe.Slice((*T)(c.heldAs(reflect.TypeFor[T]())), c.len)
}

func (c *Column) heldAs(held reflect.Type) unsafe.Pointer {
	if !c.typ.boxedAs(held) {
		return c.data
	}
	boxes, slice := make([]any, c.len), c.Reflect()
	for i := range boxes {
		boxes[i] = slice.Index(i).Interface()
	}
	return unsafe.Pointer(unsafe.SliceData(boxes))
}

// Underlying returns a column's memory as values of its underlying type, T.
func Underlying[T any](c *Column) []T { return unsafe.Slice((*T)(c.data), c.len) }

// FromUnderlying is the inverse of Underlying.
func FromUnderlying[T any](t *Type, values []T) Column {
	return Column{unsafe.Pointer(unsafe.SliceData(values)), len(values), len(values), t}
}

// Type is nil for the keys of a batch that has none.
func (c *Column) Type() *Type { return c.typ }

// Len returns the number of values.
func (c *Column) Len() int { return c.len }

// Cap returns the number of values that the column has memory for.
func (c *Column) Cap() int { return c.cap }

// Reflect returns the column as a slice that shares its memory and its length.
func (c *Column) Reflect() reflect.Value {
	return reflect.NewAt(c.typ.slice, unsafe.Pointer(c)).Elem()
}

// Pointer returns the address of value i.
func (c *Column) Pointer(i int) unsafe.Pointer { return unsafe.Add(c.data, uintptr(i)*c.typ.size) }

// Slice returns values lo to hi-1, in the same memory.
func (c *Column) Slice(lo, hi int) Column {
	if c.typ == nil || lo == hi {
		return Column{typ: c.typ}
	}
	return Column{c.Pointer(lo), hi - lo, hi - lo, c.typ}
}

// Truncate keeps the first n values, and the memory.
func (c *Column) Truncate(n int) { c.len = min(c.len, n) }

// Clear empties the column. It keeps its memory, but not what the values point to.
func (c *Column) Clear() {
	if c.len > 0 && !c.typ.flat {
		c.Reflect().Clear()
	}
	c.len = 0
}

// Extend adds n zero values, and returns the address of the first.
func (c *Column) Extend(n int) unsafe.Pointer {
	start := c.extend(n)
	if c.typ.flat {
		clear(unsafe.Slice((*byte)(start), uintptr(n)*c.typ.size))
	} else {
		added := c.Slice(c.len-n, c.len)
		added.Reflect().Clear()
	}
	return start
}

// Reserve makes room for n more values.
func (c *Column) Reserve(n int) {
	if c.typ != nil && c.len+n > c.cap {
		c.Reflect().Grow(max(n, c.len))
	}
}

// extend adds n values that the caller must overwrite.
func (c *Column) extend(n int) unsafe.Pointer {
	if n == 0 {
		return c.data // a pointer past the end would point into another object
	}
	c.Reserve(n)
	c.len += n
	return c.Pointer(c.len - n)
}

// Append adds shallow copies of all of from's values.
func (c *Column) Append(from Column) {
	if from.len == 0 {
		return
	}
	to := c.extend(from.len)
	if c.typ.flat {
		size := uintptr(from.len) * c.typ.size
		copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from.data), size))
		return
	}
	added, source := c.Slice(c.len-from.len, c.len), from
	reflect.Copy(added.Reflect(), source.Reflect())
}

// Gather adds shallow copies of the values of from that picks lists.
func (c *Column) Gather(from *Column, picks []int32) {
	if c.typ == nil || len(picks) == 0 {
		return
	}
	c.extend(len(picks))
	to := c.Slice(c.len-len(picks), c.len)
	c.typ.gather(to, *from, picks)
}

var firstOnly = []int32{0}

// AppendOne adds a shallow copy of value i of from.
func (c *Column) AppendOne(from *Column, i int) {
	one := from.Slice(i, i+1)
	c.Gather(&one, firstOnly)
}

// Detach turns the values from start on into deep copies.
func (c *Column) Detach(start int) {
	if c.typ != nil && c.typ.Shares && start < c.len {
		c.typ.raw.Detach(c.Pointer(start), c.len-start)
	}
}

// Hashes returns each key's hash, in the memory of reuse if that is enough.
func (c *Column) Hashes(reuse []uint64) []uint64 {
	hashes := Resize(reuse, c.len)
	c.typ.raw.Hash(c.data, hashes)
	return hashes
}

// NormalizeKeys makes keys that hold times compare as they would after an exchange.
func (c *Column) NormalizeKeys() { c.typ.raw.NormalizeKeys(c.data, c.len) }

// Encode appends the column's values to dst.
func (c *Column) Encode(dst []byte, names codec.Types) ([]byte, error) {
	return c.typ.raw.Append(dst, c.data, c.len, names)
}

// Decode adds the values that Encode wrote at the start of src.
func (c *Column) Decode(src []byte, names codec.Types) (rest []byte, err error) {
	return c.typ.raw.Decode(src, names, c.extend)
}
