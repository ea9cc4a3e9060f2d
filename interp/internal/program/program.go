// Package program is the Go program that a session's cells build up: it checks, lowers and runs one cell after another.
package program

import (
	"cmp"
	"context"
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/journal"
	"github.com/renoir-go/renoir/interp/internal/lower"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// Options says where a program's messages go. Any of them may be nil.
type Options struct {
	// Show receives the values of a cell's last expression, on the cell's goroutine.
	Show func(values ...any)
	// Note is told what has followed an edit, and what is stale.
	Note func(string)
	// Stray receives the panic of a goroutine whose cell has ended.
	Stray func(error)
	// Speed is called on a cell's goroutine before its statements. It may have their calls run elsewhere,
	// and tells skipping of those.
	Speed func(skipping func(*vm.Call)) (stop func())
}

// A Program runs one cell at a time. Its other methods may be called from any goroutine meanwhile.
type Program struct {
	options Options
	catalog *catalog.Catalog
	linker  *lower.Linker
	journal *journal.Journal
	// stale is what the user has been told is so.
	stale journal.Report
	// edited is set from a declaration that replaces something until the streams have been checked against it.
	edited bool
	// rerunning leaves the notes on what has followed to the report of Rerun.
	rerunning bool
	// dormant holds the declarations that do not compile with today's packages.
	dormant []*catalog.Entity
	// tasks holds those of the cells whose goroutines may be running.
	tasks []*vm.Task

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
	p.journal = journal.New(p.catalog)
	p.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// Close stops the goroutines that cells have left running.
func (p *Program) Close() { p.end() }

// Catalog returns what the cells have declared. It changes only between cells.
func (p *Program) Catalog() *catalog.Catalog { return p.catalog }

// Journal returns the log of what has run. It changes while a cell runs.
func (p *Program) Journal() *journal.Journal { return p.journal }

// Run runs a cell. The error is a check.Errors if nothing ran, a *vm.Panic, or that of ctx.
func (p *Program) Run(ctx context.Context, source *catalog.Source) error {
	if err := realtype.Verify(); err != nil {
		return err
	}
	cell, uses, err := p.prepare(ctx, source, p.Catalog, p.options.Show)
	warned := p.journal.StaleAmong(uses)
	p.note(warned.StaleNotes())
	if err == nil {
		err = p.run(ctx, cell, nil)
	}
	p.note(p.newlyStale(ctx).Without(warned).StaleNotes())
	return err
}

func (p *Program) note(notes []string) {
	for _, note := range notes {
		p.options.Note(note)
	}
}

func (p *Program) noteFollowed(followed journal.Report) {
	if !p.rerunning {
		p.note(followed.FollowNotes())
	}
}

// A linkedCell is ready to run.
type linkedCell struct {
	*check.Cell
	statements func()
	// finished is called once the first n statements have run.
	finished func(n int)
}

// prepare makes a cell's declarations take effect, and the streams that it uses follow all edits.
// It returns what the cell uses even with an error.
func (p *Program) prepare(
	ctx context.Context, source *catalog.Source, scope func() *catalog.Catalog, show func(...any),
) (*linkedCell, []journal.Use, error) {
	for {
		var uses []journal.Use
		cell, err := p.declareCell(scope(), source, show)
		if err == nil {
			uses = p.journal.Uses(cell.Cell)
		} else {
			uses = p.journal.Mentions(source.Text)
		}
		retyped, remadeAny := p.catchUp(ctx, uses)
		switch {
		case ctx.Err() != nil && remadeAny:
			return cell, nil, cmp.Or(err, ctx.Err())
		case retyped: // the cell was checked against a variable's earlier type
			continue
		case remadeAny && err == nil:
			uses = p.journal.Uses(cell.Cell)
		}
		return cell, uses, err
	}
}

func (p *Program) declareCell(scope *catalog.Catalog, source *catalog.Source, show func(...any)) (*linkedCell, error) {
	checked, err := check.Check(scope, source)
	if err != nil {
		return nil, err
	}
	return p.declare(checked, show)
}

func (p *Program) link(checked *check.Cell, show func(...any)) (*linkedCell, error) {
	cell := &linkedCell{Cell: checked}
	var statements *vm.Function
	err := p.linker.Link(cell.Unit, func(b *lower.Batch) {
		b.Intrinsics = map[string]reflect.Value{
			check.ShowFunc:      reflect.ValueOf(showFunc(show, cell.ShownErrors)),
			check.ShowErrorFunc: reflect.ValueOf(func(err any) { showFunc(show, []bool{true})(err) }),
			check.StepFunc:      reflect.ValueOf(func(n int) { cell.finished(n) }),
		}
		statements = b.LowerAll()
	})
	if err != nil {
		return nil, err
	}
	cell.statements = statements.Value().Interface().(func())
	return cell, nil
}

// run runs a cell's statements. earlier is the one statement that they repeat, if any.
func (p *Program) run(ctx context.Context, cell *linkedCell, earlier *journal.Statement) error {
	recording := p.journal.Record(cell.Cell, earlier)
	err := p.record(ctx, cell, recording)
	p.follow(recording.Close(err))
	return err
}

func (p *Program) record(ctx context.Context, cell *linkedCell, recording *journal.Recording) error {
	entering := func(code *vm.Code) {
		if !recording.Enter(code) {
			panic(errRefused)
		}
	}
	cell.finished = func(n int) {
		if recording.Finish(n) {
			vm.Watch(entering)
		}
	}
	spared, err := p.execute(ctx, recording.UsesChannelVariable, func() {
		if files, again := recording.Repeats(); again {
			vm.Repeat(files)
		}
		if recording.RepeatsWait() {
			vm.Mute()
		}
		// What is made again unasked must be watched to its end, for what it may not do.
		if p.options.Speed != nil && !recording.IsRemaking() {
			defer p.options.Speed(recording.Skip)()
		}
		stop := vm.Watch(entering)
		defer stop()
		cell.statements()
	})
	recording.Spared = spared
	return err
}

func showFunc(show func(...any), isError []bool) func(...any) {
	return func(values ...any) {
		for i := len(values) - 1; i >= 0; i-- {
			if values[i] == nil && i < len(isError) && isError[i] {
				values = slices.Delete(values, i, i+1)
			}
		}
		if len(values) > 0 {
			show(values...)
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
