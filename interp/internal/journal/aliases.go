package journal

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// After best := models[0], a write through either name changes both. Types tell which variables may be so
// related, and their samples tell which of those a statement has really changed.

// mostAliases bounds the samples that one write costs. The nearest variables come first.
const mostAliases = 64

// linkAliases notes the inputs that e may share memory with.
func (j *Journal) linkAliases(e *catalog.Entity, inputs []input) {
	if e.IsCode {
		return
	}
	parts := partsOf(e)
	for _, in := range inputs {
		other := in.Entity
		if other == e || other.IsCode || slices.Contains(j.aliases[e], other) {
			continue
		}
		theirs := partsOf(other)
		if !isError(e) && mayReferInto(parts, theirs) || !isError(other) && mayReferInto(theirs, parts) {
			j.aliases[e], j.aliases[other] = append(j.aliases[e], other), append(j.aliases[other], e)
		}
	}
}

func partsOf(variable *catalog.Entity) []reflect.Type {
	return linkage.Parts(variable.Address.Type().Elem())
}

func mayReferInto(parts, targets []reflect.Type) bool {
	for _, part := range parts {
		if slices.ContainsFunc(targets, func(target reflect.Type) bool { return mayReferTo(part, target) }) {
			return true
		}
	}
	return false
}

func mayReferTo(from, target reflect.Type) bool {
	switch kind := target.Kind(); from.Kind() {
	case reflect.Pointer:
		return from.Elem() == target
	case reflect.Slice:
		return (kind == reflect.Slice || kind == reflect.Array) && from.Elem() == target.Elem()
	case reflect.Map:
		return kind == reflect.Map && from.Elem() == target.Elem()
	case reflect.Interface:
		return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Struct
	}
	return false
}

// noteAliasWrites takes for written the variables that the running statement has changed under other names.
func (r *Recording) noteAliasWrites() {
	t, j := r.running, r.journal
	usesChannel := slices.ContainsFunc(t.acts, func(act catalog.Act) bool { return act.Name == catalog.AChannel })
	if r.spawned || usesChannel {
		for _, e := range t.variables {
			j.exposed[e] = true
		}
	}
	if r.spawned || r.remaking {
		return
	}
	for _, v := range r.suspects(func(*catalog.Entity) bool { return t.does(catalog.Fill) }) {
		if v.hasChanged(t.digested[v]) {
			r.use(v.Entity, catalog.Writes|catalog.InPlace)
		}
	}
}

// suspects returns the values that the running statement may change under other names. A function that writes through
// a parameter may have been given any part of a variable, as in models[i].Fit(): mayBeFilled says of which.
func (r *Recording) suspects(mayBeFilled func(*catalog.Entity) bool) (values []*Value) {
	t, j := r.running, r.journal
	related := j.withAliases(slices.DeleteFunc(slices.Clone(t.variables), func(e *catalog.Entity) bool {
		return t.declares(e) || e.IsCode || t.used[e]&catalog.Writes == 0 && !mayBeFilled(e)
	}))
	if slices.ContainsFunc(related, func(e *catalog.Entity) bool { return j.shared[e] || j.exposed[e] }) {
		return nil
	}
	for _, e := range related {
		if v := j.valueOf(e); v != nil && !t.declares(e) && t.used[e]&catalog.Writes == 0 {
			values = append(values, v)
		}
	}
	return values
}

// withAliases returns the variables, and those that are linked to them, directly or not.
func (j *Journal) withAliases(variables []*catalog.Entity) []*catalog.Entity {
	found := slices.Clone(variables)
	for i := 0; i < len(found); i++ {
		for _, other := range j.aliases[found[i]] {
			if len(found) < len(variables)+mostAliases && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	return found
}

// hasChanged reports whether the variable is known to hold something else than v.
func (v *Value) hasChanged(byDigest bool) bool {
	now := v.Entity.Address.Elem()
	if v.by.follows {
		return v.by.step.Bare && !now.IsZero()
	}
	sample, _ := sampleOf(v.Entity.TypeKey, now)
	if v.outcome.sample != 0 && sample != v.outcome.sample {
		return true
	}
	if !byDigest || v.outcome.digest == 0 {
		return false
	}
	digest, _ := digestOf(now)
	return digest != v.outcome.digest
}
