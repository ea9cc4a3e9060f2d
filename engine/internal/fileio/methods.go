package fileio

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A method that a cell has declared may use any of the session's
// variables, so rows that are read or written by one stay in the session.

func readsItself(row reflect.Type) bool {
	return hasPart(row, nil, func(t reflect.Type) bool {
		return t.PkgPath() == "main" && (scalar.Has[encoding.TextUnmarshaler](t) || scalar.Has[json.Unmarshaler](t))
	})
}

// writesItself counts any interface, since what that holds is not known yet.
func writesItself(row reflect.Type) bool {
	return hasPart(row, nil, func(t reflect.Type) bool {
		return t.Kind() == reflect.Interface ||
			t.PkgPath() == "main" && (scalar.Has[encoding.TextMarshaler](t) || scalar.Has[json.Marshaler](t))
	})
}

// hasPart reports whether t, which lies inside the outer types, or a type inside it, is wanted.
func hasPart(t reflect.Type, outer []reflect.Type, wanted func(reflect.Type) bool) bool {
	if wanted(t) {
		return true
	}
	if slices.Contains(outer, t) || scalar.KindOf(t) != scalar.None && t.PkgPath() != "main" {
		return false
	}
	var parts []reflect.Type
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	case reflect.Map:
		parts = append(parts, t.Key(), t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array:
		parts = append(parts, t.Elem())
	}
	return slices.ContainsFunc(parts, func(part reflect.Type) bool { return hasPart(part, append(outer, t), wanted) })
}
