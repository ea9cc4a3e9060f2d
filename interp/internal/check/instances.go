package check

import (
	"go/types"
	"slices"
)

// Package ssa makes a copy of a generic function's local types for each instance, and does not say for which.

// SetInstance records the type arguments of the function that a local type was copied for.
func (u *Unit) SetInstance(local *types.TypeName, arguments []types.Type) {
	u.instances.Store(local, arguments)
}

// InstanceOf returns what SetInstance has recorded for a type, or nil.
func (u *Unit) InstanceOf(local *types.TypeName) []types.Type {
	recorded, _ := u.instances.Load(local)
	arguments, _ := recorded.([]types.Type)
	return arguments
}

// EachNamed visits the named types that t is made of.
func EachNamed(t types.Type, seen map[types.Type]bool, visit func(*types.Named)) {
	if seen[t] {
		return
	}
	seen[t] = true
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		visit(t)
		parts = append(slices.Collect(t.TypeArgs().Types()), t.Underlying())
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Signature:
		parts = []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	}
	for _, part := range parts {
		EachNamed(part, seen, visit)
	}
}
