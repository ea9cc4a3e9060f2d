package assist

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	sources "github.com/renoir-go/renoir"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// placeholder stands for the word being typed, which may be empty or a keyword so far.
const placeholder = "_typing_"

func (a *Assistant) completeCode(text string, cursor int) (int, []Candidate) {
	start, end := wordAround(text, cursor)
	afterDot := strings.HasSuffix(strings.TrimRight(text[:start], " \t\r\n"), ".")
	var candidates []Candidate
	for s := range a.locate(text[:start]+placeholder+text[end:], start, start+len(placeholder)) {
		if x := s.operand(); x != nil {
			candidates = s.selectable(x)
		} else if !afterDot {
			candidates = append(s.literalFields(), s.inScope()...)
		}
		if candidates != nil {
			break
		}
	}
	if afterDot {
		return start, candidates
	}
	candidates = append(candidates, a.importedNames()...)
	if start < cursor {
		candidates = slices.Concat(candidates, members(types.Universe), keywords(), packageNames())
	}
	return start, candidates
}

// selectable returns what may follow x and a dot.
func (s *site) selectable(x ast.Expr) []Candidate {
	if pkg := s.packageOf(x); pkg != nil {
		return members(pkg.Scope())
	}
	owner := s.typeOf(x)
	if owner == nil {
		return nil
	}
	var candidates []Candidate
	for _, name := range selectorNames(owner) {
		// The lookup settles promotion, ambiguity and privacy.
		if object, _, _ := types.LookupFieldOrMethod(owner, true, s.Pkg, name); object != nil {
			candidates = append(candidates, candidateFor(object, owner))
		}
	}
	return candidates
}

// selectorNames returns, sorted, the names of all fields and methods in t at any depth of embedding.
func selectorNames(t types.Type) []string {
	names, seen := map[string]bool{}, map[types.Type]bool{}
	var visit func(types.Type)
	visit = func(t types.Type) {
		t = pointee(t)
		if seen[t] {
			return
		}
		seen[t] = true
		for _, set := range []*types.MethodSet{types.NewMethodSet(t), types.NewMethodSet(types.NewPointer(t))} {
			for method := range set.Methods() {
				names[method.Obj().Name()] = true
			}
		}
		if fields, ok := t.Underlying().(*types.Struct); ok {
			for field := range fields.Fields() {
				names[field.Name()] = true
				if field.Embedded() {
					visit(field.Type())
				}
			}
		}
	}
	visit(t)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), isInternal)
}

func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// isInternal reports whether a name is one that no cell can write.
func isInternal(name string) bool {
	isGenerated := strings.Contains(name, catalog.Mark) || strings.HasPrefix(name, required.LiftedPrefix)
	return name == "_" || name == placeholder || isGenerated || !token.IsIdentifier(name)
}

// literalFields returns the fields that could be a key here, in a struct literal.
func (s *site) literalFields() []Candidate {
	fields, literal := s.literalKeyOf()
	if fields == nil {
		return nil
	}
	given := map[string]bool{}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			given[types.ExprString(pair.Key)] = true
		}
	}
	var candidates []Candidate
	for field := range fields.Fields() {
		if (field.Exported() || field.Pkg() == s.Pkg) && !given[field.Name()] && !isInternal(field.Name()) {
			candidates = append(candidates, candidateFor(field, nil))
		}
	}
	return candidates
}

func (s *site) literalKeyOf() (*types.Struct, *ast.CompositeLit) {
	parent := s.parent(1)
	if pair, ok := parent.(*ast.KeyValueExpr); ok && pair.Key == s.ident {
		parent = s.parent(2)
	}
	literal, ok := parent.(*ast.CompositeLit)
	if !ok || s.typeOf(literal) == nil {
		return nil, nil
	}
	fields, _ := pointee(s.typeOf(literal)).Underlying().(*types.Struct)
	return fields, literal
}

// inScope returns the users' names that are visible here, innermost first.
func (s *site) inScope() []Candidate {
	innermost := cmp.Or(s.Pkg.Scope().Innermost(s.ident.Pos()), s.Pkg.Scope())
	var candidates []Candidate
	for scope := innermost; scope != types.Universe; scope = scope.Parent() {
		for _, name := range scope.Names() {
			_, object := innermost.LookupParent(name, s.ident.Pos())
			if scope == s.Pkg.Scope() {
				object = scope.Lookup(name)
			}
			if object == scope.Lookup(name) && !isInternal(name) {
				candidates = append(candidates, candidateFor(object, nil))
			}
		}
	}
	return candidates
}

// members returns the names of a package or of the universe.
func members(scope *types.Scope) []Candidate {
	var candidates []Candidate
	for _, name := range scope.Names() {
		if token.IsExported(name) || scope == types.Universe {
			candidates = append(candidates, candidateFor(scope.Lookup(name), nil))
		}
	}
	return candidates
}

func (a *Assistant) importedNames() []Candidate {
	imports := a.Catalog.Imports()
	imports["renoir"], imports["display"] = library.RenoirPath, library.DisplayPath
	var candidates []Candidate
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		candidates = append(candidates, Candidate{Text: name, Kind: "package", Detail: "package " + imports[name]})
	}
	return candidates
}

// packageNames returns the packages that are imported on first use.
func packageNames() []Candidate {
	var candidates []Candidate
	for _, path := range library.Paths() {
		name := library.Name(path)
		if meant := library.Resolve(name, nil); meant != "" {
			candidates = append(candidates, Candidate{Text: name, Kind: "package", Detail: "package " + meant})
		}
	}
	slices.SortFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.Text, b.Text) })
	return candidates
}

func keywords() []Candidate {
	var candidates []Candidate
	for t := token.BREAK; t.IsKeyword(); t++ {
		candidates = append(candidates, Candidate{Text: t.String(), Kind: "keyword"})
	}
	return candidates
}

// candidateFor describes an object, which may be a field or method of owner.
func candidateFor(object types.Object, owner types.Type) Candidate {
	c := Candidate{Text: object.Name(), Kind: "variable"}
	if object.Type() != types.Typ[types.Invalid] {
		c.Detail = typeString(object.Type())
	}
	switch object := object.(type) {
	case *types.Const, *types.Nil:
		c.Kind = "constant"
	case *types.Builtin:
		c.Kind, c.Detail = "function", "built-in function"
	case *types.PkgName:
		c.Kind, c.Detail = "package", "package "+object.Imported().Path()
	case *types.TypeName:
		c.Kind, c.Detail = "type", "type"
	case *types.Var:
		if object.IsField() {
			c.Kind = "field"
		}
	case *types.Func:
		c.Kind = "function"
		if object.Signature().Recv() != nil {
			c.Kind = "method"
		}
	}
	// Operators take any, so their types say little. Other packages' sources are too slow to read for this.
	if path, name := pageName(object, owner); sources.Of(path) != nil {
		if page, ok := pageOf(path, name); ok {
			c.Detail = strings.TrimSpace(page.Signature + "  " + page.Synopsis())
		}
	}
	return c
}
