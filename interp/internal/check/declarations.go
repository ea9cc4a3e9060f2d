package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A declaration is one function, method, type or group of constants that the cell declares.
type declaration struct {
	source   *catalog.Source
	span     catalog.Span
	keyword  string
	header   int
	receiver string // the name of a method's type
	// entities holds what it declares, by the offset of each name.
	entities map[int]*catalog.Entity
	isInit   bool

	// earlier is set if the text is an earlier cell's, and follows then names what has made it out of date.
	earlier *catalog.Definition
	follows string
}

// A draft is what the cell's syntax says, before any check.
type draft struct {
	*outline
	catalog      *catalog.Catalog
	imported     map[string]string
	declarations []*declaration
	// written are the declarations in the cell's text, even those that change nothing.
	written []*declaration
}

// newDraft returns what it could read, even with an error.
func newDraft(c *catalog.Catalog, source *catalog.Source) (*draft, error) {
	d := &draft{outline: outlineOf(source), catalog: c, imported: map[string]string{}}
	b := newBuilder(c)
	if d.reserved.IsValid() {
		failure := d.reserved.Errorf("names cannot hold the letter %s: it is reserved", catalog.Mark)
		b.failures = append(b.failures, failure)
	}
	for _, span := range d.imports {
		p := b.parseSpan(source, span, "")
		for _, spec := range p.syntax.Imports {
			if refusal := d.addImport(spec); refusal != "" {
				b.failures = append(b.failures, p.position(spec.Pos()).Errorf("%s", refusal))
			}
		}
	}
	for _, span := range d.outline.declarations {
		p := b.parseSpan(source, span, "")
		for _, syntax := range p.syntax.Decls {
			if fn, ok := syntax.(*ast.FuncDecl); ok && fn.Body == nil && len(b.failures) == 0 {
				b.failures = append(b.failures, p.position(fn.Name.Pos()).Errorf("missing function body"))
			}
			d.addDeclaration(p, syntax)
		}
	}
	d.written = d.declarations
	d.dropUnchanged(nil)
	return d, b.failures.orNil()
}

// Imports returns the paths that a cell imports, as far as they can be read.
func Imports(source *catalog.Source) (paths []string) {
	b := newBuilder(nil)
	for _, span := range outlineOf(source).imports {
		for _, spec := range b.parseSpan(source, span, "").syntax.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, path)
		}
	}
	return paths
}

func (d *draft) addImport(spec *ast.ImportSpec) (refusal string) {
	path, _ := strconv.Unquote(spec.Path.Value)
	name := library.Name(path)
	switch {
	case path == "C":
		return "cells cannot use cgo: they are interpreted"
	case name == "":
		return "cannot import " + spec.Path.Value + ": " + library.WhyMissing(path)
	case spec.Name == nil:
	case spec.Name.Name == ".":
		return "cells cannot import with a dot, as it would hide later declarations: write " + name + ".Name"
	default:
		name = spec.Name.Name
	}
	if name != "_" {
		d.imported[name] = path
	}
	return ""
}

func (d *draft) addDeclaration(p *piece, syntax ast.Decl) {
	add := func(span catalog.Span, kind catalog.Kind, generic bool, names ...*ast.Ident) *declaration {
		added := &declaration{source: p.source, span: span, entities: map[int]*catalog.Entity{}}
		for _, name := range names {
			if name.Name != "_" {
				e := catalog.NewEntity(name.Name, kind)
				e.Generic, added.entities[p.offset(name.Pos())] = generic, e
			}
		}
		d.declarations = append(d.declarations, added)
		return added
	}
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		receiver, generic := receiverOf(syntax)
		kind := catalog.Func
		if syntax.Recv != nil {
			kind = catalog.Method
		}
		added := add(p.span, kind, generic || syntax.Type.TypeParams != nil, syntax.Name)
		added.header, added.receiver = p.offset(syntax.Type.End()), receiver
		added.isInit = kind == catalog.Func && syntax.Name.Name == "init"
	case *ast.GenDecl:
		var constants []*ast.Ident
		for _, spec := range syntax.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				span := catalog.Span{Start: p.position(spec.Pos()).Offset, End: p.position(spec.End()).Offset}
				add(span, catalog.Type, spec.TypeParams != nil, spec.Name).keyword = "type "
			case *ast.ValueSpec:
				constants = append(constants, spec.Names...)
			}
		}
		if syntax.Tok == token.CONST {
			add(p.span, catalog.Const, false, constants...)
		}
	}
}

func receiverOf(fn *ast.FuncDecl) (name string, generic bool) {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return "", false
	}
	for expr := fn.Recv.List[0].Type; ; {
		switch e := ast.Unparen(expr).(type) {
		case *ast.StarExpr:
			expr = e.X
		case *ast.IndexExpr:
			expr, generic = e.X, true
		case *ast.IndexListExpr:
			expr, generic = e.X, true
		case *ast.Ident:
			return e.Name, generic
		default:
			return "", false
		}
	}
}

// dropUnchanged forgets the types and constants that the cell merely repeats, so that running
// a cell again does not cut its types off from the values and streams that exist.
// The steady constants are declared again, but with the values that they had.
func (d *draft) dropUnchanged(steady map[string]bool) {
	changed := map[string]bool{}
	repeated := slices.Clone(d.written)
	for before := -1; before != len(repeated); {
		before = len(repeated)
		repeated = slices.DeleteFunc(repeated, func(candidate *declaration) bool {
			if d.repeats(candidate, changed) {
				return false
			}
			for _, e := range candidate.entities {
				changed[e.Name] = changed[e.Name] || e.Kind != catalog.Method && !steady[e.Name]
			}
			return true
		})
	}
	d.declarations = slices.DeleteFunc(slices.Clone(d.written), func(x *declaration) bool {
		return slices.Contains(repeated, x)
	})
}

func (d *draft) repeats(candidate *declaration, changed map[string]bool) bool {
	var earlier *catalog.Entity
	for _, e := range candidate.entities {
		earlier = d.catalog.Lookup(e.Name)
	}
	if earlier == nil || candidate.header != 0 || earlier.Kind != catalog.Type && earlier.Kind != catalog.Const {
		return false
	}
	old := earlier.Definition
	written := d.source.Text[candidate.span.Start:candidate.span.End]
	if !slices.Equal(words(old.Source.Text[old.Start:old.End]), words(written)) {
		return false
	}
	return !slices.ContainsFunc(old.Refs, func(ref catalog.Ref) bool {
		name := old.Source.Text[ref.Start:ref.End]
		if ref.Import != "" {
			return changed[name] || d.catalog.Lookup(name) != nil || d.pathOf(name) != ref.Import
		}
		return changed[name] || d.catalog.Replaced(ref.Entity)
	})
}

// pathOf returns the package that name stands for if nothing hides it, or "".
func (d *draft) pathOf(name string) string {
	if path := cmp.Or(d.imported[name], d.catalog.Imported(name)); path != "" {
		return path
	}
	return library.Resolve(name, d.selected[name])
}

// newBuilder returns a builder in which the cell's imports and declarations hide earlier names.
func (d *draft) newBuilder() *builder {
	b := newBuilder(d.catalog)
	for name := range d.imported {
		b.overlay[name] = nil
	}
	for _, declared := range d.declarations {
		for _, e := range declared.entities {
			b.included[e] = true
			if e.Kind != catalog.Method && !declared.isInit {
				b.overlay[e.Name] = e
			}
		}
	}
	for _, declared := range d.declarations {
		for _, e := range declared.entities {
			if receiver := aliased(b.current(declared.receiver)); receiver != nil {
				b.replaced[receiver.Method(e.Name)] = true
			}
		}
	}
	return b
}

// aliased follows an earlier cell's "type A = T" to T.
func aliased(e *catalog.Entity) *catalog.Entity {
	if e == nil || e.Kind != catalog.Type || e.Definition == nil {
		return e
	}
	d := e.Definition
	if text := words(d.Source.Text[d.Start:d.End]); len(text) == 3 && text[1] == "=" && len(d.Refs) == 2 {
		return aliased(d.Refs[1].Entity)
	}
	return e
}

// addDeclarations parses the cell's declarations into b, with what they may refer to.
func (d *draft) addDeclarations(b *builder, withBodies bool) []*piece {
	pieces := make([]*piece, len(d.declarations))
	for i, declared := range d.declarations {
		span := declared.span
		headerOnly := declared.header != 0 && !withBodies
		if headerOnly {
			span.End = declared.header
		}
		p := b.parseSpan(declared.source, span, declared.keyword)
		p.headerOnly, pieces[i] = headerOnly, p
		for _, name := range identifiers(p.syntax) {
			if e := declared.entities[p.offset(name.Pos())]; e != nil {
				b.meanings[name] = e
				if declared.isInit {
					name.Name = e.UniqueName()
				}
			}
		}
		if declared.earlier != nil {
			d.addFollowerFile(b, p, declared)
		} else {
			d.addFile(b, p)
		}
	}
	return pieces
}

// addFile adds a piece whose names are looked up as they stand.
func (d *draft) addFile(b *builder, p *piece) {
	b.Files = append(b.Files, p.syntax)
	imports := map[string]string{}
	for _, name := range identifiers(p.syntax) {
		if !d.identifiers[name.Name] {
			continue
		}
		if e := b.current(name.Name); e != nil {
			b.include(e)
		} else if _, seen := imports[name.Name]; !seen && d.selected[name.Name] != nil && d.pathOf(name.Name) != "" {
			imports[name.Name] = d.pathOf(name.Name)
		}
	}
	b.followRenames(p)
	addImports(p.syntax, imports)
}
