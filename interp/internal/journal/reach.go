package journal

import (
	"go/ast"
	"iter"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A function is the text of a declared function, a function literal or a statement.
type function struct {
	definition *catalog.Definition
	span       catalog.Span
	literal    int             // that of the Refs and Acts which it evaluates itself
	entity     *catalog.Entity // if it is declared
}

// functionOf returns false for the library's code, for wrappers, and for the bodies of range statements.
func functionOf(code *vm.Code) (f function, ok bool) {
	syntax := code.SSA.Syntax()
	if syntax == nil || code.Unit.DefinitionAt(syntax.Pos()) == nil {
		return f, false
	}
	start, last := code.Unit.Position(syntax.Pos()), code.Unit.Position(syntax.End()-1)
	f = function{
		definition: code.Unit.DefinitionAt(syntax.Pos()),
		span:       catalog.Span{Start: start.Offset, End: last.Offset + 1},
		literal:    start.Offset,
	}
	switch syntax.(type) {
	case *ast.FuncDecl:
		f.literal, f.entity = catalog.NoLiteral, code.Unit.EntityOf(code.SSA.Object())
		return f, f.entity != nil
	case *ast.FuncLit:
		return f, start.IsValid()
	}
	return f, false
}

func (s *Statement) function() function {
	return function{definition: s.cell.Statements, span: s.step.Span, literal: catalog.NoLiteral}
}

// refs returns the references to entities, also those in nested literals.
func (f function) refs() iter.Seq[catalog.Ref] {
	return func(yield func(catalog.Ref) bool) {
		for _, ref := range f.definition.RefsIn(f.span) {
			if ref.Entity != nil && ref.Access&catalog.Declares == 0 && !yield(ref) {
				return
			}
		}
	}
}

// acts returns those of the nested literals, or else its own.
func (f function) acts(nested bool) []catalog.Act {
	var acts []catalog.Act
	for _, act := range f.definition.Acts {
		if f.span.Contains(act.Offset) && nested == (act.Literal != f.literal) {
			acts = append(acts, act)
		}
	}
	return acts
}

func isFunc(e *catalog.Entity) bool { return e.Kind == catalog.Func || e.Kind == catalog.Method }

// held returns what the closures and func values that the statement made will use when they are called.
func (s *Statement) held() []catalog.Ref {
	var held []catalog.Ref
	for _, f := range append([]function{s.function()}, s.called...) {
		// When a declaration follows an edit, so do the closures that it has made, unless their types change.
		followed := f.entity != nil && f.entity.Definition != f.definition &&
			f.entity.Definition.Source == f.definition.Source
		for ref := range f.refs() {
			switch e := ref.Entity; {
			case ref.Literal == f.literal && (!isFunc(e) || ref.Access&catalog.Calls != 0):
				continue
			case ref.Literal != f.literal && followed && e.Kind != catalog.Type && e.Kind != catalog.Var:
				now := f.entity.Definition.RefsIn(ref.Span)
				if len(now) > 0 && now[0].Entity != nil && now[0].Entity.TypeKey == e.TypeKey {
					ref = now[0]
				}
			}
			held = append(held, ref)
		}
	}
	return held
}

// A reach gathers all that some code and values may come to use.
type reach struct {
	journal *Journal
	// skip, if set, holds the names whose present values do not matter.
	skip map[string]bool

	refs     []usage
	acts     []catalog.Act
	entities []*catalog.Entity
	// pending is what the starts of background jobs have made. Only code that waits for those completes it.
	pending []*Value

	seen       catalog.Set
	statements map[*Statement]bool
	// types and methods are the types that were met, and the names that may be called on any of them.
	types   []*catalog.Entity
	methods []string
}

// A usage is a catalog.Ref without its place.
type usage struct {
	entity *catalog.Entity
	access catalog.Access
}

func (j *Journal) newReach() *reach {
	return &reach{journal: j, statements: map[*Statement]bool{}}
}

func (r *reach) addRef(ref catalog.Ref) {
	r.refs = append(r.refs, usage{ref.Entity, ref.Access})
	if ref.Access&catalog.Blind == 0 {
		r.add(ref.Entity)
	}
}

func (r *reach) add(e *catalog.Entity) {
	if e.Kind == catalog.Var && r.skip[e.Name] || !r.seen.Add(e) {
		return
	}
	r.entities = append(r.entities, e)
	if e.Kind == catalog.Const {
		return
	}
	whole := function{definition: e.Definition, span: e.Definition.Span}
	for ref := range whole.refs() {
		r.addRef(ref)
	}
	r.addActs(e.Definition.Acts)
	if e.Kind == catalog.Type {
		r.types = append(r.types, e)
		r.addMethods([]*catalog.Entity{e}, r.methods)
	}
	if e.Kind != catalog.Var {
		return
	}
	if v := r.journal.valueOf(e); v != nil {
		r.addValue(v)
	}
}

func (r *reach) addActs(acts []catalog.Act) {
	r.acts = append(r.acts, acts...)
	for _, act := range acts {
		if act.Kind == catalog.Dispatch && !slices.Contains(r.methods, act.Name) {
			r.methods = append(r.methods, act.Name)
			r.addMethods(r.types, []string{act.Name})
		}
	}
}

func (r *reach) addMethods(types []*catalog.Entity, names []string) {
	for _, t := range types {
		for _, name := range names {
			if method := t.Method(name); method != nil {
				r.add(method)
			}
		}
	}
}

func (r *reach) addValue(v *Value) {
	if v.holdsCode {
		for _, s := range v.makers {
			r.addHeld(s)
		}
	}
}

// addHeld adds what a statement's result holds, and the types whose values it may make.
func (r *reach) addHeld(s *Statement) {
	if r.statements[s] {
		return
	}
	r.statements[s] = true
	if s.detached {
		r.pending = append(r.pending, s.makes...)
	}
	for _, ref := range s.held() {
		isTarget := s.detached && ref.Access&catalog.Blind != 0
		if !isTarget {
			r.addRef(ref)
		}
	}
	for _, f := range append([]function{s.function()}, s.called...) {
		r.addActs(f.acts(true))
		r.addActs(slices.DeleteFunc(f.acts(false), func(act catalog.Act) bool {
			return act.Kind != catalog.Dispatch && act.Kind != catalog.Seek
		}))
	}
	for _, read := range s.code {
		if read.entity.Kind == catalog.Type {
			r.add(read.entity)
		}
	}
	for _, in := range s.inputs {
		for _, ref := range in.Entity.Definition.Refs {
			if ref.Entity != nil && ref.Entity.Kind == catalog.Type {
				r.add(ref.Entity)
			}
		}
		r.addValue(in.Value)
	}
}
