package capture

import (
	"fmt"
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

// A variable is a captured or top-level variable, with what its value holds.
type variable struct {
	linkage.Variable
	global bool
	users  int // how many closures have captured it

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
		if !data.IsValid() {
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

// analyze takes in some closures and asks what they do.
func (g *graph) analyze(funcs []reflect.Value, body bool) []root {
	roots := make([]root, len(funcs))
	question := linkage.Question{Body: body}
	for i, c := range g.add(funcs) {
		roots[i].closure = c
		if c.obstacle == nil && !slices.Contains(question.Roots, c.Factory) {
			question.Roots = append(question.Roots, c.Factory)
		}
	}
	question.Held = g.holdings()
	behaviours, err := g.linker.Analyze(question)
	for i := range roots {
		r := &roots[i]
		if err != nil && r.obstacle == nil {
			r.obstacle = fmt.Errorf("its code could not be put together (%w)", err)
		}
		globals := g.globals
		if r.obstacle == nil {
			r.behaviour = &behaviours[slices.Index(question.Roots, r.Factory)]
			globals = nil
			for _, used := range r.behaviour.Globals {
				globals = append(globals, g.globals[used])
			}
		} else if err == nil {
			globals = nil // it has no code that could name them
		}
		r.reach = reachOf([]*closure{r.closure}, globals)
	}
	return roots
}

// holdings says what code each slot's variables hold.
func (g *graph) holdings() map[linkage.Slot]linkage.Holding {
	held := map[linkage.Slot]linkage.Holding{}
	hold := func(slot linkage.Slot, v *variable) {
		if len(v.closures) == 0 && len(v.types) == 0 && len(v.states) == 0 && v.uncopyable == "" {
			return
		}
		h := held[slot]
		h.Open = h.Open || len(v.states) > 0
		h.Opaque = h.Opaque || v.uncopyable != ""
		for _, c := range v.closures {
			if c.obstacle != nil {
				h.Opaque = true
			} else {
				h.Factories = insert(h.Factories, c.Factory)
			}
		}
		for _, t := range v.types {
			if i, err := g.linker.AddType(t); err != nil {
				h.Opaque = true
			} else {
				h.Types = insert(h.Types, i)
			}
		}
		held[slot] = h
	}
	for i, v := range g.globals {
		hold(linkage.Slot{Factory: linkage.Global, Index: i}, v)
	}
	for _, c := range g.closures {
		for i, v := range c.captured {
			if c.obstacle == nil {
				hold(linkage.Slot{Factory: c.Factory, Index: i}, v)
			}
		}
	}
	return held
}

// insert adds to a sorted set.
func insert(set []int, n int) []int {
	if i, found := slices.BinarySearch(set, n); !found {
		return slices.Insert(set, i, n)
	}
	return set
}

// A reach is the part of a graph that some closures and variables lead to.
type reach struct {
	closures  []*closure
	variables []*variable
}

func reachOf(closures []*closure, variables []*variable) reach {
	var r reach
	seenClosures, seenVariables := map[*closure]bool{}, map[*variable]bool{}
	closures, variables = slices.Clone(closures), slices.Clone(variables)
	for len(closures)+len(variables) > 0 {
		for _, c := range closures {
			if !seenClosures[c] {
				seenClosures[c] = true
				r.closures, variables = append(r.closures, c), append(variables, c.captured...)
			}
		}
		closures = closures[:0]
		for _, v := range variables {
			if !seenVariables[v] {
				seenVariables[v] = true
				r.variables, closures = append(r.variables, v), append(closures, v.closures...)
			}
		}
		variables = variables[:0]
	}
	return r
}

// states lists the loops' states in a reach.
func (r reach) states() []int {
	var states []int
	for _, v := range r.variables {
		for _, state := range v.states {
			states = insert(states, state)
		}
	}
	return states
}

// variablesAt lists the variables that a slot stands for when r is called.
func (g *graph) variablesAt(r root, slot linkage.Slot) []*variable {
	if slot.Factory == linkage.Global {
		return g.globals[slot.Index:][:1]
	}
	var found []*variable
	add := func(c *closure) {
		if c.obstacle == nil && c.Factory == slot.Factory {
			found = append(found, c.captured[slot.Index])
		}
	}
	for _, c := range r.closures {
		add(c)
	}
	if len(found) == 0 { // another closure has handed it the memory, in an accumulator
		for _, c := range g.closures {
			add(c)
		}
	}
	return found
}
