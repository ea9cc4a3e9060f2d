package capture

import (
	"reflect"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// A required package may tell its objects apart by their addresses, as with var USD = &Currency{}.
// Those that it has at its start keep their identity in other processes, but not those that it makes later.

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
