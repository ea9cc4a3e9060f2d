package journal

import (
	"cmp"
	"maps"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// A Use is an entity that a cell may use. Through is the one that the cell names to get to it, perhaps itself.
type Use struct{ Entity, Through *catalog.Entity }

// Uses returns what a cell may use before it has made it anew. The catalog must have its declarations.
func (j *Journal) Uses(cell *check.Cell) []Use {
	var uses []Use
	r := j.newReach()
	r.skip = map[string]bool{}
	add := func(e *catalog.Entity) {
		known := len(r.entities)
		r.add(e)
		for _, reached := range r.entities[known:] {
			uses = append(uses, Use{reached, e})
		}
	}
	for _, step := range cell.Steps {
		s := &Statement{cell: &Cell{Statements: cell.Statements}, step: step}
		replaced := s.replaces()
		for ref := range s.function().refs() {
			e := ref.Entity
			overwrites := ref.Access&catalog.Blind != 0 || ref.Access&catalog.LendsAddress != 0 && replaced[e.Name]
			if !overwrites || !s.declares(e) && (j.typeIsOutdated(e) || e.IsCode && !replaced[e.Name]) {
				add(e)
			}
		}
		maps.Copy(r.skip, replaced)
	}
	for _, declared := range cell.Declarations {
		if declared.Follows == "" {
			add(declared.Entity)
		}
	}
	return uses
}

// replaces returns the names that a statement sets whole, by its own text or that of a function which it calls.
func (s *Statement) replaces() map[string]bool {
	replaced, refs, delivers := map[string]bool{}, slices.Collect(s.function().refs()), false
	for _, ref := range refs {
		if ref.Access&catalog.Calls == 0 || !isFunc(ref.Entity) || ref.Literal != catalog.NoLiteral {
			continue
		}
		callee := ref.Entity.Definition
		for _, act := range callee.Acts {
			delivers = delivers || act.Kind == catalog.Deliver
		}
		for _, inner := range callee.Refs {
			if inner.Access&catalog.Replaces != 0 && inner.Literal == catalog.NoLiteral {
				replaced[inner.Entity.Name] = true
			}
		}
	}
	for _, ref := range refs {
		if ref.Access&catalog.Replaces != 0 || delivers && ref.Access&catalog.LendsAddress != 0 {
			replaced[ref.Entity.Name] = true
		}
	}
	return replaced
}

func (j *Journal) typeIsOutdated(variable *catalog.Entity) bool {
	v := j.valueOf(variable)
	if v != nil && v.declared.by.step.Bare && j.survey().statement(v.declared.latest().by).edited != "" {
		return true
	}
	return j.catalog.Outdated(variable.Definition) != nil
}

// Mentions is Uses for a text that does not compile.
func (j *Journal) Mentions(text string) []Use {
	var uses []Use
	names := check.Identifiers(text)
	for _, e := range j.catalog.Code(func(e *catalog.Entity) bool { return slices.Contains(names, e.Name) }) {
		uses = append(uses, Use{e, e})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if v := j.current(name); v != nil {
			uses = append(uses, Use{v.Entity, v.Entity})
		}
	}
	return uses
}

// StaleAmong lists the uses of what is stale.
func (j *Journal) StaleAmong(uses []Use) (stale Report) {
	y := j.survey()
	for _, use := range uses {
		e := use.Entity
		if y.fresh.Has(e) {
			continue
		}
		finding := Finding{Name: e.FullName()}
		if use.Through != e {
			finding.Through = use.Through.FullName()
		}
		switch now := j.catalog.Current(e); {
		case now == e && e.Kind == catalog.Var && j.valueOf(e) != nil:
			finding.Cause = y.staleValue(j.valueOf(e))
		case now == e, now == nil && e.Kind == catalog.Method:
			finding.Cause = j.staleCode(e)
		}
		stale = stale.with(finding)
	}
	return stale
}

// Lagging returns a use of each variable that is behind an edit.
func (j *Journal) Lagging() []Use {
	var uses []Use
	for name := range j.values {
		if v := j.current(name); v != nil && v.by.follows && j.survey().value(v).behind != "" {
			uses = append(uses, Use{v.Entity, v.Entity})
		}
	}
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Compare(a.Entity.Name, b.Entity.Name) })
	return uses
}
