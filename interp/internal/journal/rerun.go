package journal

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A Rerun is a plan to run again the statements that made what is stale.
//
// A variable that was built up in steps is made from its start: its updates would otherwise count twice.
type Rerun struct {
	journal *Journal
	// pending holds the statements that are still to run, in order.
	pending []*Statement
	// saved holds each name as it was before the plan first changed it.
	saved map[string]savedName
	// renewed holds the names whose present values the plan makes, and failed those that it has given up.
	renewed, failed map[string]bool
	// Notes say where a generator or a reader cannot be put back as it was.
	Notes []string
}

// A savedName is all that a variable's name means at one moment.
type savedName struct {
	value  *Value
	change string

	entity   *catalog.Entity
	contents reflect.Value
}

func (n savedName) restoreIn(j *Journal, name string) {
	j.changes[name], j.surveyed = n.change, nil
	if n.value != nil {
		j.values[name] = n.value
	} else {
		delete(j.values, name)
	}
}

// NewRerun plans for the stale variables, other than those that are left out.
func (j *Journal) NewRerun(leftOut map[string]bool) *Rerun {
	r := &Rerun{journal: j, saved: map[string]savedName{}, renewed: map[string]bool{}, failed: map[string]bool{}}
	y := j.survey()
	chosen := map[int]*Statement{}
	var choose func(*Value)
	chooseStatement := func(s *Statement) {
		if chosen[s.order] != nil {
			return
		}
		chosen[s.order] = s
		if s.onlyExports() {
			r.note(s.place() + " was not run again: its job would print or export again; run its cell for that")
			r.Fail(s)
			return
		}
		for _, in := range s.inputs {
			if now := j.current(in.Entity.Name); now != nil && y.madeFrom(now, s) {
				choose(in.Value)
				choose(now)
			}
		}
		for _, v := range append(y.resultsOf(s), r.rewind(s)...) {
			choose(v)
		}
	}
	choose = func(v *Value) {
		r.renewed[v.Entity.Name] = true
		if j.catalog.Outdated(v.Entity.Definition) != nil {
			chooseStatement(v.declared.by)
		}
		for _, s := range v.makers {
			chooseStatement(s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.values)) { // the order of the notes
		if v := j.current(name); v != nil && !leftOut[name] && y.staleValue(v) != "" {
			choose(v)
		}
	}
	for _, order := range slices.Sorted(maps.Keys(chosen)) {
		r.pending = append(r.pending, chosen[order])
	}
	return r
}

// onlyExports reports whether s has started background jobs, and made nothing but their handles.
func (s *Statement) onlyExports() bool {
	return s.detached && !slices.ContainsFunc(s.makes, func(v *Value) bool {
		return !strings.HasSuffix(v.Entity.TypeKey, "renoir.Job")
	})
}

// resultsOf returns the present values of the variables that s made, as far as they still come from it.
func (y *survey) resultsOf(s *Statement) (results []*Value) {
	for _, made := range s.makes {
		if now := y.current(made.Entity.Name); now != nil && y.madeFrom(now, s) {
			results = append(results, now)
		}
	}
	return results
}

// Next returns the statement to run now, or nil. That is the earliest, unless it needs a variable that has been
// declared again since, and that is still to be made.
func (r *Rerun) Next() *Statement {
	for len(r.pending) > 0 {
		s := r.pending[0]
		for seen := map[*Statement]bool{}; !seen[s]; {
			seen[s] = true
			s = cmp.Or(r.prerequisite(s), s)
		}
		r.pending = slices.DeleteFunc(r.pending, func(other *Statement) bool { return other == s })
		if slices.ContainsFunc(r.needs(s), func(name string) bool { return r.failed[name] }) {
			r.Fail(s)
			continue
		}
		for _, made := range s.makes {
			r.save(made.Entity.Name)
		}
		return s
	}
	return nil
}

// needs returns the variables that the statement uses or makes, with today's code.
func (r *Rerun) needs(s *Statement) (names []string) {
	reached := r.journal.newReach()
	for ref := range s.function().refs() {
		if now := r.journal.catalog.Current(ref.Entity); now != nil {
			reached.add(now)
		}
	}
	for _, e := range reached.entities {
		if e.Kind == catalog.Var {
			names = append(names, e.Name)
		}
	}
	for _, made := range s.makes {
		names = append(names, made.Entity.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "err" })
}

func (r *Rerun) prerequisite(s *Statement) *Statement {
	for _, name := range r.needs(s) {
		i := slices.IndexFunc(r.pending, func(other *Statement) bool { return other.Makes(name) })
		if i < 0 || !r.renewed[name] {
			continue
		}
		before := r.journal.current(name)
		if saved, ok := r.saved[name]; ok {
			before = saved.value
		}
		first := r.pending[i]
		if first.order < s.order || !s.Makes(name) && before != nil && r.startsAfter(before, s) {
			return first
		}
	}
	return nil
}

// startsAfter reports whether v has taken the place of the value that s had.
func (r *Rerun) startsAfter(v *Value, s *Statement) bool {
	y := r.journal.survey()
	for _, in := range s.inputs {
		if in.Entity.Name == v.Entity.Name && y.madeFrom(v, in.by) && (in.declared == v.declared || y.madeFrom(v, s)) {
			return false
		}
	}
	return true
}

// Makes reports whether the statement made a variable of this name.
func (s *Statement) Makes(name string) bool {
	return slices.ContainsFunc(s.makes, func(v *Value) bool { return v.Entity.Name == name })
}

func (r *Rerun) save(name string) {
	if _, done := r.saved[name]; done {
		return
	}
	j := r.journal
	saved := savedName{value: j.current(name), change: j.changes[name], entity: j.catalog.Lookup(name)}
	if saved.value != nil {
		saved.contents = copyOf(saved.entity)
	}
	r.saved[name] = saved
}

// Done puts back the variables that s once made, and that have been given other values since.
// It returns those that are other entities than s left.
func (r *Rerun) Done(s *Statement) (gained []*catalog.Entity) {
	for _, made := range s.makes {
		if name := made.Entity.Name; !r.renewed[name] {
			gained = append(gained, r.restore(name)...)
		}
	}
	return gained
}

// Fail gives up all that s makes, and so all that needs it.
func (r *Rerun) Fail(s *Statement) {
	for _, made := range s.makes {
		r.failed[made.Entity.Name] = true
	}
}

// End puts back the variables that were left half made, so that they keep their stale values. It returns the
// names that were made again, those that were not, and the variables that have changed back to other entities.
func (r *Rerun) End() (renewed, failed []string, gained []*catalog.Entity) {
	for _, s := range r.pending {
		r.Fail(s)
	}
	for _, name := range slices.Sorted(maps.Keys(r.renewed)) {
		if r.failed[name] {
			failed, gained = append(failed, name), append(gained, r.restore(name)...)
		} else {
			renewed = append(renewed, name)
		}
	}
	return renewed, failed, gained
}

func (r *Rerun) restore(name string) (gained []*catalog.Entity) {
	j := r.journal
	saved, ok := r.saved[name]
	if !ok || saved.entity == nil {
		return nil
	}
	saved.restoreIn(j, name)
	if saved.value != nil {
		saved.entity.Address.Elem().Set(saved.contents)
	}
	now := j.catalog.Lookup(name)
	if now == saved.entity {
		return nil
	}
	j.catalog.Bind(saved.entity)
	if now != nil && now.Kind == catalog.Var && saved.value != nil {
		now.Successor = saved.entity
	}
	return []*catalog.Entity{saved.entity}
}

// Release lets all code take up the variables that have been declared again with other types. It returns them.
func (j *Journal) Release() (gained []*catalog.Entity) {
	for _, e := range j.catalog.Code(func(e *catalog.Entity) bool { return j.catalog.Outdated(e.Definition) != nil }) {
		for _, ref := range e.Definition.Refs {
			if ref.Entity == nil || ref.Entity.Kind != catalog.Var {
				continue
			}
			old, now := ref.Entity.Latest(), j.current(ref.Entity.Name)
			if now != nil && now.Entity != old {
				old.Successor, j.surveyed = now.Entity, nil
				gained = append(gained, now.Entity)
			}
		}
	}
	return gained
}

// RepeatsWait reports whether the statement is being run again to wait for a job. What it prints has been seen.
func (r *Recording) RepeatsWait() bool { return r.earlier != nil && r.earlier.awaits }
