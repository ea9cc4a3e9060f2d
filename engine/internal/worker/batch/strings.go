package batch

import (
	"reflect"
	"unsafe"
)

// HasStrings reports whether a value is a string or has some as fields, which CopyStrings would copy.
func (t *Type) HasStrings() bool { return t != nil && len(t.strings) > 0 }

// longestCopied bounds the strings that CopyStrings copies. Sources give a longer one an allocation of about its size.
const longestCopied = 2 << 10

// CopyStrings gives the short strings of the values from start on new memory. Neighbours share
// allocations of up to chunk bytes. It follows no pointer, since others may be using what lies there.
func (c *Column) CopyStrings(start, chunk int) {
	if !c.typ.HasStrings() {
		return
	}
	var free []byte
	left := c.shortStringBytes(start)
	for i := start; i < c.len; i++ {
		for _, offset := range c.typ.strings {
			s := (*string)(unsafe.Add(c.Pointer(i), offset))
			size := len(*s)
			switch {
			case size == 0:
				*s = "" // an empty part of a text still points into it
			case size <= longestCopied:
				if size > len(free) {
					free = make([]byte, max(size, min(chunk, left)))
				}
				copy(free, *s)
				*s, free = unsafe.String(&free[0], size), free[size:]
				left -= size
			}
		}
	}
}

// shortStringBytes counts what CopyStrings will copy, so that it allocates no more.
func (c *Column) shortStringBytes(start int) (total int) {
	for i := start; i < c.len; i++ {
		for _, offset := range c.typ.strings {
			if size := len(*(*string)(unsafe.Add(c.Pointer(i), offset))); size <= longestCopied {
				total += size
			}
		}
	}
	return total
}

// appendStrings lists the offsets of the strings in a value of type t at offset.
func appendStrings(offsets []uintptr, t reflect.Type, offset uintptr) []uintptr {
	switch t.Kind() {
	case reflect.String:
		return append(offsets, offset)
	case reflect.Struct:
		for i := range t.NumField() {
			offsets = appendStrings(offsets, t.Field(i).Type, offset+t.Field(i).Offset)
		}
	case reflect.Array:
		inItem := appendStrings(nil, t.Elem(), 0)
		for _, own := range inItem {
			for i := range uintptr(t.Len()) {
				offsets = append(offsets, offset+i*t.Elem().Size()+own)
			}
		}
	}
	return offsets
}
