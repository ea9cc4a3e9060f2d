package journal

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A journal reaches a new process as plain data, but for the values that it keeps. These are the steps there.

// A Copy is a value of a variable that is kept for a statement that follows edits. It may be invalid.
type Copy struct {
	Of    *catalog.Entity
	Value *reflect.Value
}

// Copies lists them, in the same order in both processes.
func (j *Journal) Copies() (copies []Copy) {
	j.surveyed = nil
	for _, s := range j.keeping {
		for i, in := range s.inputs {
			copies = append(copies, Copy{in.Entity, &s.inputs[i].copied})
		}
		for _, v := range s.makes {
			copies = append(copies, Copy{v.Entity, &v.copied})
		}
	}
	return copies
}

// IsShared reports whether a goroutine may be using a variable.
func (j *Journal) IsShared(e *catalog.Entity) bool { return j.shared[e] || j.exposed[e] }

// Lose makes a variable stale that has not got its value. What was made from that value is as good as before.
func (j *Journal) Lose(e *catalog.Entity, cause string) {
	if v := j.valueOf(e); v != nil && v.lost == "" {
		v.lost, j.changes[packagesChange], j.surveyed = cause, cause, nil
	}
}

// packagesChange is a key of changes that is no name.
const packagesChange = "%require"

// Incomplete returns, in order, the statements that follow edits and whose results have not all arrived.
func (j *Journal) Incomplete() []*Statement {
	return slices.DeleteFunc(slices.Clone(j.keeping), func(s *Statement) bool {
		return !slices.ContainsFunc(s.makes, func(v *Value) bool { return !v.copied.IsValid() })
	})
}

// NewRefill is NewRemake for an Incomplete statement, after those before it.
func (j *Journal) NewRefill(s *Statement) *Remake {
	for i, in := range s.inputs {
		if !in.copied.IsValid() && in.by.follows {
			s.inputs[i].copied = in.Value.copied
		}
	}
	return j.NewRemake(s)
}

// Refill takes the place of End. The results pass for the ones that have not arrived, so nothing becomes stale.
func (m *Remake) Refill() {
	m.Abandon()
	for _, old := range m.statement.makes {
		i := slices.IndexFunc(m.recording.made, func(v *Value) bool {
			return v.Entity.Name == old.Entity.Name && v.Entity.TypeKey == old.Entity.TypeKey
		})
		if i < 0 || old.copied.IsValid() || !m.recording.made[i].copied.IsValid() {
			continue
		}
		old.copied = m.recording.made[i].copied
		if m.journal.valueOf(old.Entity) == old && old.lost != "" {
			old.Entity.Address.Elem().Set(old.copied)
			old.lost = ""
		}
	}
}

// Outdate takes for edited all that has come from the code of some packages.
func (j *Journal) Outdate(changed func(path string) bool, cause string) {
	j.changes[packagesChange], j.surveyed = cause, nil
	seen := map[*Statement]bool{}
	var visit func(*Value)
	visit = func(v *Value) {
		for _, s := range append(slices.Clip(v.makers), v.by) {
			if seen[s] {
				continue
			}
			seen[s] = true
			if s.uses(changed) {
				s.outdated = cause
			}
			for _, in := range s.inputs {
				visit(in.Value)
			}
		}
	}
	for _, v := range j.values {
		visit(v)
	}
}

func (s *Statement) uses(changed func(path string) bool) bool {
	for _, f := range append([]function{s.function()}, s.called...) {
		if f.definition.UsesIn(f.span, changed) {
			return true
		}
	}
	return slices.ContainsFunc(s.code, func(read version) bool { return read.entity.Definition.Uses(changed) })
}
