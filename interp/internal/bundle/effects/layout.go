package effects

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A slot is a place in a value that refers to other memory: a pointer, slice,
// map, channel, func or interface. All elements of an array share their slots.
type slot struct {
	// typ is nil for the one slot that stands for the private fields of a library's struct.
	typ  types.Type
	path linkage.Path
}

// layout flattens a type into its slots.
func (p *Program) layout(t types.Type) []slot {
	if basic, ok := t.(*types.Basic); t == nil || ok && basic.Kind() != types.UnsafePointer {
		return nil
	}
	if known := p.layouts.At(t); known != nil {
		return known.([]slot)
	}
	var slots []slot
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() == types.UnsafePointer {
			slots = []slot{{}}
		}
	case *types.Array:
		slots = p.layout(u.Elem())
	case *types.Tuple:
		for v := range u.Variables() {
			slots = append(slots, p.layout(v.Type())...)
		}
	case *types.Struct:
		slots = p.structLayout(u)
	default:
		slots = []slot{{typ: t}}
	}
	p.layouts.Set(t, slots)
	return slots
}

func (p *Program) structLayout(s *types.Struct) []slot {
	var slots []slot
	hidden := false
	for i := range s.NumFields() {
		field := s.Field(i)
		if p.isHidden(field) {
			// What a time.Time points to never changes.
			hidden = hidden || field.Pkg().Path() != "time"
			continue
		}
		for _, inner := range p.layout(field.Type()) {
			slots = append(slots, slot{inner.typ, slices.Concat(linkage.Path{i}, inner.path)})
		}
	}
	if hidden {
		slots = append(slots, slot{})
	}
	return slots
}

// isHidden reports whether the bundle's code cannot reach a field, even by promotion.
func (p *Program) isHidden(field *types.Var) bool {
	return !field.Exported() && !field.Embedded() && field.Pkg() != nil && field.Pkg() != p.pkg.Pkg
}

func (p *Program) size(t types.Type) int { return len(p.layout(t)) }

// fieldOffset returns the first slot of a struct's field.
func (p *Program) fieldOffset(t types.Type, field int) int {
	s, offset := t.Underlying().(*types.Struct), 0
	for i := range field {
		if !p.isHidden(s.Field(i)) {
			offset += p.size(s.Field(i).Type())
		}
	}
	return offset
}

// pointee returns the type of the memory that a pointer, slice, map or channel
// refers to, and nil for other types.
func pointee(t types.Type) types.Type {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return u.Elem()
	case *types.Slice:
		return u.Elem()
	case *types.Chan:
		return u.Elem()
	case *types.Map:
		return types.NewStruct([]*types.Var{
			types.NewField(token.NoPos, nil, "Key", u.Key(), false),
			types.NewField(token.NoPos, nil, "Value", u.Elem(), false),
		}, nil)
	}
	return nil
}
