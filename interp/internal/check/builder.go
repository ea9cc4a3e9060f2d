package check

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A builder gathers the files of one unit and checks them.
type builder struct {
	*Unit
	catalog *catalog.Catalog
	// overlay holds the names whose meaning the cell changes.
	overlay map[string]*catalog.Entity
	// withBodies keeps the bodies of generic functions, which are needed to instantiate them.
	withBodies bool
	// freeBuiltins renames variables such as max, so that other code can still call the builtin.
	freeBuiltins bool

	included map[*catalog.Entity]bool
	parsed   map[*catalog.Definition]bool
	// replaced holds the methods that the cell declares again.
	replaced map[*catalog.Entity]bool
	meanings map[*ast.Ident]*catalog.Entity
	failures Errors
}

func newBuilder(c *catalog.Catalog) *builder {
	return &builder{
		Unit: &Unit{
			Fset: library.NewFileSet(), Pkg: types.NewPackage("main", "main"), Info: library.NewInfo(),
			entities: map[types.Object]*catalog.Entity{},
		},
		catalog: c, overlay: map[string]*catalog.Entity{},
		included: map[*catalog.Entity]bool{}, parsed: map[*catalog.Definition]bool{},
		replaced: map[*catalog.Entity]bool{}, meanings: map[*ast.Ident]*catalog.Entity{},
	}
}

// current returns what name means in the unit, or nil.
func (b *builder) current(name string) *catalog.Entity {
	if e, changed := b.overlay[name]; changed {
		return e
	}
	return b.catalog.Lookup(name)
}

func (b *builder) nameOf(e *catalog.Entity) string {
	switch {
	case e.Kind == catalog.Method:
		if e.Receiver == nil /* the cell's own */ || e.Receiver.Method(e.Name) == e && !b.replaced[e] {
			return e.Name
		}
	case b.mustRename(e):
	case b.current(e.Name) == e:
		return e.Name
	}
	return e.UniqueName()
}

// mustRename reports whether a variable's name is fine in a block, but not at package level.
func (b *builder) mustRename(e *catalog.Entity) bool {
	return e.Kind == catalog.Var && (e.Name == "init" || e.Name == "main" || b.freeBuiltins && IsPredeclared(e.Name))
}

// IsPredeclared reports whether name is a builtin, unless a cell declares it.
func IsPredeclared(name string) bool { return types.Universe.Lookup(name) != nil }

// parse parses text, which stands for span, as a file. Syntax errors are recorded.
func (b *builder) parse(source *catalog.Source, span catalog.Span, prefix, text string) *piece {
	prefix = "package main;" + prefix
	base := token.Pos(b.Fset.Base())
	syntax, err := parser.ParseFile(b.Fset, "", prefix+text, parser.SkipObjectResolution)
	origin := base + token.Pos(len(prefix)-span.Start)
	p := &piece{syntax: syntax, source: source, span: span, base: base, origin: origin}
	b.pieces = append(b.pieces, p)
	if list, failed := errors.AsType[scanner.ErrorList](err); failed {
		b.failures = append(b.failures, syntaxError(p.position(base+token.Pos(list[0].Pos.Offset)), list[0].Msg))
	}
	return p
}

func (b *builder) parseSpan(source *catalog.Source, span catalog.Span, keyword string) *piece {
	return b.parse(source, span, keyword, source.Text[span.Start:span.End])
}

// include adds a stub of e, and of all that the stub refers to.
func (b *builder) include(e *catalog.Entity) {
	if b.included[e] {
		return
	}
	b.included[e] = true
	b.includeDefinition(e.Definition, e.Definition.Header == 0 || e.Generic && b.withBodies)
	for _, method := range e.Methods {
		if !b.replaced[method] {
			b.include(method)
		}
	}
}

func (b *builder) includeDefinition(d *catalog.Definition, whole bool) {
	if b.parsed[d] {
		return
	}
	b.parsed[d] = true
	span := d.Span
	if !whole {
		span.End = d.Header
	}
	p := b.parseSpan(d.Source, span, d.Keyword)
	p.definition, p.headerOnly = d, !whole
	b.Files = append(b.Files, p.syntax)
	b.applyRefs(p, d.RefsIn(span))
}

// applyRefs renames the identifiers of p so that they mean what refs say, and includes what they mean.
func (b *builder) applyRefs(p *piece, refs []catalog.Ref) {
	byOffset := make(map[int]catalog.Ref, len(refs))
	for _, ref := range refs {
		byOffset[ref.Start] = ref
	}
	imports := map[string]string{}
	for _, name := range identifiers(p.syntax) {
		switch ref := byOffset[p.offset(name.Pos())]; {
		case ref.Entity != nil:
			name.Name, b.meanings[name] = b.nameOf(ref.Entity), ref.Entity
		case ref.Import != "":
			name.Name += catalog.Mark + strconv.Itoa(int(pathNumber(ref.Import)))
			imports[name.Name] = ref.Import
		case ref.Hidden != nil:
			name.Name += catalog.Mark + strconv.Itoa(int(name.Pos()))
			b.Pkg.Scope().Insert(types.NewAlias(types.NewTypeName(token.NoPos, nil, name.Name, nil), ref.Hidden).Obj())
		}
	}
	addImports(p.syntax, imports)
	for _, ref := range refs {
		if ref.Entity != nil {
			b.include(ref.Entity)
		}
	}
}

// identifiers returns those in the declarations of file that come from source text.
func identifiers(file *ast.File) []*ast.Ident {
	var found []*ast.Ident
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok && name != file.Name && name.Pos().IsValid() {
			found = append(found, name)
		}
	}
	return found
}

// pathNumber tells apart packages of one name.
func pathNumber(path string) uint16 {
	var sum uint16
	for _, c := range []byte(path) {
		sum = sum*31 + uint16(c)
	}
	return sum
}

func addImports(file *ast.File, paths map[string]string) {
	declaration := &ast.GenDecl{Tok: token.IMPORT}
	for name, path := range paths {
		literal := &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(path)}
		spec := &ast.ImportSpec{Name: ast.NewIdent(name), Path: literal}
		declaration.Specs, file.Imports = append(declaration.Specs, spec), append(file.Imports, spec)
	}
	if len(paths) > 0 {
		file.Decls = slices.Insert(file.Decls, 0, ast.Decl(declaration))
	}
}

// check type-checks the files, and returns the errors that excused does not accept.
func (b *builder) check(excused func(types.Error) bool) error {
	config := types.Config{GoVersion: library.GoVersion, Importer: library.Importer(), Error: func(err error) {
		failure, ok := errors.AsType[types.Error](err)
		if ok && !b.isHarmless(failure) && (excused == nil || !excused(failure)) {
			b.report(failure)
		}
	}}
	_ = types.NewChecker(&config, b.Fset, b.Pkg, b.Info).Files(b.Files) // every error has been through config.Error
	for name, e := range b.meanings {
		if object := b.Info.Defs[name]; object != nil && b.Info.Uses[name] == nil {
			b.entities[object] = e
		}
	}
	return b.failures.orNil()
}
