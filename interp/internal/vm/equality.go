package vm

import (
	"errors"
	"reflect"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// Once a type has gained a method, interfaces may hold its values under several twin types (see realtype.Renew),
// which the runtime takes for different ones. Whatever compares dynamic types for a cell must see through that.

// Equal is == on interface values, and on structs and arrays that hold them.
func Equal(a, b any) bool {
	return a == b || realtype.HasTwins() && equalAsOriginals(reflect.ValueOf(a), reflect.ValueOf(b))
}

func equalAsOriginals(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	a, b = original(a), original(b)
	if a.Type() != b.Type() {
		return false
	}
	switch a.Kind() {
	case reflect.Interface:
		return equalAsOriginals(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := range a.NumField() {
			if a.Type().Field(i).Name != "_" && !equalAsOriginals(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		for i := range a.Len() {
			if !equalAsOriginals(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	}
	return a.Equal(b)
}

// inOtherVersion reports whether test holds for v under another of its twin types.
func inOtherVersion(v any, test func(any) bool) bool {
	for _, version := range realtype.Versions(reflect.TypeOf(v)) {
		if version != reflect.TypeOf(v) && test(realtype.Recast(reflect.ValueOf(v), version).Interface()) {
			return true
		}
	}
	return false
}

func errorsIs(err, target error) bool {
	return errors.Is(err, target) || inOtherVersion(target, func(version any) bool {
		twin, ok := version.(error)
		return ok && errors.Is(err, twin)
	})
}

func errorsAs(err error, target any) bool {
	return errors.As(err, target) || inOtherVersion(target, func(version any) bool {
		return reflect.TypeOf(version).Elem().Implements(reflect.TypeFor[error]()) && errors.As(err, version)
	})
}

func deepEqual(a, b any) bool {
	return reflect.DeepEqual(a, b) || inOtherVersion(b, func(version any) bool { return reflect.DeepEqual(a, version) })
}
