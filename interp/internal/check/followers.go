package check

import (
	"cmp"
	"errors"
	"go/types"
	"maps"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A follower is an earlier declaration that uses a name which the cell replaces. It joins the cell's own
// declarations, as if the user had pasted it, so that the cell's statements already see it as it is on screen.

// addFollowers also follows some entities that the catalog has just gained.
// It returns the followers that no longer compile, which it leaves out.
func (d *draft) addFollowers(gained []*catalog.Entity) (broken map[*catalog.Definition]string) {
	if len(gained) == 0 && len(d.declarations) == 0 {
		return nil
	}
	broken = map[*catalog.Definition]string{}
	d.findFollowers(d.candidates(), gained, nil)
	if steady := d.steadyConstants(); len(steady) > 0 {
		d.dropUnchanged(steady)
		d.findFollowers(d.candidates(), gained, steady)
	}
	for d.dropBroken(broken) {
	}
	return broken
}

// A candidate is an earlier definition, with those of its entities that are current and that the cell leaves alone.
type candidate struct {
	definition *catalog.Definition
	entities   []*catalog.Entity
}

func (d *draft) candidates() []*candidate {
	own := map[string]bool{}
	for _, declared := range d.declarations {
		for _, e := range declared.entities {
			own[d.fullName(declared, e)] = true
		}
	}
	_, body := newBuilder(d.catalog).parseStatements(d.outline, StatementsFunc)
	for _, statement := range body.List {
		for _, name := range declaredBy(statement) {
			own[name.Name] = true
		}
	}
	var all []*candidate
	byDefinition := map[*catalog.Definition]*candidate{}
	for _, e := range d.catalog.Code(func(e *catalog.Entity) bool { return !own[e.FullName()] }) {
		if byDefinition[e.Definition] == nil {
			byDefinition[e.Definition] = &candidate{definition: e.Definition}
			all = append(all, byDefinition[e.Definition])
		}
		byDefinition[e.Definition].entities = append(byDefinition[e.Definition].entities, e)
	}
	return all
}

func (d *draft) fullName(declared *declaration, e *catalog.Entity) string {
	if e.Kind != catalog.Method {
		return e.Name
	}
	if receiver := aliased(d.catalog.Lookup(declared.receiver)); receiver != nil {
		return receiver.Name + "." + e.Name
	}
	return declared.receiver + "." + e.Name
}

// An edit is what a cell changes, by full name. Each value names the first cause, which is what the user wrote.
type edit struct {
	// replaced holds the names that get another entity, so that their users must follow.
	replaced map[string]string
	// touched holds all that is declared, which may mend a declaration that was left out of date.
	touched map[string]string
	// hiding holds the bare names of methods that hide promoted ones.
	hiding map[string]string
}

func (d *draft) findFollowers(candidates []*candidate, gained []*catalog.Entity, steady map[string]bool) {
	changes := edit{map[string]string{}, map[string]string{}, map[string]string{}}
	for _, e := range gained {
		changes.touched[e.FullName()] = e.FullName()
		if e.Kind == catalog.Method {
			changes.hiding[e.Name] = e.FullName()
		}
	}
	for before := -1; before != len(d.declarations)+len(changes.replaced); {
		before = len(d.declarations) + len(changes.replaced)
		for _, declared := range d.declarations {
			d.noteChanges(changes, declared, steady)
		}
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool {
			cause := d.causeToFollow(changes, c.definition)
			if cause != "" {
				d.noteChanges(changes, d.addFollower(c, cause), steady)
			}
			return cause != ""
		})
	}
}

func (d *draft) noteChanges(changes edit, declared *declaration, steady map[string]bool) {
	for _, e := range declared.entities {
		name := d.fullName(declared, e)
		cause := cmp.Or(declared.follows, name)
		changes.touched[name] = cause
		if declared.receiver != "" && changes.touched[declared.receiver] == "" {
			changes.touched[declared.receiver] = cause
		}
		if !steady[name] && !d.keepsEntity(changes, declared, e) {
			changes.replaced[name] = cause
		}
	}
}

// keepsEntity reports whether a function surely keeps its type, so that its users see the new code by themselves.
func (d *draft) keepsEntity(changes edit, declared *declaration, e *catalog.Entity) bool {
	previous := d.catalog.Lookup(e.Name)
	if e.Kind == catalog.Method {
		previous = nil
		if receiver := aliased(d.catalog.Lookup(declared.receiver)); receiver != nil {
			previous = receiver.Method(e.Name)
		}
	}
	if previous == nil || declared.header == 0 || e.Generic || previous.Definition.Header == 0 {
		return false
	}
	old := previous.Definition
	header := catalog.Span{Start: old.Start, End: old.Header}
	written := declared.source.Text[declared.span.Start:declared.header]
	if Words(old.Source.Text[header.Start:header.End]) != Words(written) {
		return false
	}
	return !slices.ContainsFunc(old.RefsIn(header), func(ref catalog.Ref) bool {
		used := ref.Entity
		return used != nil && used != previous && (changes.replaced[used.FullName()] != "" || d.catalog.Replaced(used))
	})
}

// causeToFollow returns "" if the definition can stay as it is.
func (d *draft) causeToFollow(changes edit, definition *catalog.Definition) string {
	touched := ""
	for _, ref := range definition.Refs {
		e := ref.Entity
		if e == nil || ref.Access&catalog.Declares != 0 {
			continue
		}
		if cause := changes.replaced[e.FullName()]; cause != "" {
			return cause
		}
		touched = cmp.Or(touched, changes.touched[e.FullName()])
	}
	isBehind := func(ref catalog.Ref) bool {
		e := ref.Entity
		return e != nil && ref.Access&catalog.Declares == 0 && d.catalog.Replaced(e) && d.meaningNow(e) != e
	}
	if touched != "" && slices.ContainsFunc(definition.Refs, isBehind) {
		return touched
	}
	if len(changes.hiding) > 0 && definition.Header != 0 {
		for _, name := range Identifiers(definition.Source.Text[definition.Header:definition.End]) {
			if cause := changes.hiding[name]; cause != "" {
				return cause
			}
		}
	}
	return ""
}

func (d *draft) addFollower(c *candidate, cause string) *declaration {
	old := c.definition
	p := newBuilder(d.catalog).parseSpan(old.Source, old.Span, old.Keyword)
	d.addDeclaration(p, p.syntax.Decls[0])
	added := d.declarations[len(d.declarations)-1]
	added.earlier, added.follows = old, cause
	maps.DeleteFunc(added.entities, func(_ int, e *catalog.Entity) bool {
		return !slices.ContainsFunc(c.entities, func(kept *catalog.Entity) bool { return kept.Name == e.Name })
	})
	return added
}

// meaningNow returns what a follower means by the name of e, or nil. It takes up a variable only as e's successor.
func (d *draft) meaningNow(e *catalog.Entity) *catalog.Entity {
	if e.Kind == catalog.Method {
		return nil // the type checker finds it
	}
	for _, declared := range d.declarations {
		for _, own := range declared.entities {
			if own.Name == e.Name && own.Kind != catalog.Method {
				return own
			}
		}
	}
	now := d.catalog.Lookup(e.Name)
	if e.Kind == catalog.Var && (now == nil || now.Kind == catalog.Var) {
		return e.Latest()
	}
	return now
}

// addFollowerFile adds a follower's piece, in which packages are the ones that it was written for.
func (d *draft) addFollowerFile(b *builder, p *piece, follower *declaration) {
	b.Files = append(b.Files, p.syntax)
	var refs []catalog.Ref
	overridden := map[int]bool{} // constants of its group that have been declared again on their own
	for _, ref := range follower.earlier.RefsIn(p.span) {
		if ref.Access&catalog.Declares != 0 {
			overridden[ref.Start] = follower.entities[ref.Start] == nil && follower.header == 0
			continue
		}
		if ref.Entity != nil {
			ref.Entity = d.meaningNow(ref.Entity)
		}
		refs = append(refs, ref)
	}
	for _, name := range identifiers(p.syntax) {
		if overridden[p.offset(name.Pos())] {
			name.Name = "_"
		}
	}
	b.applyRefs(p, refs)
}

// steadyConstants returns the constants that are declared again with the type and value that they had.
func (d *draft) steadyConstants() map[string]bool {
	earlier := map[*catalog.Entity]*declaration{}
	for _, declared := range d.declarations {
		for _, e := range declared.entities {
			if e.Kind == catalog.Const && d.catalog.Lookup(e.Name) != nil {
				earlier[e] = declared
			}
		}
	}
	if len(earlier) == 0 {
		return nil
	}
	b := d.newBuilder()
	d.addDeclarations(b, false)
	_ = b.check(nil) // a later pass reports the errors
	steady := map[string]bool{}
	for object, e := range b.entities {
		if _, isConstant := object.(*types.Const); isConstant && earlier[e] != nil {
			previous := b.identify(e, object)
			if previous.Fingerprint == earlier[e].fingerprint(e, object) {
				steady[e.Name] = true
			}
		}
	}
	return steady
}

// dropBroken leaves out the followers that do not compile, and reports whether there were any.
func (d *draft) dropBroken(broken map[*catalog.Definition]string) bool {
	if !slices.ContainsFunc(d.declarations, func(x *declaration) bool { return x.earlier != nil }) {
		return false
	}
	b := d.newBuilder()
	b.withBodies, b.freeBuiltins = true, true
	d.addDeclarations(b, true)
	failures, _ := errors.AsType[Errors](b.check(nil))
	before := len(d.declarations)
	d.declarations = slices.DeleteFunc(d.declarations, func(x *declaration) bool {
		i := slices.IndexFunc(failures, func(failure *catalog.Error) bool {
			return x.earlier != nil && failure.Source == x.source && x.span.Contains(failure.Offset)
		})
		if i >= 0 {
			broken[x.earlier] = failures[i].String() + ": " + failures[i].Message
		}
		return i >= 0
	})
	return len(d.declarations) < before
}
