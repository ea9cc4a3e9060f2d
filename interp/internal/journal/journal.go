// Package journal is the log of what a session has run, and what each of its variables was made from.
//
// A Statement records the versions of the names that it used, and the Values that it made. Nothing is marked
// when a name is edited: a survey compares those versions with today's, so an edit that is undone leaves no trace.
//
// A statement uses a name in one of two ways. It reads what its own text and the functions that it calls evaluate,
// and its result is out of date once that changes. It holds what its closures will evaluate later; they see a
// change by themselves, unless the name has become another entity. A job reads all that its streams hold.
//
// A statement that only builds streams or functions can follow an edit: package program runs its text again, with
// the values that it read then. Any other result is stale until the user runs its statements again.
package journal

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// A Journal is used by one goroutine at a time, but for a Recording's methods.
type Journal struct {
	catalog *catalog.Catalog
	cells   []*Cell
	// sources holds the texts of the cells. A job's bundle is a program of its own, which the session may call too.
	sources map[*catalog.Source]bool
	// statements counts those that the user has run.
	statements int
	values     map[string]*Value

	// changes says, by full name, what last changed a name and where.
	changes map[string]string
	// broken says why a definition could not follow an edit.
	broken map[*catalog.Definition]string
	// unset holds the variables that failed cells declared and did not reach, and says so.
	unset map[*catalog.Entity]string
	// shared holds the variables that goroutines may be using, whose values are never looked at.
	shared map[*catalog.Entity]bool
	// exposed holds those that a goroutine may have been given. Only a statement that writes to one looks at it.
	exposed map[*catalog.Entity]bool
	// aliases holds, for each variable, those that it may share memory with because one was made from the other.
	aliases map[*catalog.Entity][]*catalog.Entity
	// digested holds the identities of the outcomes that have been digested in full.
	digested map[uint64]bool
	// keeping holds the statements that keep copies of values.
	keeping []*Statement
	// surveyed is the latest survey. Whatever changes a name, a value or an obstacle sets it to nil.
	surveyed *survey
}

// A Cell is an entry of the log: code, or a command.
type Cell struct {
	// Text does again what the cell did. It is empty for what the session ran by itself.
	Text string
	// Statements is replaced when the closures in it follow an edit. It is nil for a command.
	Statements *catalog.Definition
}

// A Statement is one run of a top-level statement.
type Statement struct {
	cell  *Cell
	step  check.Step
	words string // its text without the layout
	// order and origin are its place in the log and its cell's text. It keeps them when it is run again.
	order  int
	origin *catalog.Source

	code []version // of the functions, types and constants that it read
	// lacking holds the full names of the methods that it would have called, had they been declared.
	lacking []string
	inputs  []input
	called  []function
	makes   []*Value
	ranJob  bool
	// detached says that it has started a job in the background, and awaits that it has waited for one.
	detached, awaits bool
	// amidGoroutines says that its cell started some.
	amidGoroutines bool
	// advances says that it may have moved on a generator or a reader, and encloses that it made a closure that is one.
	advances, encloses bool
	// wraps says that a func which it has made may move something on inside a library,
	// and receives that it may have read a channel.
	wraps, receives bool
	// isRandom says that it read the clock or drew a random number,
	// and harmless that it can do no more than open files.
	isRandom, harmless bool
	files              []string // that it has read

	// follows says that it only builds streams or functions. obstacle then says why it could not be run again.
	follows  bool
	obstacle string
	// outdated says which package has changed whose code it used, if any.
	outdated string
}

type version struct {
	entity      *catalog.Entity
	fingerprint string
}

type input struct {
	*Value
	copied reflect.Value // only for a statement that follows
}

// A Value is what a variable held after one statement.
type Value struct {
	Entity *catalog.Entity
	by     *Statement
	// makers are by, and the earlier statements whose parts of the value it left alone without reading them.
	makers []*Statement
	// declared is the first value of the same declaration, and previous the one before this, if any.
	declared, previous *Value
	outcome            outcome
	holdsCode          bool
	// repeats says that the name was last declared by the same text.
	repeats bool
	// altered is set once a later statement has written to memory that copies of the value share.
	altered bool
	// consumers, in a declaration's first value, are the statements that may have moved on what the variable holds.
	consumers []*Statement
	// builtOn says that other variables were made from it.
	builtOn bool
	// lost says why the variable has not kept it when the session changed process, if it has not.
	lost string

	// copied and remade, the value that has taken its place, are set only if by follows.
	copied reflect.Value
	remade *Value
}

// New returns an empty journal of what is declared in c.
func New(c *catalog.Catalog) *Journal {
	return &Journal{
		catalog: c, sources: map[*catalog.Source]bool{}, values: map[string]*Value{}, changes: map[string]string{},
		broken: map[*catalog.Definition]string{}, unset: map[*catalog.Entity]string{},
		shared: map[*catalog.Entity]bool{}, exposed: map[*catalog.Entity]bool{},
		aliases: map[*catalog.Entity][]*catalog.Entity{}, digested: map[uint64]bool{},
	}
}

// Cells returns the log.
func (j *Journal) Cells() []*Cell { return j.cells }

// AddText logs a command, or a cell that this session has not run.
func (j *Journal) AddText(text string) { j.cells = append(j.cells, &Cell{Text: text}) }

// Script returns the cells that would rebuild the session.
func (j *Journal) Script() []string {
	var texts []string
	for _, cell := range j.cells {
		if cell.Text != "" {
			texts = append(texts, cell.Text)
		}
	}
	return texts
}

// Declare must be told of a cell's declarations before the catalog is. It returns the followers, by what changed.
func (j *Journal) Declare(cell *check.Cell) (followed Report) {
	for name := range cell.Imports {
		if j.catalog.Lookup(name) != nil {
			j.changes[name] = name + " was imported at " + place(cell.Statements.Source, 0)
		}
	}
	if len(cell.Imports)+len(cell.Declarations) > 0 {
		j.surveyed = nil
	}
	j.setPending(cell, true)
	changed := map[string]bool{}
	for _, declared := range cell.Declarations {
		e, previous, d := declared.Entity, declared.Previous, declared.Definition
		if declared.Follows != "" || previous == nil && e.Kind != catalog.Method {
			continue
		}
		if previous == nil || previous.Fingerprint != declared.Fingerprint {
			j.changes[e.FullName()] = e.FullName() + " has changed in " + place(d.Source, d.Start)
			changed[e.FullName()] = true
		}
	}
	for _, declared := range cell.Declarations {
		name, previous, cause := declared.Entity.FullName(), declared.Previous, j.changes[declared.Follows]
		if declared.Follows == "" || cause == "" {
			continue
		}
		if previous == nil || previous.Fingerprint != declared.Fingerprint {
			j.changes[name] = cause
		}
		if changed[declared.Follows] || previous == nil || j.catalog.Outdated(previous.Definition) != nil {
			followed = append(followed, Finding{Name: name, Cause: cause})
		}
	}
	maps.Copy(j.broken, cell.Broken)
	return followed
}

func (j *Journal) setPending(cell *check.Cell, pending bool) {
	for _, step := range cell.Steps {
		for _, v := range step.Variables {
			v.Pending = pending
			j.catalog.AddVariable(v)
			if j.catalog.Lookup(v.Name) != v && (j.HasChanged(v) || j.unset[v] != "") {
				j.surveyed = nil
			}
		}
	}
}

// HasChanged reports whether e's name has had another meaning.
func (j *Journal) HasChanged(e *catalog.Entity) bool { return j.changes[e.FullName()] != "" }

func place(source *catalog.Source, offset int) string {
	file, line, _ := catalog.Position{Source: source, Offset: offset}.Where()
	return fmt.Sprintf("%s:%d", file, line)
}

// valueOf returns what a variable holds, or nil if its name has come to mean another.
func (j *Journal) valueOf(e *catalog.Entity) *Value {
	if v := j.values[e.Name]; v != nil && v.Entity == e {
		return v
	}
	return nil
}

// current returns the value of the variable that name means now, or nil.
func (j *Journal) current(name string) *Value {
	if e := j.catalog.Lookup(name); e != nil {
		return j.valueOf(e)
	}
	return nil
}

func (v *Value) latest() *Value {
	for v.remade != nil {
		v = v.remade
	}
	return v
}

// Tidy drops the copies that no stream can need any more, so that caches and records can be freed.
func (j *Journal) Tidy() {
	needed := map[*Statement]bool{}
	var need func(*Value)
	need = func(v *Value) {
		if s := v.by; s.follows && !needed[s] {
			needed[s] = true
			for _, in := range s.inputs {
				need(in.Value)
				need(in.latest())
			}
		}
	}
	for name, v := range j.values {
		if j.current(name) == nil {
			delete(j.values, name)
		} else {
			need(v)
		}
	}
	j.keeping = slices.DeleteFunc(j.keeping, func(s *Statement) bool {
		if !needed[s] {
			s.dropCopies()
		}
		return !needed[s]
	})
}

func (s *Statement) dropCopies() {
	for i := range s.inputs {
		s.inputs[i].copied = reflect.Value{}
	}
	for _, v := range s.makes {
		v.copied = reflect.Value{}
	}
}

func copyOf(variable *catalog.Entity) reflect.Value {
	copied := reflect.New(variable.Address.Type().Elem()).Elem()
	copied.Set(variable.Address.Elem())
	return copied
}
