// Package unpack rebuilds a bundle's closures in the process that runs them.
package unpack

import (
	"errors"
	"reflect"
)

// A Factory makes a func value and returns it with pointers to the variables
// that it has captured, which are still zero.
type Factory = func() (fn any, variables []any)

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
	// States has, for each loop, a pointer to this host's copy of its state, at first zero.
	States []reflect.Value
	// Types lists the program's types, in the same order on every host.
	Types []reflect.Type
}

// Load makes the closures and gives them their captured values.
// It sets the program's globals, so a table serves one job at a time.
func Load(table Table, values []byte) (*Loaded, error) {
	return nil, errors.New("no captured values to load")
}
