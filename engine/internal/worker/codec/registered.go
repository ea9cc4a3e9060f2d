package codec

import (
	"reflect"
	"slices"
)

// Registered names the types that their packages have declared fit to travel without a bundle.
var Registered = new(Table)

// A Recorder notes the types that it names.
type Recorder struct {
	Types
	// Names and Packages hold their names, and the paths of their packages.
	Names, Packages []string
}

// NameOf implements Types.
func (r *Recorder) NameOf(t reflect.Type) (string, bool) {
	name, ok := r.Types.NameOf(t)
	if ok && !slices.Contains(r.Names, name) {
		r.Names, r.Packages = append(r.Names, name), append(r.Packages, t.PkgPath())
	}
	return name, ok
}

// Samples returns a slice with a value of each type that Local has given one of the names.
func Samples(names []string) reflect.Value {
	var samples []any
	for _, name := range names {
		if t, ok := Local.TypeOf(name); ok {
			samples = append(samples, reflect.Zero(t).Interface())
		}
	}
	return reflect.ValueOf(samples)
}

// EncodeRegistered encodes an interface value that holds only Registered
// types, and lists the packages that a program needs for DecodeRegistered.
func EncodeRegistered[I any](v I) (data []byte, packages []string, err error) {
	names := &Recorder{Types: Registered}
	data, err = Append(nil, v, names)
	return data, slices.Compact(slices.Sorted(slices.Values(names.Packages))), err
}

// DecodeRegistered reads what EncodeRegistered wrote.
func DecodeRegistered[I any](data []byte) (I, error) {
	v, _, err := Decode[I](data, Registered)
	return v, err
}
