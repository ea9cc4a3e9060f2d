package program

import (
	"context"
	"errors"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/journal"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/lower"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A program goes on in a process that has more packages. The catalog and the journal get there as they are, and
// all declarations are checked and lowered again. Values are copied (see values.go). Streams cannot be, so they
// are made again as after an edit. What is left is stale. No job runs again, and no effect repeats.

// A Relink says why a program changes process.
type Relink struct {
	// Cause completes "it could not be kept when".
	Cause string
	// Changed lists the packages whose code will differ, and Change says so.
	Changed []string
	Change  string
}

func (r Relink) changes(path string) bool { return slices.Contains(r.Changed, path) }

// A savedState is all that one process leaves to the next.
type savedState struct {
	Relink
	catalog *catalog.Catalog
	journal *journal.Journal
	lastID  int64
	stale   journal.Report
	dormant []*catalog.Entity

	variables []*catalog.Entity
	groups    []*valueGroup
	// obstacles says, by slot, why a value is in no group.
	obstacles map[int]string
}

// A Saved is a program in the form in which it changes process.
type Saved struct {
	State []byte
	// Values has each group's. They are kept apart, since they may be large.
	Values [][]byte
	// Hidden names the library's private types that variables have, by path and name.
	Hidden [][2]string
	// Goroutines says that some which cells have started are running.
	Goroutines bool
}

// Save copies the program, and leaves it as it is.
func (p *Program) Save(relink Relink) (*Saved, error) {
	b := &savedState{Relink: relink, catalog: p.catalog, journal: p.journal, stale: p.stale, dormant: p.dormant}
	b.variables = slices.DeleteFunc(p.catalog.All(), func(e *catalog.Entity) bool { return !e.Address.IsValid() })
	saved := &Saved{Goroutines: p.hasGoroutines()}
	saved.Values = p.pack(b, saved.Goroutines)
	b.lastID = catalog.LastID()

	hooks := stateHooks()
	hooks.Extern = func(v reflect.Value) (int, bool) {
		named, ok := reflect.TypeAssert[*types.Named](v)
		if !ok {
			return 0, false
		}
		saved.Hidden = append(saved.Hidden, [2]string{named.Obj().Pkg().Path(), named.Obj().Name()})
		return len(saved.Hidden) - 1, true
	}
	var err error
	saved.State, err = engine.EncodeValues([]reflect.Value{reflect.ValueOf(b)}, hooks)
	return saved, err
}

func stateHooks() engine.ValueHooks {
	return engine.ValueHooks{
		Types: &typeList{reflect.TypeFor[types.Named]()},
		Omits: func(t reflect.Type) bool { return t == reflect.TypeFor[reflect.Value]() },
	}
}

// unknownType stands for a private type that this process cannot find.
var unknownType = types.NewNamed(types.NewTypeName(token.NoPos, nil, "unknown", nil), types.NewStruct(nil, nil), nil)

// Restore makes an empty program go on from another's Save. Its engine must be open.
func (p *Program) Restore(ctx context.Context, saved *Saved) (notes []string, err error) {
	if err := realtype.Verify(); err != nil {
		return nil, err
	}
	hooks := stateHooks()
	hooks.Resolve = func(i int, _ reflect.Type) (reflect.Value, error) {
		if compiled := reflection.Linked(saved.Hidden[i][0], saved.Hidden[i][1]); compiled != nil {
			return reflect.ValueOf(library.TypeOf(compiled)), nil
		}
		return reflect.ValueOf(unknownType), nil
	}
	b := new(savedState)
	if err := engine.DecodeValues(saved.State, []reflect.Value{reflect.ValueOf(b)}, hooks); err != nil {
		return nil, err
	}
	catalog.ContinueAfter(b.lastID)
	p.catalog, p.journal, p.stale = b.catalog, b.journal, b.stale
	notes, err = p.declareAll(b)
	if err != nil {
		return nil, err
	}
	p.unpack(b, saved.Values)
	for _, s := range p.journal.Incomplete() {
		p.refill(ctx, s)
	}
	if len(b.Changed) > 0 {
		p.journal.Outdate(b.changes, b.Change)
		p.edited = true
	}
	return notes, nil
}

// NoteStale tells what has become stale.
func (p *Program) NoteStale(ctx context.Context) { p.note(p.newlyStale(ctx).StaleNotes()) }

// declareAll links every declaration. Those that a package's edit has broken lie dormant until the next edit.
func (p *Program) declareAll(b *savedState) (notes []string, err error) {
	for _, e := range b.dormant {
		if p.catalog.Current(e) == nil {
			p.catalog.Bind(e)
		}
	}
	var roots []*catalog.Definition
	for _, c := range b.groups {
		roots = append(roots, c.definitions()...)
	}
	for _, copied := range p.journal.Copies() {
		roots = append(roots, copied.Of.Definition)
	}
	entities := p.catalog.All(roots...)
	drop := func(faulty func(*catalog.Definition) bool, reason string) {
		for _, e := range dependents(entities, faulty) {
			wasCurrent := p.catalog.Drop(e)
			switch {
			case e.Kind == catalog.Var:
				p.journal.Lose(e, journal.NotKept(b.Cause, "its type is gone"))
				continue
			case wasCurrent:
				p.dormant = append(p.dormant, e)
				notes = append(notes, e.FullName()+" is set aside, since "+journal.DoesNotCompile(reason))
			}
			entities = slices.DeleteFunc(entities, func(other *catalog.Entity) bool { return other == e })
		}
	}
	drop(func(d *catalog.Definition) bool {
		return slices.ContainsFunc(d.Refs, func(ref catalog.Ref) bool { return ref.Hidden == unknownType })
	}, "a type is gone")

	for range len(entities) + 1 {
		err = p.linkAll(entities)
		faults, ok := errors.AsType[check.Errors](err)
		if !ok {
			break
		}
		fault := faults[0]
		drop(func(d *catalog.Definition) bool {
			return d.Source == fault.Source && d.Start <= fault.Offset && fault.Offset <= d.End
		}, firstLine(faults[:1].Error()))
	}
	return notes, err
}

// dependents returns the entities whose definitions are faulty, and the code that uses those.
func dependents(entities []*catalog.Entity, faulty func(*catalog.Definition) bool) (found []*catalog.Entity) {
	usesFound := func(ref catalog.Ref) bool { return slices.Contains(found, ref.Entity) }
	for before := -1; before != len(found); {
		before = len(found)
		for _, e := range entities {
			d := e.Definition
			if !slices.Contains(found, e) && (faulty(d) || slices.ContainsFunc(d.Refs, usesFound)) {
				found = append(found, e)
			}
		}
	}
	return found
}

func (p *Program) linkAll(entities []*catalog.Entity) error {
	var definitions []*catalog.Definition
	for _, e := range entities {
		if !slices.Contains(definitions, e.Definition) {
			definitions = append(definitions, e.Definition)
		}
	}
	unit, err := check.Again(p.catalog, definitions)
	if err != nil {
		return err
	}
	return p.linker.Link(unit, func(b *lower.Batch) {
		b.LowerAll()
		for _, object := range unit.Info.Defs {
			if e := unit.EntityOf(object); e != nil && e.Kind == catalog.Var {
				e.Address = reflect.Value{} // a batch that failed may have given it one
				b.Variable(e, object.Type())
			}
		}
	})
}

// refill leaves a statement's results as they are if it cannot be made again.
func (p *Program) refill(ctx context.Context, s *journal.Statement) {
	remake := p.journal.NewRefill(s)
	checked, err := check.Check(remake.Scope(), s.Source())
	if err != nil {
		return
	}
	cell, err := p.link(checked, showNothing)
	if err != nil {
		return
	}
	recording, obstacle := remake.Begin(checked)
	if obstacle == "" && p.record(ctx, cell, recording) == nil && recording.Obstacle() == "" {
		remake.Refill()
	} else {
		remake.Abandon()
	}
}
