// Package reflection reads and sets users' values where package reflect would refuse.
package reflection

import "reflect"

// Copy returns a shallow copy of v, in a variable of its own. It keeps the zero Value.
func Copy(v reflect.Value) reflect.Value {
	if !v.IsValid() {
		return v
	}
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable
}

// Exposed returns v in a form that can be read and set, even if it is a lower-case field.
// That is a copy unless v is addressable.
func Exposed(v reflect.Value) reflect.Value {
	if !v.CanAddr() {
		return Copy(v)
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// Field returns a struct's field such that its methods can be called, even if its name is lower-case.
func Field(v reflect.Value, i int) reflect.Value {
	if field := v.Field(i); field.CanInterface() {
		return field
	}
	return Exposed(Exposed(v).Field(i))
}
