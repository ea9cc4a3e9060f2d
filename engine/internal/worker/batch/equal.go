package batch

import (
	"reflect"
	"unsafe"
)

// An equality lists the parts of a key that == looks at.
type equality []keyPart

type keyPart struct {
	offset, size uintptr
	typ          reflect.Type // nil if equal values have equal bytes
}

func equalityOf(t reflect.Type) equality { return equality(nil).add(t, 0) }

func (e equality) add(t reflect.Type, offset uintptr) equality {
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			if field := t.Field(i); field.Name != "_" {
				e = e.add(field.Type, offset+field.Offset)
			}
		}
		return e
	case reflect.Array:
		for i := range t.Len() {
			e = e.add(t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
		return e
	case reflect.String, reflect.Interface, reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128:
		return append(e, keyPart{offset, t.Size(), t})
	}
	if n := len(e); n > 0 && e[n-1].typ == nil && e[n-1].offset+e[n-1].size == offset {
		e[n-1].size += t.Size()
		return e
	}
	return append(e, keyPart{offset, t.Size(), nil})
}

// isBytes reports whether keys of that size are equal exactly if all their bytes are.
func (e equality) isBytes(size uintptr) bool {
	return size == 0 || len(e) == 1 && e[0].typ == nil && e[0].size == size
}

func (e equality) holds(a, b unsafe.Pointer) bool {
	for _, part := range e {
		p, q := unsafe.Add(a, part.offset), unsafe.Add(b, part.offset)
		var same bool
		switch {
		case part.typ == nil:
			same = unsafe.String((*byte)(p), part.size) == unsafe.String((*byte)(q), part.size)
		case part.typ.Kind() == reflect.String:
			same = *(*string)(p) == *(*string)(q)
		case part.typ.Kind() == reflect.Float64:
			same = *(*float64)(p) == *(*float64)(q)
		default:
			same = reflect.NewAt(part.typ, p).Elem().Equal(reflect.NewAt(part.typ, q).Elem())
		}
		if !same {
			return false
		}
	}
	return true
}
