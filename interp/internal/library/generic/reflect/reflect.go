// Package reflect holds the generic members of the standard package of that name, for the interpreter.
package reflect

import "reflect"

func TypeFor[T any]() reflect.Type { return reflect.TypeOf(new([0]T)).Elem().Elem() }

func TypeAssert[T any](v reflect.Value) (T, bool) {
	asserted, ok := v.Interface().(T)
	return asserted, ok
}
