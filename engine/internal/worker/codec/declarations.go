package codec

import (
	"reflect"
	"slices"
)

// A job's interpreter may run in the session's process. It declares the cells' types anew there, and shares the names
// of errors with the session. An error that wraps one of a cell's type is of use only on the side that made it.

// Declaration returns the type that stands for all the versions of one declaration of a cell's.
// A process that runs cells sets it at its start.
var Declaration = func(t reflect.Type) reflect.Type { return t }

// wrapAlike reports whether two copies of an error have the same declarations behind the standard wrappers.
// It calls none of the users' methods.
func wrapAlike(a, b error) bool {
	x, y := reflect.TypeOf(a), reflect.TypeOf(b)
	switch {
	case x == nil || y == nil:
		return true
	case isErrorPointer(x) && x == y:
		return slices.EqualFunc(wrapped(a), wrapped(b), wrapAlike)
	case x.Kind() == reflect.Pointer && y.Kind() == reflect.Pointer:
		x, y = x.Elem(), y.Elem()
	}
	return x.PkgPath() != "main" || Declaration(x) == Declaration(y)
}

// wrapped returns the errors that err wraps itself.
func wrapped(err error) []error {
	switch wrapper := err.(type) { //nolint:errorlint // this level alone
	case interface{ Unwrap() error }:
		return []error{wrapper.Unwrap()}
	case interface{ Unwrap() []error }:
		return wrapper.Unwrap()
	}
	return nil
}
