// Package lower turns checked cells into the small subset of Go that Yaegi runs correctly.
//
// Package ssa makes evaluation order, loop variables, generics and closures explicit. Each of its
// functions is then printed as flat statements over registers, joined by goto. Types, constants and other
// functions are compiled values, and so are the operations that package vm supplies.
package lower

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A Linker holds the types and functions that a session's units share. It is safe for concurrent use.
type Linker struct {
	mu sync.Mutex
	tables
}

type tables struct {
	types        map[string]reflect.Type // by check.Unit.Key
	origins      map[reflect.Type]Origin
	functions    map[string]*vm.Function // by functionKey
	libraryFuncs map[unsafe.Pointer]*types.Func
}

func newTables() tables {
	return tables{
		map[string]reflect.Type{},
		map[reflect.Type]Origin{},
		map[string]*vm.Function{},
		map[unsafe.Pointer]*types.Func{},
	}
}

// An Origin is the checker's form of a type that was built at run time.
type Origin struct {
	Type types.Type
	Unit *check.Unit
}

// NewLinker returns a linker that knows no cell yet.
func NewLinker() *Linker { return &Linker{tables: newTables()} }

// Origins returns the named types, interfaces and structs with embedded fields that have been built.
func (l *Linker) Origins() map[reflect.Type]Origin {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.origins)
}

// Origin returns one of Origins.
func (l *Linker) Origin(t reflect.Type) (Origin, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	origin, ok := l.origins[realtype.Original(t)]
	return origin, ok
}

// LibraryFunc returns the library's function that a cell used as the value fn, or nil.
func (l *Linker) LibraryFunc(fn reflect.Value) *types.Func {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.libraryFuncs[realtype.FuncIdentity(fn)]
}

// Function returns the function or method that e declares, or nil if it is generic.
func (l *Linker) Function(e *catalog.Entity) *vm.Function {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.functions[e.UniqueName()]
}

// Literal returns the function literal that starts at a place in code which is not generic, or nil.
func (l *Linker) Literal(at catalog.Position) *vm.Function {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, function := range l.functions {
		code := function.Code()
		if code != nil && code.SSA.Parent() != nil && code.Unit.Position(code.SSA.Pos()) == at {
			return function
		}
	}
	return nil
}

// A Batch lowers one unit. What it makes takes effect only if all of it can be lowered.
type Batch struct {
	linker *Linker
	added  tables
	unit   *check.Unit
	// Intrinsics are the values of check.ShowFunc and its kin.
	Intrinsics map[string]reflect.Value

	program  *ssa.Program
	realized map[types.Type]reflect.Type
	linked   map[*ssa.Function]*vm.Function
	pending  []func()
	codes    map[*vm.Function]*vm.Code
	// installs fill in method tables, once their functions have code.
	installs []func() error
}

// Link calls work with a batch for unit, and then makes the batch take effect.
func (l *Linker) Link(unit *check.Unit, work func(*Batch)) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *catalog.Error:
			err = check.Errors{failure}
		default:
			err = fmt.Errorf("the interpreter cannot translate this cell: %v", failure)
		}
	}()
	b := &Batch{
		linker: l, added: newTables(), unit: unit,
		realized: map[types.Type]reflect.Type{}, linked: map[*ssa.Function]*vm.Function{},
		codes: map[*vm.Function]*vm.Code{},
	}
	work(b)
	for len(b.pending) > 0 {
		next := b.pending[0]
		b.pending = b.pending[1:]
		next()
	}
	return b.commit()
}

func (b *Batch) commit() error {
	// A goroutine of an earlier cell may call a method as soon as it is installed.
	for function, code := range b.codes {
		if function.Code() == nil {
			function.SetCode(code)
		}
	}
	for _, install := range b.installs {
		if err := install(); err != nil {
			return err
		}
	}
	for function, code := range b.codes {
		function.SetCode(code)
	}
	maps.Copy(b.linker.types, b.added.types)
	maps.Copy(b.linker.origins, b.added.origins)
	maps.Copy(b.linker.functions, b.added.functions)
	maps.Copy(b.linker.libraryFuncs, b.added.libraryFuncs)
	return nil
}

// ssa builds the unit on first use.
func (b *Batch) ssa() *ssa.Program {
	if b.program == nil {
		b.program = ssa.NewProgram(b.unit.Fset, ssa.InstantiateGenerics|ssa.BareInits|ssa.BuildSerially)
		library.CreatePackages(b.program, b.unit.Pkg.Imports())
		b.program.CreatePackage(b.unit.Pkg, b.unit.Files, withCountingRanges(b.unit.Info), false).Build()
	}
	return b.program
}
