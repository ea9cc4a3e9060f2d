package journal

import (
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// Source returns the statement as a cell of its own, at the line and column where it was written.
func (s *Statement) Source() *catalog.Source {
	file, line, column := catalog.Position{Source: s.cell.Statements.Source, Offset: s.step.Start}.Where()
	indent := strings.Repeat(" ", max(column-1-len(s.step.Keyword), 0))
	return &catalog.Source{File: file, Line: line, Text: indent + s.text()}
}

// Scope returns a catalog in which the statement's packages and builtins mean what they did.
func (j *Journal) Scope(s *Statement) *catalog.Catalog {
	scope, d := j.catalog.Clone(), s.cell.Statements
	own := map[string]bool{}
	for ref := range s.function().refs() {
		own[ref.Entity.Name] = own[ref.Entity.Name] || ref.Entity.Kind != catalog.Method
	}
	for _, name := range check.Identifiers(s.text()) {
		if !own[name] && check.IsPredeclared(name) {
			scope.Hide(name)
		}
	}
	for ref := range s.function().refs() {
		if e := ref.Entity; s.declares(e) && check.IsPredeclared(e.Name) && !s.reads(e.Name) {
			scope.Hide(e.Name) // as in max := max(a, b)
		}
	}
	for _, ref := range d.RefsIn(s.step.Span) {
		if ref.Import != "" {
			scope.Import(d.Source.Text[ref.Start:ref.End], ref.Import)
		}
	}
	return scope
}

func (s *Statement) reads(name string) bool {
	return slices.ContainsFunc(s.inputs, func(in input) bool { return in.Entity.Name == name })
}

// Obstruct notes why a statement cannot follow an edit, which makes its results stale. "" lets it try again.
func (j *Journal) Obstruct(s *Statement, obstacle string) { s.obstacle, j.surveyed = obstacle, nil }

// Behind returns the next statement to make again so that the uses follow all edits, or nil.
func (j *Journal) Behind(uses []Use) *Statement {
	for _, use := range uses {
		if use.Entity.Kind != catalog.Var {
			continue
		}
		if v := j.current(use.Entity.Name); v != nil && v.by.follows {
			if s := j.survey().firstBehind(v); s != nil {
				return s
			}
		}
	}
	return nil
}

func (y *survey) firstBehind(v *Value) *Statement {
	if y.value(v).behind == "" {
		return nil
	}
	for _, in := range v.by.inputs {
		if s := y.firstBehind(y.standIn(v.by, in).Value); s != nil {
			return s
		}
	}
	return v.by
}

// standIn returns the value to give a statement for one that it read: the same, unless that has followed an edit.
func (y *survey) standIn(reader *Statement, in input) input {
	if !in.by.follows || y.value(in.Value).edited == "" {
		return in
	}
	v := in.latest()
	if equal, _ := y.today(reader, in.Value); equal.latest().copied.IsValid() {
		v = equal.latest()
	}
	return input{v, v.copied}
}

// Retry forgets all obstacles, which an edit may have removed. It returns the variables to make again at once:
// func values and zero values cost nothing to make, and other code may need their new types.
func (j *Journal) Retry() []Use {
	for _, s := range j.keeping {
		if s.obstacle != "" {
			j.Obstruct(s, "")
		}
	}
	return slices.DeleteFunc(j.Lagging(), func(use Use) bool {
		return use.Entity.IsCode && !strings.HasPrefix(use.Entity.TypeKey, "func(")
	})
}

// Waiting returns the statements that are to be made again when their results are used.
func (j *Journal) Waiting() []*Statement {
	y := j.survey()
	return slices.DeleteFunc(slices.Clone(j.keeping), func(s *Statement) bool {
		replaced := !slices.ContainsFunc(s.makes, func(v *Value) bool { return v.remade == nil })
		return replaced || y.statement(s).behind == ""
	})
}

// A Remake runs a statement again with the values that it read, which are in their variables until it ends.
type Remake struct {
	journal   *Journal
	statement *Statement
	cause     string
	inputs    []input
	saved     map[string]savedName
	// displaced holds what the variables had before.
	displaced map[*catalog.Entity]reflect.Value
	recording *Recording
}

// NewRemake changes nothing yet.
func (j *Journal) NewRemake(s *Statement) *Remake {
	y := j.survey()
	m := &Remake{
		journal: j, statement: s, cause: y.value(s.makes[0]).behind,
		saved: map[string]savedName{}, displaced: map[*catalog.Entity]reflect.Value{},
	}
	for _, in := range s.inputs {
		m.inputs = append(m.inputs, y.standIn(s, in))
	}
	return m
}

// Scope returns a catalog in which the statement's variables are the ones that it had.
func (m *Remake) Scope() *catalog.Catalog {
	scope := m.journal.Scope(m.statement)
	pin := func(e *catalog.Entity) {
		if scope.Imported(e.Name) == "" && (scope.Lookup(e.Name) != nil || !check.IsPredeclared(e.Name)) {
			scope.Pin(e)
		}
	}
	for ref := range m.statement.function().refs() {
		now := scope.Lookup(ref.Entity.Name)
		if ref.Entity.Kind == catalog.Var && (now == nil || now.Kind == catalog.Var) {
			pin(ref.Entity.Latest())
		}
	}
	for _, v := range m.statement.makes {
		pin(v.Entity)
	}
	for _, in := range m.inputs {
		pin(in.Entity)
	}
	return scope
}

// Begin returns the recording to run the checked statement with, or else what prevents that.
func (m *Remake) Begin(cell *check.Cell) (r *Recording, obstacle string) {
	j, s := m.journal, m.statement
	for _, in := range m.inputs {
		if !in.copied.IsValid() || in.altered && !in.Entity.IsCode || j.shared[in.Entity] {
			return nil, in.Entity.Name + " is no longer as it was at " + s.place()
		}
	}
	for _, v := range s.makes {
		if s.step.Bare && j.valueOf(v.Entity) == v && (j.shared[v.Entity] || !v.Entity.Address.Elem().IsZero()) {
			return nil, v.Entity.Name + " holds data"
		}
	}
	for _, v := range s.makes {
		m.displace(v.Entity)
	}
	for _, v := range cell.Steps[0].Variables {
		m.displace(v)
	}
	for _, in := range m.inputs {
		if j.valueOf(in.Entity) != in.Value || in.Entity.IsCode {
			m.displace(in.Entity)
			in.Entity.Address.Elem().Set(in.copied)
			j.values[in.Entity.Name] = in.Value
		}
	}
	for _, v := range s.makes {
		if j.valueOf(v.Entity) == nil && !s.reads(v.Entity.Name) {
			j.values[v.Entity.Name] = v
		}
	}
	m.recording = j.Record(cell, s)
	m.recording.remaking = true
	m.recording.refusal = m.recording.objection(m.recording.running.function())
	return m.recording, m.recording.refusal
}

func (m *Remake) displace(e *catalog.Entity) {
	if _, done := m.saved[e.Name]; !done {
		m.saved[e.Name] = savedName{value: m.journal.values[e.Name], change: m.journal.changes[e.Name]}
	}
	if _, done := m.displaced[e]; !done {
		m.displaced[e] = copyOf(e)
	}
}

// Foreseen returns the obstacle that the text of a function which the statement calls already shows, or "".
func (j *Journal) Foreseen(s *Statement) string {
	for ref := range s.function().refs() {
		now := j.catalog.Current(ref.Entity)
		if now == nil || !isFunc(now) || ref.Access&catalog.Calls == 0 || ref.Literal != catalog.NoLiteral {
			continue
		}
		callee := function{definition: now.Definition, span: now.Definition.Span, literal: catalog.NoLiteral}
		if obstacle := callee.firstEffect(); obstacle != "" && s.ran(ref.Entity) {
			return obstacle
		}
	}
	return ""
}

func (s *Statement) ran(e *catalog.Entity) bool {
	return slices.ContainsFunc(s.called, func(f function) bool { return f.entity == e })
}

// firstEffect words as an obstacle the first thing that f does and that must not happen unasked, or returns "".
func (f function) firstEffect() string {
	for _, act := range f.acts(false) {
		switch act.Kind {
		case catalog.Job, catalog.Effect, catalog.Chance, catalog.Spawn:
			return "making it again would use " + act.Name + " at " + place(f.definition.Source, act.Offset)
		}
	}
	return ""
}

// assignedAfter reports whether v is a later value of a variable that was declared before s.
func (v *Value) assignedAfter(s *Statement) bool {
	return v.declared.by.order < s.order && s.order < v.by.order
}

// objection says why a statement that is being made again must not run f, or returns "".
func (r *Recording) objection(f function) string {
	if obstacle := f.firstEffect(); obstacle != "" {
		return obstacle
	}
	for ref := range f.refs() {
		e := ref.Entity
		v := r.journal.valueOf(e)
		made := slices.ContainsFunc(r.earlier.makes, func(v *Value) bool { return v.Entity.Name == e.Name })
		switch {
		case e.Kind != catalog.Var || ref.Literal != f.literal || made:
		case ref.Access&catalog.Writes != 0:
			return "making it again would assign to " + e.Name
		case v != nil && !r.earlier.reads(e.Name) && v.assignedAfter(r.earlier):
			return e.Name + " is no longer as it was at " + r.earlier.place()
		}
	}
	return ""
}

// Obstacle says why the recording stopped the statement, or is "".
func (r *Recording) Obstacle() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.refusal
}

// Abandon puts all variables back.
func (m *Remake) Abandon() {
	m.journal.surveyed = nil
	if r := m.recording; r != nil {
		r.mutex.Lock()
		r.closed = true
		r.mutex.Unlock()
	}
	for e, value := range m.displaced {
		e.Address.Elem().Set(value)
	}
	for name, saved := range m.saved {
		saved.restoreIn(m.journal, name)
	}
}

// End puts all variables back, but for those whose present values the statement has made again.
// It returns those, and the ones among them that have become other entities.
func (m *Remake) End() (remade Report, gained []*catalog.Entity) {
	m.Abandon()
	j, r := m.journal, m.recording
	for _, old := range m.statement.makes {
		name := old.Entity.Name
		i := slices.IndexFunc(r.made, func(v *Value) bool { return v.Entity.Name == name })
		if i < 0 || !r.made[i].copied.IsValid() {
			continue
		}
		v := r.made[i]
		old.remade, v.declared, v.previous, v.outcome = v, old.declared, old.previous, old.outcome
		if v.Entity.TypeKey == old.Entity.TypeKey {
			v.Entity = old.Entity
		}
		if j.current(name) != old {
			continue
		}
		v.Entity.Address.Elem().Set(v.copied)
		j.values[name] = v
		if v.Entity != old.Entity {
			j.catalog.Bind(v.Entity)
			old.Entity.Successor, j.changes[name] = v.Entity, m.cause
			gained = append(gained, v.Entity)
		}
		remade = remade.with(Finding{Name: name, Cause: m.cause})
	}
	return m.settle(remade), gained
}

// settle makes sure that nothing is made again without end, as it would be if a helper no longer compiles.
func (m *Remake) settle(remade Report) Report {
	const obstacle = "code that it uses cannot follow"
	for _, old := range m.statement.makes {
		if old.remade == nil {
			m.journal.Obstruct(m.statement, obstacle)
			return nil
		}
		if m.journal.survey().value(old.remade).behind != "" {
			m.journal.Obstruct(old.remade.by, obstacle)
			return nil
		}
	}
	return remade
}
