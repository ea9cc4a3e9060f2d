// Package linkage is the contract between the engine, which handles the values
// that closures have captured, and the session, which has their source.
package linkage

import "reflect"

// Code is what a session knows about the functions and types that its cells
// have declared. Compiled Go has no Code, and its closures never travel.
type Code interface {
	// NewLinker starts an empty program. A Linker is used by one goroutine.
	NewLinker() Linker
	// Load interprets a Source's text as a fresh program and returns its table.
	Load(source Source) (Table, error)
	// Methods returns those of a cell's type, or of a pointer to one, by name, as funcs that take the receiver first.
	Methods(t reflect.Type) map[string]reflect.Value
}

// A Table is what a loaded program offers. It has no name of its own, so that it can be
// assigned to unpack.Table, which job processes link without this package.
type Table = struct {
	// Each factory makes a func value, and returns it with pointers to the variables that it has captured.
	Factories []func() (fn any, variables []any)
	Globals   []any // pointers to the top-level variables
	Types     []any // a nil pointer to each type
}

// A Linker gathers the declarations that some closures and types reach.
type Linker interface {
	// AddFunc adds a func value's code. If it fails, because the value has no
	// source that can travel, the Closure still lists the variables that are known.
	AddFunc(fn reflect.Value) (Closure, error)
	// AddType adds a type and returns its index in the program's table.
	// It fails if no Go source can name the type.
	AddType(t reflect.Type) (int, error)
	// AddImplementers adds the session's types that the interfaces in a value of type t may hold.
	AddImplementers(t reflect.Type)
	// AddErrorTypes adds the types of the errors that the code added so far makes, so that a job's failure can travel.
	AddErrorTypes()
	// Globals lists, in the table's order, the top-level variables that the
	// code added so far mentions. Later calls only append to the list.
	Globals() []Variable
	// Types lists the table's types by index.
	Types() []reflect.Type
	// Boxed lists the types that may travel inside the interfaces of the table's
	// types: those that the code puts into interfaces, and the table's own.
	Boxed() []reflect.Type
	// Analyze says what calling each of the question's roots may do.
	Analyze(q Question) ([]Behaviour, error)
	// Parsers lists the code and the variables that the Unmarshal and Scan methods of a type and its parts use.
	Parsers(t reflect.Type) ([]Declaration, []Variable)
	// Source renders the program for a job process.
	Source() (Source, error)
}

// A Closure is a func value taken apart.
type Closure struct {
	Factory   int        // which of the table's factories makes such a value
	Variables []Variable // what it has captured, in the factory's order
	Text      string     // its code, unless a library made it
	At        Position
}

// A Variable is a captured or top-level variable of the session.
type Variable struct {
	Name    string
	Address reflect.Value // a pointer to it
}

// Source is one Go file of package main. It imports standard packages and, for
// the PortableNames only, package renoir. It leaves the name main and all names
// that start with "renoir_" to other files, and shadows nothing predeclared.
type Source struct {
	Text []byte
	// Lines holds the cell position of each line of Text, from line 1. Generated lines have none.
	Lines []Position
}

// Names that other files of a job's package main can rely on.
const (
	// SourceFile is the name to give a Source's file, by which stack traces refer to it.
	SourceFile = "bundle.go"
	// TableFunc is declared by a Source. It returns the arguments of unpack.NewTable.
	TableFunc = "renoir_table"
	// FactoryPrefix and a factory's index name its function. Unless the code is generic, that
	// function's last statement returns the func value's own expression, and the variables.
	FactoryPrefix = "renoir_closure"
	// TypePrefix and a type's index make an alias that a Source declares.
	TypePrefix = "renoir_type"
	// WholePackage starts a line with the path of a required package, of whose code the program must lack
	// nothing. Values of its private types may arrive, which the Source itself would never make.
	WholePackage = "//renoir:whole "
	// RenoirPath is the import path under which a Source expects the PortableNames.
	RenoirPath = "github.com/renoir-go/renoir/engine/renoir"
)

// PortableNames lists the part of package renoir that a job process has.
func PortableNames() []string {
	return []string{"Replica", "Span", "WindowOp", "WindowContinue", "WindowCommit", "WindowDiscard", "GroupByHash"}
}

// Position returns the place in a cell that a line of the text came from.
func (s Source) Position(line int) (Position, bool) {
	if line < 1 || line > len(s.Lines) || s.Lines[line-1].Line == 0 {
		return Position{}, false
	}
	return s.Lines[line-1], true
}

// A Position is a place in a cell. Column is 0 where only the line is known.
type Position struct {
	File         string
	Line, Column int
}
