package codec

import (
	"errors"
	"reflect"
	"slices"
)

// Registered names the types that their packages have declared fit to travel without a bundle.
var Registered = new(Table)

// A packageList is Registered, and notes the packages of the types that it names.
type packageList struct {
	*Table
	paths []string
}

func (l *packageList) NameOf(t reflect.Type) (string, bool) {
	name, ok := l.Table.NameOf(t)
	if ok && !slices.Contains(l.paths, t.PkgPath()) {
		l.paths = append(l.paths, t.PkgPath())
	}
	return name, ok
}

// EncodeRegistered encodes an interface value that holds only Registered
// types, and lists the packages that a program needs for DecodeRegistered.
func EncodeRegistered[I any](v I) (data []byte, packages []string, err error) {
	names := &packageList{Table: Registered}
	if _, ok := names.NameOf(reflect.TypeOf(v)); !ok {
		return nil, nil, errors.New("its type is not registered")
	}
	data, err = Append(nil, v, names)
	return data, names.paths, err
}

// DecodeRegistered reads what EncodeRegistered wrote.
func DecodeRegistered[I any](data []byte) (I, error) {
	v, _, err := Decode[I](data, Registered)
	return v, err
}
