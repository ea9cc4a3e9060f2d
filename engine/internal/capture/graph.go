package capture

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/codec"
	"github.com/renoir-go/renoir/engine/linkage"
)

// A graph holds the closures and variables that some func values lead to:
// closures capture variables, whose values hold further closures.
type graph struct {
	linker linkage.Linker
	states []reflect.Value

	closures  map[unsafe.Pointer]*closure
	variables map[variableKey]*variable
	globals   []*variable // in the linker's order
	unwalked  []*variable
}

// A closure is one func value.
type closure struct {
	linkage.Closure
	fn       reflect.Value
	captured []*variable
	// obstacle says why its code cannot travel, if it cannot.
	obstacle error
}

// isForeign reports whether the closure is not the users' own code.
func (c *closure) isForeign() bool { return c.Text == "" }

// A variable is a captured or top-level variable, with what its value holds.
type variable struct {
	linkage.Variable
	global bool
	// private says that it is a library's, so that its name would mean nothing to the user.
	private bool
	users   int // how many closures have captured it

	// plain says that it holds none of what follows, by its type.
	plain    bool
	closures []*closure
	types    []reflect.Type // in its interfaces
	states   []int
	// pointsIntoState says that it refers to a part of a loop's state.
	pointsIntoState bool
	// uncopyable names something in it that cannot travel, as in "a channel".
	uncopyable string
}

// Variables of size zero may share an address.
type variableKey struct {
	address unsafe.Pointer
	typ     reflect.Type
}

func keyOf(v linkage.Variable) variableKey {
	return variableKey{v.Address.UnsafePointer(), v.Address.Type()}
}

func newGraph(code Code, states []reflect.Value) *graph {
	return &graph{
		linker:    code.NewLinker(),
		states:    states,
		closures:  map[unsafe.Pointer]*closure{},
		variables: map[variableKey]*variable{},
	}
}

// identity returns the word that a func value is, which tells apart the closures of one literal.
func identity(fn reflect.Value) unsafe.Pointer {
	return *(*unsafe.Pointer)(addressable(fn).UnsafePointer())
}

// addressable returns a pointer to a copy of v.
func addressable(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	return p
}

// add takes in some func values and all that they lead to.
func (g *graph) add(funcs []reflect.Value) []*closure {
	added := make([]*closure, len(funcs))
	for i, fn := range funcs {
		added[i] = g.closure(fn)
	}
	for {
		for _, global := range g.linker.Globals()[len(g.globals):] {
			v := g.variable(global)
			v.global = true
			g.globals = append(g.globals, v)
		}
		if len(g.unwalked) == 0 {
			return added
		}
		batch := g.unwalked
		g.unwalked = nil
		for _, v := range batch {
			g.walk(v)
		}
	}
}

func (g *graph) closure(fn reflect.Value) *closure {
	id := identity(fn)
	if known := g.closures[id]; known != nil {
		return known
	}
	c := &closure{fn: fn}
	g.closures[id] = c
	c.Closure, c.obstacle = g.linker.AddFunc(fn)
	for _, captured := range c.Variables {
		v := g.variable(captured)
		v.users++
		v.private = c.isForeign()
		c.captured = append(c.captured, v)
	}
	return c
}

func (g *graph) variable(declared linkage.Variable) *variable {
	key := keyOf(declared)
	if g.variables[key] == nil {
		g.variables[key] = &variable{Variable: declared}
		g.unwalked = append(g.unwalked, g.variables[key])
	}
	return g.variables[key]
}

func (g *graph) walk(v *variable) {
	if v.plain = isPlain(v.Address.Type().Elem(), nil); v.plain {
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
			for _, state := range g.states {
				v.pointsIntoState = v.pointsIntoState || targetOf(state).overlaps(regionAt(start, size))
			}
		}
	}
	codec.Walk(v.Address, visitor)
	sortTypes(v.types)
	for _, t := range v.types {
		_, _ = g.linker.AddType(t) // holdings marks those that fail as opaque
	}
}

// isPlain reports whether t is made of numbers, strings and times, in slices,
// maps and the users' structs. Large captured tables mostly are, and need no walk.
func isPlain(t reflect.Type, outer []reflect.Type) bool {
	if slices.Contains(outer, t) || !codec.NeedsCopy(t) && codec.CheckElement(t) == nil {
		return true
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return isPlain(t.Elem(), outer)
	case reflect.Map:
		return isPlain(t.Key(), outer) && isPlain(t.Elem(), outer)
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlain(field.Type, outer) {
				return false
			}
		}
		return codec.CheckElement(t) == nil
	}
	return false
}

// belongsToEngine reports whether t is a stream, a loop's record or the like,
// whose insides are none of a closure's business.
func belongsToEngine(t reflect.Type) bool { return t.PkgPath() == RenoirPath }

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
		if !data.IsValid() || isPlain(data.Type(), nil) {
			continue
		}
		codec.Walk(addressable(data), codec.Visitor{Dynamic: func(t reflect.Type) {
			if !slices.Contains(dynamic, t) {
				dynamic = append(dynamic, t)
			}
		}})
	}
	sortTypes(dynamic)
	return slices.Concat(request.Types, dynamic)
}
