package library

import (
	"fmt"
	"go/token"
	"go/types"
	"net/url"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// qualifiedType matches a type's name as the compiler writes it among type arguments: after its package's path.
var qualifiedType = lazy.Regexp(`([\w%~+-][\w%./~+-]*)\.([\pL_][\pL\pN_]*)`)

// instance returns a compiled instance of a required package's generic type, such as List[int], or nil.
// Reflection tells the type arguments only as a part of the name.
func (u *universe) instance(t reflect.Type) types.Type {
	name, arguments, isInstance := strings.Cut(t.Name(), "[")
	if !isInstance || u.generic(t.PkgPath(), name) == nil {
		return nil
	}
	scratch := types.NewPackage("instance", "instance")
	refer := func(object types.Object) string {
		local := fmt.Sprint("T", scratch.Scope().Len())
		if object != nil {
			scratch.Scope().Insert(types.NewTypeName(token.NoPos, scratch, local, object.Type()))
			return local
		}
		return "unknown"
	}
	arguments = qualifiedType().ReplaceAllStringFunc(arguments, func(match string) string {
		parts := qualifiedType().FindStringSubmatch(match)
		path, _ := url.PathUnescape(parts[1])
		if compiled := reflection.Linked(path, parts[2]); compiled != nil {
			return refer(types.NewTypeName(token.NoPos, nil, "", u.typeOf(compiled)))
		}
		return refer(u.generic(path, parts[2]))
	})
	text := refer(u.generic(t.PkgPath(), name)) + "[" + arguments
	evaluated, err := types.Eval(token.NewFileSet(), scratch, token.NoPos, text)
	if err != nil {
		return nil
	}
	u.checked[t], u.compiled[evaluated.Type] = evaluated.Type, t
	return evaluated.Type
}

// generic returns a generic type whose source is at hand, or nil.
func (u *universe) generic(path, name string) types.Object {
	if _, err := u.load(path); err != nil || u.generics[path] == nil {
		return nil
	}
	return u.generics[path].Pkg.Scope().Lookup(name)
}

// CompiledInstance returns the instance of a required package's type that compiled code uses too, or nil.
// The name has the type arguments, as reflect would give them.
func CompiledInstance(path, name string) reflect.Type {
	if required.Lookup(path) == nil {
		return nil
	}
	if t := reflection.Linked(path, name); t != nil && realtype.HasAllMethods(t) {
		return t
	}
	return nil
}
