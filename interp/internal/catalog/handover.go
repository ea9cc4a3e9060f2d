package catalog

import (
	"cmp"
	"maps"
	"slices"
)

// All returns every entity that code can still reach, and those that some definitions reach, from the oldest.
func (c *Catalog) All(definitions ...*Definition) []*Entity {
	found := map[*Entity]bool{}
	var add func(*Entity)
	addRefs := func(d *Definition) {
		for _, ref := range d.Refs {
			add(ref.Entity)
		}
	}
	add = func(e *Entity) {
		if e == nil || found[e] || e.Definition == nil {
			return
		}
		found[e] = true
		addRefs(e.Definition)
		for _, method := range e.Methods {
			add(method)
		}
	}
	for _, e := range c.entities {
		add(e)
	}
	for _, e := range c.variables {
		add(e)
	}
	for _, d := range definitions {
		addRefs(d)
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b *Entity) int { return cmp.Compare(a.ID, b.ID) })
}

// LastID returns that of the latest entity.
func LastID() int64 { return lastID.Load() }

// ContinueAfter keeps new entities apart from those that have come from another process.
func ContinueAfter(id int64) { lastID.Store(max(id, lastID.Load())) }

// Drop takes out a declaration, and reports whether its name meant it.
// A variable keeps its name, so that it can be made again, but its type becomes struct{}.
func (c *Catalog) Drop(e *Entity) (wasCurrent bool) {
	wasCurrent = c.Current(e) == e
	switch {
	case e.Kind == Var:
		delete(c.variables, [2]string{e.Name, e.TypeKey})
		text := "var " + e.Name + " struct{}"
		name := Ref{Span: Span{len("var "), len("var " + e.Name)}, Entity: e, Access: Declares}
		e.Definition = &Definition{Source: &Source{Text: text}, Span: Span{End: len(text)}, Refs: []Ref{name}}
		e.TypeKey, e.IsCode = e.UniqueName(), false
	case e.Kind == Method:
		e.Receiver.Methods = slices.DeleteFunc(slices.Clone(e.Receiver.Methods), func(m *Entity) bool { return m == e })
		maps.DeleteFunc(c.methods, func(_ string, m *Entity) bool { return m == e })
	case wasCurrent:
		delete(c.entities, e.Name)
	}
	return wasCurrent
}

// Uses reports whether the definition, or one that it leads to, names a package for which is returns true.
func (d *Definition) Uses(is func(path string) bool) bool {
	return d.usesIn(d.Span, is, map[*Entity]bool{})
}

// UsesIn is Uses for a part of the text.
func (d *Definition) UsesIn(s Span, is func(path string) bool) bool {
	return d.usesIn(s, is, map[*Entity]bool{})
}

func (d *Definition) usesIn(s Span, is func(string) bool, seen map[*Entity]bool) bool {
	return slices.ContainsFunc(d.RefsIn(s), func(ref Ref) bool {
		e := ref.Entity
		if e == nil || seen[e] {
			return is(ref.Import)
		}
		seen[e] = true
		return e.Definition != nil && e.Definition.usesIn(e.Definition.Span, is, seen)
	})
}
