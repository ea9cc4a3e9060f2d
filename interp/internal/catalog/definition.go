package catalog

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// A Definition is source text together with what each of its free names meant when it was checked.
// It never changes, so it can be spelled out again, under any names, long after its cell has run.
type Definition struct {
	Source *Source
	// Span covers one whole declaration, keyword included. A group of constants is one Definition.
	// For a cell's statements it is the whole cell.
	Span
	// Keyword is "type " for one member of a group of types, whose text lacks it.
	Keyword string
	// Header is where a function's body starts.
	Header int
	// Statements marks the Definition of a cell's top-level statements.
	Statements bool
	// Refs are in order of offset, and include the names being declared.
	Refs []Ref
}

// A Ref is an identifier that names something outside its function. One of its targets is set.
type Ref struct {
	Span
	Entity *Entity
	Import string     // the path of the package that the identifier names
	Hidden types.Type // a library type that source text cannot name; only in a variable's type
}

// RefsIn returns the references within s.
func (d *Definition) RefsIn(s Span) []Ref {
	from, _ := slices.BinarySearchFunc(d.Refs, s.Start, compareStart)
	to, _ := slices.BinarySearchFunc(d.Refs, s.End, compareStart)
	return d.Refs[from:to]
}

func compareStart(r Ref, offset int) int { return cmp.Compare(r.Start, offset) }

// Spell returns the text of s, with each reference replaced by what name gives for it.
func (d *Definition) Spell(s Span, name func(Ref) string) string {
	var text strings.Builder
	at := s.Start
	for _, ref := range d.RefsIn(s) {
		text.WriteString(d.Source.Text[at:ref.Start])
		text.WriteString(name(ref))
		at = ref.End
	}
	text.WriteString(d.Source.Text[at:s.End])
	return text.String()
}

// Repointed returns a copy of d in which each reference names what successor gives for it, unless that is nil.
func (d *Definition) Repointed(successor func(Ref) *Entity) *Definition {
	repointed := *d
	repointed.Refs = slices.Clone(d.Refs)
	for i, ref := range repointed.Refs {
		repointed.Refs[i].Entity = cmp.Or(successor(ref), ref.Entity)
	}
	return &repointed
}
