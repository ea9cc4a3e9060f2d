package capture

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
)

// walk finds what a variable's value holds besides data.
func (g *graph) walk(v *variable) {
	if value := v.Address.Elem(); !g.needsWalk(value.Type()) {
		if value.Kind() == reflect.Pointer {
			v.pointsIntoState = g.overlapsState(targetOf(value))
		}
		return
	}
	visitor := codec.Visitor{
		Func: func(fn reflect.Value) { v.closures = append(v.closures, g.closure(fn)) },
		Dynamic: func(t reflect.Type) {
			if !slices.Contains(v.types, t) {
				v.types = append(v.types, t)
			}
		},
		Uncopyable: func(_ reflect.Type, what string) { v.uncopyable = what },
		Pointer: func(p reflect.Value) bool {
			if state, isState := g.stateOf(p); isState {
				v.states = insert(v.states, state)
				return false
			}
			if t := p.Type().Elem(); belongsToEngine(t) {
				v.uncopyable = "a *" + t.String()
				return false
			}
			return true
		},
	}
	if len(g.states) > 0 {
		visitor.Memory = func(start unsafe.Pointer, size uintptr) {
			v.pointsIntoState = v.pointsIntoState || g.overlapsState(regionAt(start, size))
		}
	}
	codec.Walk(v.Address, visitor)
	sortTypes(v.types)
	for _, t := range v.types {
		_, _ = g.linker.AddType(t) // holdings marks those that fail as opaque
		if part := codec.NamedPart(t); part != nil && !t.Implements(reflect.TypeFor[error]()) {
			if _, err := g.linker.AddType(part); err != nil {
				v.uncopyable = "a value of the private type " + part.String()
			}
		}
	}
}

func (g *graph) overlapsState(r region) bool {
	return slices.ContainsFunc(g.states, func(state reflect.Value) bool { return targetOf(state).overlaps(r) })
}

// needsWalk reports whether a value of type t can hold anything but data. Large captured tables mostly cannot.
func (g *graph) needsWalk(t reflect.Type) bool {
	return codec.CheckElement(t) != nil || hasPart(t, func(part reflect.Type) bool {
		return isInterface(part) || belongsToEngine(part) ||
			part.Kind() == reflect.Pointer &&
				slices.ContainsFunc(g.states, func(state reflect.Value) bool {
					return state.Type().Elem() == part.Elem()
				})
	})
}

func isInterface(t reflect.Type) bool { return t.Kind() == reflect.Interface }
func isPointer(t reflect.Type) bool   { return t.Kind() == reflect.Pointer }

func hasPart(t reflect.Type, matches func(reflect.Type) bool) bool {
	return slices.ContainsFunc(linkage.Parts(t), matches)
}

// belongsToEngine reports whether t is a stream, a loop's record or the like,
// whose insides are none of a closure's business.
func belongsToEngine(t reflect.Type) bool { return t.PkgPath() == linkage.RenoirPath }

// stateOf says which loop's state a pointer is, if any.
func (g *graph) stateOf(p reflect.Value) (int, bool) {
	i := slices.IndexFunc(g.states, func(state reflect.Value) bool {
		return state.UnsafePointer() == p.UnsafePointer() && state.Type().Elem() == p.Type().Elem()
	})
	return i, i >= 0
}

// sortTypes keeps the order of a map's entries out of a bundle's source.
func sortTypes(types []reflect.Type) {
	slices.SortStableFunc(types, func(a, b reflect.Type) int { return strings.Compare(a.String(), b.String()) })
}

// elementTypes lists a request's types, then those inside its data's interfaces.
func elementTypes(request Request) []reflect.Type {
	var dynamic []reflect.Type
	for _, data := range request.Data {
		if !data.IsValid() || !hasPart(data.Type(), isInterface) {
			continue
		}
		codec.Walk(reflection.Copy(data).Addr(), codec.Visitor{Dynamic: func(t reflect.Type) {
			if !slices.Contains(dynamic, t) {
				dynamic = append(dynamic, t)
			}
		}})
	}
	sortTypes(dynamic)
	return slices.Concat(request.Types, dynamic)
}
