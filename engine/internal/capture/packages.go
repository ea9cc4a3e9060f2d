package capture

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// A required package may tell its objects apart by their addresses, as with var USD = &Currency{}.
// A job process has its own such objects, and a copy of one equals none of them.

// packageVariables lists the variables that each required package has.
var packageVariables = sync.OnceValue(func() map[string][]linkage.Variable {
	variables := map[string][]linkage.Variable{}
	for path, p := range required.Linked().Packages {
		for i, value := range p.Table() {
			if s := p.Symbols[i]; s.Kind == "variable" {
				v := linkage.Variable{Name: p.Name + "." + s.Name, Address: reflect.ValueOf(value)}
				variables[path] = append(variables[path], v)
			}
		}
	}
	return variables
})

// ownersOf returns the variables of the package whose type t points to. Errors keep their identity by other means.
func ownersOf(t reflect.Type) []linkage.Variable {
	if !isPointer(t) {
		return nil
	}
	variables := packageVariables()[t.Elem().PkgPath()]
	if len(variables) > 0 && t.Implements(reflect.TypeFor[error]()) {
		return nil
	}
	return variables
}

// keeperOf names a variable of a package that holds its own pointers of type t, if there is one.
func keeperOf(t reflect.Type) string {
	for _, v := range ownersOf(t) {
		if slices.Contains(linkage.Parts(v.Address.Type().Elem()), t) {
			return v.Name
		}
	}
	return ""
}

// mayBePackageObject reports whether packageObjects can know a pointer of type t.
func mayBePackageObject(t reflect.Type) bool {
	return slices.ContainsFunc(ownersOf(t), func(v linkage.Variable) bool {
		return v.Address.Type() == t || v.Address.Type().Elem() == t
	})
}

// packageObjects holds, by the type of a pointer, the names of the variables that it may point to or equal.
type packageObjects map[reflect.Type]map[unsafe.Pointer]string

// nameOf returns "" for any other pointer.
func (o packageObjects) nameOf(p reflect.Value) string {
	t := p.Type()
	names, known := o[t]
	if !known {
		names = map[unsafe.Pointer]string{}
		for _, v := range ownersOf(t) {
			switch {
			case t.Elem().Size() == 0: // all may have one address
			case v.Address.Type() == t:
				names[v.Address.UnsafePointer()] = "&" + v.Name
			case v.Address.Type().Elem() == t:
				names[v.Address.Elem().UnsafePointer()] = v.Name
			}
		}
		o[t] = names
	}
	return names[p.UnsafePointer()]
}
