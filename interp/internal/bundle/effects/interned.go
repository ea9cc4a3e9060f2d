package effects

import (
	"cmp"
	"go/types"
	"slices"

	"github.com/renoir-go/renoir/internal/required"
)

// A package may make objects on their first use and keep them, as a lazily built table does. Unlike those
// that it has from its start, they have no names that other processes know, so only the session's own stay ==.

// addInterned notes the results of a function that both fills a variable and returns parts of it.
func (s *Survey) addInterned(signature *types.Signature) {
	for result := range signature.Results().Variables() {
		name := pointeeName(result.Type())
		if name == nil {
			continue
		}
		for _, p := range s.packages {
			if p.Path == name.Pkg().Path() && !slices.Contains(p.Interned, name.Name()) {
				p.Interned = append(p.Interned, name.Name())
			}
		}
	}
}

// pointeeName returns that of the package's type that t points to, or nil.
func pointeeName(t types.Type) *types.TypeName {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	if !ok {
		return nil
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return nil
	}
	return named.Obj()
}

// checkInterned keeps a root in the session if it may compare such a pointer with a captured one. If elements
// hold one, that goes for all roots, so that no closure works on another process's copy.
func (a *analysis) checkInterned(r *root) {
	var found *types.TypeName
	for _, other := range a.roots {
		found = cmp.Or(found, internedIn(other.signature, map[types.Type]bool{}))
	}
	for _, variable := range a.variables {
		captured := internedIn(variable.typ, map[types.Type]bool{})
		if captured != nil && r.obtains[captured] {
			found = captured
		}
	}
	if found != nil {
		r.need("a *" + found.Pkg().Name() + "." + found.Name() + ", which its package may know by its address")
	}
}

// internedIn returns one of the Interned types to which a value of type t may lead, or nil.
func internedIn(t types.Type, seen map[types.Type]bool) *types.TypeName {
	if t == nil || seen[t] {
		return nil
	}
	seen[t] = true
	if name := pointeeName(t); name != nil {
		p := required.Lookup(name.Pkg().Path())
		if p != nil && slices.Contains(p.Interned, name.Name()) {
			return name
		}
	}
	for _, part := range PartsOf(t.Underlying()) {
		if name := internedIn(part, seen); name != nil {
			return name
		}
	}
	return nil
}

// PartsOf returns the types that a type without a name is made of, but for an interface's methods.
func PartsOf(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	}
	return parts
}
