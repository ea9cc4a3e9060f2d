package journal

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// conclude gives a value to each variable that the running statement has made.
func (r *Recording) conclude(completed bool) {
	t := r.running
	r.spawned = r.spawned || t.does(catalog.Spawn)
	if r.spawned {
		r.readCallees()
	}
	t.noteLentWrites()
	t.encloses = t.does(catalog.Enclose)
	t.ranJob, t.amidGoroutines = t.does(catalog.Job), r.spawns()
	hasEffects := t.ranJob || t.does(catalog.Effect) || t.does(catalog.Spawn)
	if t.ranJob || t.does(catalog.Spawn) {
		reached := r.journal.newReach()
		reached.addHeld(t.Statement)
		r.readAll(reached)
	}
	t.detached, t.awaits = t.does(catalog.Detach), t.does(catalog.Await)
	for e, access := range t.used {
		if access&catalog.Syncs != 0 && t.amidGoroutines {
			// What goroutines make is whole only once they have been waited for, so that must be run again too.
			t.used[e] |= catalog.Writes
		}
		if t.used[e]&catalog.Writes != 0 && (t.does(catalog.Spawn) || r.mayAliasShared(e)) {
			r.journal.shared[e] = true
		}
	}
	r.noteAliasWrites()
	r.noteConsumption()
	var written []*catalog.Entity
	for _, e := range t.variables {
		access := t.used[e]
		declared := t.declares(e) && completed
		// A statement that failed may have written parts, but did not get to replace a variable.
		assigned := access&catalog.Writes != 0 && (completed || access&catalog.Replaces == 0)
		if declared || assigned && r.journal.valueOf(e) != nil {
			written = append(written, e)
			t.follows = t.follows && (e.IsCode || isError(e) || t.step.Bare)
		}
	}
	t.follows = t.follows && completed && !hasEffects && !t.does(catalog.Chance)
	if len(written) > 0 && !t.follows {
		t.noteLacking(r.journal.catalog)
	}
	for _, e := range written {
		v := r.newValue(e, completed)
		r.journal.linkAliases(e, t.inputs)
		for _, in := range t.inputs {
			in.builtOn = in.builtOn || in.Entity != e
		}
		if isError(e) && hasEffects {
			v.makers = nil // it is the status of an export or the like, which must not be repeated
		}
		t.makes, r.made, r.journal.values[e.Name] = append(t.makes, v), append(r.made, v), v
	}
	if t.follows {
		r.journal.keeping = append(r.journal.keeping, t.Statement)
	} else {
		t.dropCopies()
	}
}

// spawns reports whether the cell starts a goroutine, as far as is known yet.
func (r *Recording) spawns() bool {
	isSpawn := func(act catalog.Act) bool { return act.Kind == catalog.Spawn }
	didBefore := r.earlier != nil && r.earlier.amidGoroutines
	return r.spawned || didBefore || slices.ContainsFunc(r.cell.Statements.Acts, isSpawn)
}

// mayAliasShared reports whether the running statement may have given e memory that a goroutine writes to.
func (r *Recording) mayAliasShared(e *catalog.Entity) bool {
	readsShared := slices.ContainsFunc(r.running.inputs, func(in input) bool { return r.journal.shared[in.Entity] })
	return readsShared && hasPart(e, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface)
}

func isError(e *catalog.Entity) bool { return e.TypeKey == "error" }

func (t *trace) does(kind catalog.ActKind) bool {
	return slices.ContainsFunc(t.acts, func(act catalog.Act) bool { return act.Kind == kind })
}

func (s *Statement) declares(e *catalog.Entity) bool {
	return slices.Contains(s.step.Variables, e)
}

// noteLentWrites takes a variable for written if it was lent, and a function wrote through a parameter of its type.
func (t *trace) noteLentWrites() {
	for _, act := range t.acts {
		if act.Kind != catalog.Fill && act.Kind != catalog.Deliver {
			continue
		}
		for e, access := range t.used {
			takesAddress := fits(act.Name, "*"+e.TypeKey) || act.Name == "interface{}"
			byAddress := access&catalog.LendsAddress != 0 && takesAddress
			switch {
			case byAddress && act.Kind == catalog.Deliver && !e.IsCode:
				t.used[e] |= catalog.Writes | catalog.Replaces
				t.inputs = slices.DeleteFunc(t.inputs, func(in input) bool { return in.Entity == e })
				t.read[e] = false
			case byAddress && act.Kind == catalog.Fill, access&catalog.Lends != 0 && fits(act.Name, e.TypeKey):
				t.used[e] |= catalog.Writes | catalog.InPlace
			}
		}
	}
}

// fits compares the TypeKey of a parameter with an argument's, up to the first type parameter.
func fits(parameter, argument string) bool {
	known, _, generic := strings.Cut(parameter, "$")
	return parameter == argument || generic && known != "" && strings.HasPrefix(argument, known)
}

// readCallees takes the running statement to have run all that it could call.
func (r *Recording) readCallees() {
	reached := r.journal.newReach()
	for ref := range r.running.function().refs() {
		if ref.Access&catalog.Calls != 0 && (ref.Literal == catalog.NoLiteral || r.running.does(catalog.Spawn)) {
			reached.addRef(ref)
		}
	}
	if len(reached.refs) > 0 {
		r.readAll(reached)
	}
}

// readAll notes the use of code that runs unwatched, in a job or a goroutine.
func (r *Recording) readAll(reached *reach) {
	t := r.running
	t.follows = false
	t.acts = append(t.acts, reached.acts...)
	if t.does(catalog.Await) || t.does(catalog.Spawn) {
		for _, v := range reached.pending {
			r.use(v.Entity, catalog.Writes|catalog.Blind)
		}
	}
	for _, ref := range reached.refs {
		r.use(ref.entity, ref.access&^(catalog.Replaces|catalog.Lends|catalog.LendsAddress))
	}
	for _, e := range reached.entities {
		if e.Kind != catalog.Var {
			t.readCode(e)
		}
	}
}

func (r *Recording) newValue(e *catalog.Entity, completed bool) *Value {
	t, before := r.running, r.journal.values[e.Name]
	v := &Value{Entity: e, by: t.Statement, holdsCode: e.IsCode || hasPart(e, reflect.Func, reflect.Interface)}
	v.declared, v.outcome.recipe = v, t.recipe(e)
	switch {
	case t.declares(e):
		v.repeats = before != nil && before.declared.by.words == t.words
		if before != nil || r.journal.catalog.Lookup(e.Name) != nil {
			r.journal.changes[e.Name] = e.Name + " was declared again at " + t.place()
		}
	case t.read[e]:
	case t.used[e]&catalog.Replaces == 0:
		v.makers = slices.DeleteFunc(slices.Clone(before.makers), func(s *Statement) bool { return s.words == t.words })
		v.outcome.recipe = hash([2]uint64{v.outcome.recipe, before.outcome.identity()})
	case before.declared.by.step.Bare && !e.IsCode:
		v.makers = []*Statement{before.declared.latest().by} // it may be what gives an array its size
	}
	v.makers = append(v.makers, t.Statement)
	if !t.declares(e) {
		v.declared, v.previous = before.declared, before
		if t.used[e]&catalog.InPlace != 0 {
			before.alter()
		}
	}
	switch {
	case t.follows:
		v.copied = copyOf(e)
	case completed && !r.journal.shared[e]:
		v.outcome.sample, v.outcome.whole = sampleOf(e.TypeKey, e.Address.Elem())
	}
	if !v.outcome.whole && !t.follows && !isError(e) {
		v.outcome.recipe += hashFiles(t.files)
		mayEqual := v.repeats && before.outcome.proof && before.outcome.sample == v.outcome.sample
		if (mayEqual || r.journal.digested[v.outcome.identity()]) && !r.spawned {
			r.journal.digest(v)
		}
	}
	return v
}

// noteLacking lists the methods that a library has looked for in vain. To declare one is an edit too.
func (t *trace) noteLacking(c *catalog.Catalog) {
	for _, act := range t.acts {
		if act.Kind == catalog.Seek && !hasMethod(c, act.Name) && !slices.Contains(t.lacking, act.Name) {
			t.lacking = append(t.lacking, act.Name)
		}
	}
}

func hasMethod(c *catalog.Catalog, fullName string) bool {
	typeName, name, _ := strings.Cut(fullName, ".")
	receiver := c.Lookup(typeName)
	return receiver != nil && receiver.Method(name) != nil
}

// alter marks v, and the earlier values that may share its memory.
func (v *Value) alter() {
	for ; v != nil && !v.altered; v = v.previous {
		v.altered = true
	}
}

// recipe leaves out the code that a stream was built from, since the stream follows that.
func (t *trace) recipe(made *catalog.Entity) uint64 {
	if t.does(catalog.Chance) || t.unseenFiles {
		return rand.Uint64()
	}
	sum := hash([2]string{made.Name, t.words})
	for _, in := range t.inputs {
		sum += hash([2]uint64{hash(in.Entity.Name), in.outcome.identity()})
	}
	if !t.follows {
		for _, read := range t.code {
			sum += hash([2]string{read.entity.Name, read.fingerprint})
		}
	}
	return sum
}

func (s *Statement) text() string {
	return s.step.Keyword + s.cell.Statements.Source.Text[s.step.Start:s.step.End]
}

func (s *Statement) place() string { return place(s.cell.Statements.Source, s.step.Start) }

// hasPart reports whether a variable's value can lead to one of these kinds.
func hasPart(variable *catalog.Entity, kinds ...reflect.Kind) bool {
	return slices.ContainsFunc(partsOf(variable), func(part reflect.Type) bool {
		return slices.Contains(kinds, part.Kind())
	})
}
