package realtype

import (
	"reflect"
	"sync"
)

// exposed holds the types that running code may have shown to compiled code.
// Only of those can the runtime or a library remember that they lack a method.
var exposed sync.Map

// Expose must precede the first use of a value of type t, or Renew will not take t and its parts into account.
func Expose(t reflect.Type) {
	if _, known := exposed.LoadOrStore(t, true); known {
		return
	}
	switch t.Kind() {
	case reflect.Map:
		Expose(t.Key())
		Expose(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		Expose(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			Expose(field.Type)
		}
	case reflect.Func:
		for parameter := range t.Ins() {
			Expose(parameter)
		}
		for result := range t.Outs() {
			Expose(result)
		}
	}
}
