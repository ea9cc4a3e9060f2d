// Package unpack rebuilds a bundle's closures in the process that runs them.
package unpack

import (
	"reflect"
	"strconv"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Factory makes a func value and returns it with pointers to the variables
// that it has captured, which are still zero.
type Factory = func() (fn any, variables []any)

// Inlined is what a compiled factory may return in the place of its func value.
type Inlined interface{ Closure() any }

// A Table is what a bundle's source offers to Load.
type Table struct {
	Factories []Factory
	Globals   []any // pointers to the top-level variables
	Types     []any // a nil pointer to each type
}

// NewTable takes the results of a source's table function.
func NewTable(factories []Factory, globals, types []any) Table {
	return Table{Factories: factories, Globals: globals, Types: types}
}

// Loaded is a bundle that is ready to run.
type Loaded struct {
	// Funcs follows the request's order. Each has an unnamed func type; session-bound ones are nil.
	Funcs []any
	// Inlined has, for each of Funcs, its factory's Inlined or nil.
	Inlined []any
	// States has, for each loop, a pointer to this host's copy of its state, at first zero.
	States []reflect.Value
	// Types lists the program's types, in the same order on every host.
	Types []reflect.Type
	// Objects is the captured memory that elements may point to.
	Objects *codec.Objects
	// Variables points to the captured ones.
	Variables []reflect.Value
}

// Load makes the closures and gives them their captured values.
// It sets the program's globals, so a table serves one job at a time.
func Load(table Table, values []byte) (*Loaded, error) {
	manifest, values, err := codec.Decode[Manifest](values, nil)
	if err != nil || !manifest.fits(table) {
		return nil, errDamaged
	}
	loaded := &Loaded{Funcs: make([]any, len(manifest.Funcs)), Inlined: make([]any, len(manifest.Funcs))}
	for _, pointer := range table.Types {
		loaded.Types = append(loaded.Types, reflect.TypeOf(pointer).Elem())
	}
	for _, t := range manifest.States {
		loaded.States = append(loaded.States, reflect.New(loaded.Types[t]))
	}
	// All closures are made before any variable is set, since they may hold one another.
	var closures, variables []reflect.Value
	inlined := make([]any, len(manifest.Closures))
	for i, factory := range manifest.Closures {
		fn, captured := table.Factories[factory]()
		if maker, ok := fn.(Inlined); ok {
			fn, inlined[i] = maker.Closure(), maker
		}
		closures = append(closures, reflect.ValueOf(fn))
		for _, address := range captured {
			variables = append(variables, reflect.ValueOf(address))
		}
	}
	for _, global := range manifest.Globals {
		variables = append(variables, reflect.ValueOf(table.Globals[global]))
	}
	for i, closure := range manifest.Funcs {
		if closure != Absent {
			loaded.Funcs[i], loaded.Inlined[i] = closures[closure].Interface(), inlined[closure]
		}
	}
	resolve := func(id int, t reflect.Type) (reflect.Value, error) {
		values := loaded.States
		if t.Kind() == reflect.Func {
			values = closures
		}
		if id < 0 || id >= len(values) || !values[id].CanConvert(t) {
			return reflect.Value{}, errDamaged
		}
		return values[id].Convert(t), nil
	}
	loaded.Variables = variables
	hooks := codec.Hooks{Types: TypeNames(loaded.Types), Resolve: resolve}
	loaded.Objects, err = codec.DecodeVars(values, variables, hooks)
	return loaded, err
}

// TypeNames names a program's types for its captured values.
func TypeNames(types []reflect.Type) codec.Types {
	names := new(codec.Table)
	for i, t := range types {
		names.Add(strconv.Itoa(i), t)
	}
	return names
}
