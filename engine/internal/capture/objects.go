package capture

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/linkage"
)

// Objects returns the captured memory that elements may point to, for a job that has not been packed.
func (b *Bundle) Objects() *codec.Objects {
	roles := b.roles()
	if roles == nil {
		return nil
	}
	var variables []reflect.Value
	for _, v := range b.reach(b.isMobile).variables {
		variables = append(variables, v.Address)
	}
	return codec.FindObjects(variables, codec.Hooks{Extern: b.graph.stateOf, Role: roles})
}

// DetachedObjects is Objects with the values that were packed, whatever has become of the session's own.
func (p *Packed) DetachedObjects() *codec.Objects {
	if p.Objects.Len() == 0 {
		return nil
	}
	var copies []reflect.Value
	for _, v := range p.variables {
		copies = append(copies, reflect.New(v.Type().Elem()))
	}
	nothing := func(_ int, t reflect.Type) (reflect.Value, error) { return reflect.Zero(t), nil }
	// Pack wrote these bytes, so they can be read.
	_, values, _ := codec.Decode[unpack.Manifest](p.Values, nil)
	objects, _ := codec.DecodeVars(values, copies, codec.Hooks{Types: unpack.TypeNames(p.Types), Resolve: nothing})
	return objects
}

// nameErrors lets the errors that variables hold keep their identity beyond the job, unless it may write to them.
func (b *Bundle) nameErrors(variables []*variable) {
	for _, v := range variables {
		err, isError := reflect.TypeAssert[error](v.Address.Elem())
		if isError && !b.mayWriteTo(reflect.TypeOf(err)) {
			codec.NameError(err)
		}
	}
}

// withErrors adds to some roles, which may be nil, one for the errors that lie deeper in variables
// than nameErrors looks. A job that fails with one of those then has the very one for its cause.
func withErrors(roles func(reflect.Type) codec.Role, variables []*variable) func(reflect.Type) codec.Role {
	isError := func(t reflect.Type) bool { return isPointer(t) && t.Implements(reflect.TypeFor[error]()) }
	holdsError := func(v *variable) bool {
		return hasPart(v.Address.Type().Elem(), isError) || slices.ContainsFunc(v.types, isError)
	}
	if !slices.ContainsFunc(variables, holdsError) {
		return roles
	}
	return func(t reflect.Type) codec.Role {
		role := codec.Unshared
		if roles != nil {
			role = roles(t)
		}
		if role == codec.Unshared && isError(reflect.PointerTo(t)) {
			return codec.Constant
		}
		return role
	}
}

// MayPoint reports whether values of a type can hold pointers that users could compare.
func MayPoint(t reflect.Type) bool {
	return codec.NeedsCopy(t) && (hasPart(t, isPointer) || hasPart(t, isInterface))
}

// roles returns a function for codec.Hooks, or nil if no element can point to captured memory.
func (b *Bundle) roles() func(reflect.Type) codec.Role {
	shared := slices.ContainsFunc(b.Facts, func(f Facts) bool { return f.SharesCaptured })
	given := slices.ContainsFunc(b.request.Data, func(v reflect.Value) bool {
		return v.IsValid() && MayPoint(v.Type())
	})
	if b.code == nil || !shared && !given {
		return nil
	}
	var pointers []reflect.Type // and interfaces, which may hold any
	for _, t := range b.request.Types {
		for _, part := range linkage.Parts(t) {
			if isPointer(part) || isInterface(part) {
				pointers = append(pointers, part)
			}
		}
	}
	if len(pointers) == 0 {
		return nil
	}
	known := map[reflect.Type]codec.Role{}
	return func(t reflect.Type) codec.Role {
		role, ok := known[t]
		if !ok {
			role = b.roleOf(t, pointers)
			known[t] = role
		}
		return role
	}
}

func (b *Bundle) roleOf(t reflect.Type, pointers []reflect.Type) codec.Role {
	pointsInto := func(pointer reflect.Type) bool {
		return isInterface(pointer) || hasPart(t, func(part reflect.Type) bool { return mayReferTo(pointer, part) })
	}
	switch {
	case !slices.ContainsFunc(pointers, pointsInto):
		return codec.Unshared
	case b.mayWriteTo(reflect.PointerTo(t)):
		return codec.Writable
	}
	return codec.Constant
}

// mayWriteTo reports, by types, whether a closure may write through an argument to memory that a value leads to.
func (b *Bundle) mayWriteTo(t reflect.Type) bool {
	parts := b.partsOf(t)
	for _, r := range b.roots {
		if r.behaviour == nil {
			if !r.isForeign() {
				return true
			}
			continue
		}
		for _, write := range r.behaviour.ArgumentWrites {
			for _, reference := range b.writtenThrough(r.fn.Type().In(write.Slot.Index), write) {
				if slices.ContainsFunc(parts, func(part reflect.Type) bool { return mayReferTo(reference, part) }) {
					return true
				}
			}
		}
	}
	return false
}

// mayReferTo reports whether a pointer, slice or map may refer to a part of some value, or be that part.
func mayReferTo(reference, part reflect.Type) bool {
	same := func(a, b reflect.Type) bool {
		return a.Kind() == b.Kind() && !isInterface(b) && a.ConvertibleTo(b) || a == b
	}
	switch target := reference.Elem(); {
	case isPointer(reference) || target.Kind() == reflect.Struct: // the analysis tells one way to a recursive type
		return same(part, target)
	case part.Kind() == reflect.Array:
		return same(part.Elem(), target)
	}
	return same(part, reference)
}

// writtenThrough returns the types of the pointers, slices and maps whose targets a write may mean.
func (b *Bundle) writtenThrough(param reflect.Type, write linkage.Access) (references []reflect.Type) {
	// The engine's own pointer to an accumulator, or to one side of a join.
	if len(write.Path) == 1 && !write.Beyond && isPointer(param) && !slices.Contains(b.request.Types, param) {
		return nil
	}
	t, path := param, write.Path
	for len(path) > 0 && !isInterface(t) {
		switch {
		case t.Kind() == reflect.Array:
			t = t.Elem()
			continue
		case path[0] != linkage.Indirect:
			t = t.Field(path[0]).Type
		case t.Kind() == reflect.Map:
			references = []reflect.Type{t}
			t = reflect.StructOf([]reflect.StructField{{Name: "Key", Type: t.Key()}, {Name: "Value", Type: t.Elem()}})
		default:
			references, t = []reflect.Type{t}, t.Elem()
		}
		path = path[1:]
	}
	if len(path) == 0 && !write.Beyond {
		return references
	}
	return slices.DeleteFunc(b.partsOf(t), func(part reflect.Type) bool {
		return !isPointer(part) && part.Kind() != reflect.Slice && part.Kind() != reflect.Map
	})
}

// partsOf is linkage.Parts, with the job's types that its interfaces may hold.
func (b *Bundle) partsOf(t reflect.Type) []reflect.Type {
	parts := linkage.Parts(t)
	for i := 0; i < len(parts); i++ {
		if !isInterface(parts[i]) {
			continue
		}
		for _, held := range b.heldBy(parts[i]) {
			for _, part := range linkage.Parts(held) {
				if !slices.Contains(parts, part) {
					parts = append(parts, part)
				}
			}
		}
	}
	return parts
}

func (b *Bundle) heldBy(iface reflect.Type) (held []reflect.Type) {
	for _, t := range b.graph.linker.Boxed() {
		held = append(held, t, reflect.PointerTo(t))
	}
	return slices.DeleteFunc(held, func(t reflect.Type) bool { return !t.Implements(iface) })
}
