package vm

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// original and current return v under its first type and under its latest twin (see realtype.Renew).
func original(v reflect.Value) reflect.Value { return realtype.Recast(v, realtype.Original(v.Type())) }

func current(v reflect.Value) reflect.Value {
	return realtype.Recast(v, realtype.Current(realtype.Original(v.Type())))
}

// boxed returns v as a value of the interface type t, under the type that has its latest methods.
func boxed(v reflect.Value, t reflect.Type) reflect.Value {
	v = current(v)
	if realtype.HasTwins() && !v.Type().Implements(t) {
		panic(fmt.Errorf("%v no longer implements %v: a method has changed since this code was declared", v.Type(), t))
	}
	box := reflect.New(t).Elem()
	box.Set(v)
	return box
}

// Box returns func(from) to, for an interface type to.
func Box(from, to reflect.Type) reflect.Value {
	return operation(list(from), list(to), func(in []reflect.Value) []reflect.Value { return list(boxed(in[0], to)) })
}

// Assert returns func(from) to, or with commaOK func(from) (to, bool).
func Assert(from, to reflect.Type, commaOK bool) reflect.Value {
	out := list(to)
	if commaOK {
		out = append(out, boolType)
	}
	return operation(list(from), out, func(in []reflect.Value) []reflect.Value {
		held := in[0].Elem()
		result, ok := reflect.Zero(to), false
		switch {
		case !held.IsValid():
		case to.Kind() == reflect.Interface:
			ok = realtype.Original(held.Type()).Implements(to)
			if ok {
				result = boxed(held, to)
			}
		case realtype.Original(held.Type()) == to || isSameSequence(held.Type(), to):
			result, ok = realtype.Recast(held, to), true
		}
		if commaOK {
			return list(result, reflect.ValueOf(ok))
		}
		if !ok {
			panic(assertionError(from, held, to))
		}
		return list(result)
	})
}

// isSameSequence matches a compiled instance of iter.Seq with the one built for cells.
func isSameSequence(a, b reflect.Type) bool {
	return a.Kind() == reflect.Func && a.PkgPath() == "iter" && b.PkgPath() == "iter" && a.ConvertibleTo(b)
}

func assertionError(from reflect.Type, held reflect.Value, to reflect.Type) error {
	switch {
	case !held.IsValid() && to.Kind() == reflect.Interface:
		return realtype.AssertionError(nil, nil, to, "")
	case !held.IsValid():
		return realtype.AssertionError(from, nil, to, "")
	case to.Kind() == reflect.Interface:
		has := realtype.MethodsOf(held.Type())
		for _, wanted := range realtype.MethodsOf(to) {
			matches := func(m realtype.Method) bool { return m.Name == wanted.Name && m.Type == wanted.Type }
			if !slices.ContainsFunc(has, matches) {
				return realtype.AssertionError(nil, held.Type(), to, wanted.Name)
			}
		}
	}
	return realtype.AssertionError(from, held.Type(), to, "")
}
