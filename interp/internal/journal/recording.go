package journal

import (
	"reflect"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A Recording logs one cell's statements as they run. Its methods may be called from any goroutine.
type Recording struct {
	// Spared says that the cell's goroutines go on although it has failed. Set it before Close.
	Spared bool

	journal *Journal
	checked *check.Cell
	cell    *Cell
	// earlier is the statement that is being run again, if any, and remaking says that the user has not asked for that.
	earlier  *Statement
	remaking bool

	mutex  sync.Mutex
	closed bool
	// spawned is set once the cell has started a goroutine, whose calls cannot be told from a statement's.
	spawned   bool
	finished  int
	completed []*trace
	running   *trace
	refusal   string
	// made holds what the statements have given to each variable.
	made []*Value
}

// A trace is what a statement has done so far.
type trace struct {
	*Statement
	entered map[function]bool
	inCode  catalog.Set // the entities of Statement.code
	acts    []catalog.Act
	// used holds all the ways in which each variable is used, and variables lists them in order.
	used      map[*catalog.Entity]catalog.Access
	read      map[*catalog.Entity]bool
	variables []*catalog.Entity
	// digested holds the values that it may change under other names, and that are compared in full afterwards.
	digested map[*Value]bool
	// unseenFiles says that a compiled call may have read files that the Statement does not list.
	unseenFiles bool
}

// Record adds a cell to the log, and begins its first statement. earlier is nil for a cell of the user's.
func (j *Journal) Record(cell *check.Cell, earlier *Statement) *Recording {
	r := &Recording{journal: j, checked: cell, cell: &Cell{Statements: cell.Statements}, earlier: earlier}
	j.cells = append(j.cells, r.cell)
	j.sources[cell.Statements.Source] = true
	r.begin(0)
	return r
}

func (r *Recording) begin(step int) {
	r.running = nil
	if step == len(r.checked.Steps) {
		return
	}
	r.journal.statements++
	s := &Statement{
		cell: r.cell, step: r.checked.Steps[step], order: r.journal.statements, origin: r.cell.Statements.Source,
	}
	if r.earlier != nil {
		s.order, s.origin = r.earlier.order, r.earlier.origin
	}
	s.words, s.follows = check.Words(s.text()), s.step.Bare
	for ref := range s.function().refs() {
		s.follows = s.follows || ref.Access&catalog.Writes != 0 && ref.Entity.IsCode
	}
	r.running = &trace{
		Statement: s, entered: map[function]bool{},
		used: map[*catalog.Entity]catalog.Access{}, read: map[*catalog.Entity]bool{}, digested: map[*Value]bool{},
	}
	r.evaluate(s.function())
}

// Enter notes that the running statement calls code. It returns false if that must not run.
func (r *Recording) Enter(code *vm.Code) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f, ok := functionOf(code)
	watching := !r.closed && !r.spawned && r.running != nil
	if ok && watching && r.journal.sources[f.definition.Source] && !r.running.entered[f] {
		r.running.entered[f] = true
		r.running.called = append(r.running.called, f)
		if r.remaking && r.refusal == "" {
			r.refusal = r.objection(f)
		}
		r.evaluate(f)
	}
	return r.refusal == ""
}

// evaluate notes what a function does itself, as opposed to its closures and callees.
func (r *Recording) evaluate(f function) {
	if f.entity != nil && f.entity.Name != "init" {
		r.running.readCode(f.entity)
	}
	for ref := range f.refs() {
		if ref.Literal == f.literal && !isFunc(ref.Entity) {
			r.use(ref.Entity, ref.Access)
		}
	}
	r.running.acts = append(r.running.acts, f.acts(false)...)
	r.digestBeforeWrites(f)
}

func (t *trace) readCode(e *catalog.Entity) {
	if t.inCode.Add(e) {
		t.code = append(t.code, version{e, e.Fingerprint})
	}
}

func (r *Recording) use(e *catalog.Entity, access catalog.Access) {
	t := r.running
	if e.Kind != catalog.Var {
		t.readCode(e)
		return
	}
	if _, known := t.used[e]; !known {
		t.variables = append(t.variables, e)
	}
	t.used[e] |= access
	// To make a collection of streams again, all that went into it is needed.
	blind := access&catalog.Blind != 0 && (!e.IsCode || access&catalog.Replaces != 0)
	if blind || t.read[e] {
		return
	}
	t.read[e] = true
	in := input{Value: r.journal.valueOf(e)}
	switch {
	case in.Value == nil: // the name means another variable by now
		t.readCode(e)
		return
	case r.journal.shared[e]:
		t.follows = false
	case t.follows:
		in.copied = copyOf(e)
	}
	t.inputs = append(t.inputs, in)
}

// IsRemaking reports whether the statement follows an edit, without the user's asking.
func (r *Recording) IsRemaking() bool { return r.remaking }

// Repeats returns the files that the statement had read, if it is being run again.
func (r *Recording) Repeats() (files []string, again bool) {
	if r.earlier == nil {
		return nil, false
	}
	return r.earlier.files, true
}

// UsesChannelVariable reports whether the running statement uses a variable that holds a channel.
func (r *Recording) UsesChannelVariable() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.running != nil && slices.ContainsFunc(r.running.variables, func(e *catalog.Entity) bool {
		return hasPart(e, reflect.Chan)
	})
}

// Finish notes that the first n statements have run. It returns false if they had before, as after a goto.
func (r *Recording) Finish(n int) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed || n <= r.finished {
		return false
	}
	if n-1 != r.finished {
		r.begin(n - 1)
	}
	r.running.files = vm.TakeFiles()
	r.conclude(true)
	r.completed = append(r.completed, r.running)
	r.finished = n
	r.begin(n)
	return true
}

// Close ends the recording, and makes the variables that got their values the meanings of their names: a cell
// that fails half way hides no earlier one. It returns those that are new entities.
func (r *Recording) Close(failure error) (gained []*catalog.Entity) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.closed, r.journal.surveyed = true, nil
	r.journal.setPending(r.checked, false)
	if failure != nil && r.running != nil {
		r.conclude(false)
	}
	if r.earlier == nil {
		r.cell.Text = r.script(failure)
	}
	for _, v := range r.made {
		if v.declared == v && r.journal.bind(v) {
			gained = append(gained, v.Entity)
		}
	}
	for _, step := range r.checked.Steps[r.finished:] {
		for _, e := range step.Variables {
			if r.journal.catalog.Lookup(e.Name) != e {
				r.journal.unset[e] = e.Name + neverSet + place(r.cell.Statements.Source, step.Start)
			}
		}
	}
	return gained
}

// bind reports whether a newly declared variable is another entity than its name was. Code takes it up in place of
// one that was never set, whose type has been edited, or that came from the same text.
func (j *Journal) bind(v *Value) bool {
	e, previous := v.Entity, j.catalog.Lookup(v.Entity.Name)
	if previous == e {
		return false
	}
	j.catalog.Bind(e)
	delete(j.unset, e)
	for hidden := range j.unset {
		if hidden.Name == e.Name {
			hidden.Successor = e
			j.changes[e.Name] = e.Name + " was declared at " + v.by.place()
			delete(j.unset, hidden)
		}
	}
	if previous != nil && previous.Kind == catalog.Var {
		if v.repeats || j.catalog.Outdated(previous.Definition) != nil {
			previous.Successor = e
		}
	}
	return true
}
