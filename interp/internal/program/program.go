// Package program is the Go program that a session's cells build up: it checks, lowers and runs one cell after another.
package program

import (
	"context"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/lower"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// Options says where a program's messages go. Any of them may be nil.
type Options struct {
	// Show receives the values of a cell's last expression, on the cell's goroutine.
	Show func(values ...any)
	// Note is told when earlier code keeps an earlier definition.
	Note func(string)
	// Stray receives the panic of a goroutine whose cell has ended.
	Stray func(error)
}

// A Program runs one cell at a time. Its other methods may be called from any goroutine meanwhile.
type Program struct {
	options Options
	catalog *catalog.Catalog
	linker  *lower.Linker
	// dependents is all the code that a later declaration may affect.
	dependents []*dependent

	lifetime context.Context
	end      context.CancelFunc
}

// New returns a program with no cells.
func New(options Options) *Program {
	if options.Show == nil {
		options.Show = func(...any) {}
	}
	if options.Note == nil {
		options.Note = func(string) {}
	}
	if options.Stray == nil {
		options.Stray = func(error) {}
	}
	p := &Program{options: options, catalog: catalog.New(), linker: lower.NewLinker()}
	p.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// Close stops the goroutines that cells have left running.
func (p *Program) Close() { p.end() }

// Catalog returns what the cells have declared. It changes only between cells.
func (p *Program) Catalog() *catalog.Catalog { return p.catalog }

// Run runs a cell. The error is a check.Errors if nothing ran, a *vm.Panic, or that of ctx.
func (p *Program) Run(ctx context.Context, source *catalog.Source) error {
	if err := realtype.Verify(); err != nil {
		return err
	}
	cell, err := check.Check(p.catalog, source)
	if err != nil {
		return err
	}
	earlierTypes := p.typesGainingMethods(cell)
	var statements *vm.Function
	var declared atomic.Int64
	err = p.linker.Link(cell.Unit, func(b *lower.Batch) {
		b.Intrinsics = map[string]reflect.Value{
			check.ShowFunc:     reflect.ValueOf(p.showFunc(cell.ShownErrors)),
			check.DeclaredFunc: reflect.ValueOf(func(n int) { declared.Store(int64(n)) }),
		}
		statements = b.LowerAll()
	})
	if err != nil {
		return err
	}
	if err := p.declare(cell, earlierTypes); err != nil {
		return err
	}
	err = p.execute(ctx, statements.Value().Interface().(func()))
	// A variable exists once it has its value, so a cell that fails half way hides no earlier one.
	for _, v := range cell.Variables[:declared.Load()] {
		p.catalog.Bind(v.Entity)
		p.noteKept(v.Previous, v.Entity)
	}
	p.track(cell)
	return err
}

func (p *Program) showFunc(isError []bool) func(...any) {
	return func(values ...any) {
		for i := len(values) - 1; i >= 0; i-- {
			if values[i] == nil && i < len(isError) && isError[i] {
				values = slices.Delete(values, i, i+1)
			}
		}
		if len(values) > 0 {
			p.options.Show(values...)
		}
	}
}

// TypeOrigin returns the checker's form of a type that was built for a cell.
func (p *Program) TypeOrigin(t reflect.Type) (types.Type, *check.Unit, bool) {
	origin, ok := p.linker.Origin(t)
	return origin.Type, origin.Unit, ok
}

// BuiltTypes lists, in no order, the types for which TypeOrigin has an answer.
func (p *Program) BuiltTypes() []reflect.Type {
	built := slices.Collect(maps.Keys(p.linker.Origins()))
	for _, t := range built {
		realtype.Expose(t)
	}
	return built
}

// RealType returns the run-time form of a type of unit, or nil if it has none.
func (p *Program) RealType(unit *check.Unit, t types.Type) (real reflect.Type) {
	if err := p.linker.Link(unit, func(b *lower.Batch) { real = b.RealType(t) }); err != nil {
		return nil
	}
	realtype.Expose(real)
	return real
}

// LibraryFunc returns the compiled function that a cell named as the value fn, or nil.
func (p *Program) LibraryFunc(fn reflect.Value) *types.Func { return p.linker.LibraryFunc(fn) }

// CodeOf returns the code of a function or method that is not generic, or nil.
func (p *Program) CodeOf(e *catalog.Entity) *vm.Code {
	if function := p.linker.Function(e); function != nil {
		return function.Code()
	}
	return nil
}
