package capture

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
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

	// vetter, if not nil, sees variables before they are walked. Its refusal leaves the graph unfinished.
	vetter  *codec.Vetter
	refusal error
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

func newGraph(code linkage.Code, states []reflect.Value) *graph {
	return &graph{
		linker:    code.NewLinker(),
		states:    states,
		closures:  map[unsafe.Pointer]*closure{},
		variables: map[variableKey]*variable{},
	}
}

// identity returns the word that a func value is, which tells apart the closures of one literal.
func identity(fn reflect.Value) unsafe.Pointer {
	return *(*unsafe.Pointer)(reflection.Copy(fn).Addr().UnsafePointer())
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
		if g.vetter != nil {
			g.refusal = vet(g.vetter, batch)
		}
		if g.refusal != nil {
			return added
		}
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
