package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A Cell is a checked cell, and what it would change in the catalog. Checking changes nothing.
type Cell struct {
	*Unit
	Imports      map[string]string
	Declarations []Declaration
	// Broken says, for each earlier definition that should have followed the cell's, why it no longer compiles.
	Broken     map[*catalog.Definition]string
	Statements *catalog.Definition
	// Steps are the top-level statements, in the order in which they run.
	Steps []Step
	// ShownErrors says, for each value of the last expression, whether its type is error.
	ShownErrors []bool

	outline *outline
}

// Declarable returns the texts of the imports and declarations that can be run again after the cell has failed.
// That leaves out main, and the init functions that do not stand before the offset.
func (c *Cell) Declarable(offset int) []string {
	var texts []string
	for _, span := range slices.Concat(c.outline.imports, c.outline.declarations) {
		text := c.outline.source.Text[span.Start:span.End]
		isInit := strings.HasPrefix(Words(text), "func init (")
		if !strings.HasPrefix(Words(text), "func main (") && (!isInit || span.Start < offset) {
			texts = append(texts, text)
		}
	}
	return texts
}

// A Step is one top-level statement.
type Step struct {
	catalog.Span
	// Keyword is "var " for a var declaration, whose text lacks it.
	Keyword   string
	Variables []*catalog.Entity // that it declares
	// Bare is set if it declares them without values.
	Bare bool
}

// A Declaration gives an entity a definition.
type Declaration struct {
	Entity     *catalog.Entity
	Definition *catalog.Definition
	// Fingerprint is the one that the entity has with this definition.
	Fingerprint string
	// Previous is what the name meant before, or nil. It is Entity itself for a function that keeps its type.
	Previous *catalog.Entity
	// Anonymous is set for init functions, which no later cell can name.
	Anonymous bool
	// Hides is set for a new method whose name meant a promoted field or method until now.
	Hides bool
	// Follows is set for an earlier cell's declaration: it is the full name of what made it out of date.
	Follows string
}

// Check checks a cell against what c holds, along with the earlier declarations that must follow its own.
// Its error is of type Errors.
func Check(c *catalog.Catalog, source *catalog.Source) (*Cell, error) {
	return checkCell(c, source, nil)
}

// Follow returns a cell of just the earlier declarations that must follow some variables, or methods that hide
// promoted ones, now that c has them.
func Follow(c *catalog.Catalog, declared []*catalog.Entity) (*Cell, error) {
	return checkCell(c, &catalog.Source{}, declared)
}

func checkCell(c *catalog.Catalog, source *catalog.Source, declared []*catalog.Entity) (cell *Cell, err error) {
	defer func() {
		if failure := recover(); failure != nil { // a fault of ours must not cost the user the session
			err = Errors{catalog.Position{Source: source}.Errorf("the type checker failed on this cell: %v", failure)}
		}
	}()
	d, err := newDraft(c, source)
	if err != nil {
		return nil, err
	}
	broken := d.addFollowers(declared)
	inferred, err := d.infer()
	if err != nil {
		return nil, err
	}
	b := d.newBuilder()
	b.withBodies, b.freeBuiltins = true, true
	for _, step := range inferred.steps {
		for _, v := range step.Variables {
			b.overlay[v.Name] = v
		}
	}
	pieces := d.addDeclarations(b, true)
	statements := d.addStatements(b, inferred)
	if err := b.check(nil); err != nil {
		return nil, err
	}
	cell = &Cell{
		Unit:        b.Unit,
		Imports:     d.imported,
		Broken:      broken,
		Steps:       inferred.steps,
		ShownErrors: inferred.shownErrors,
	}
	cell.outline = d.outline
	cell.Declarations = d.define(b, pieces)
	cell.Statements = &catalog.Definition{Source: source, Span: statements.span, Statements: true}
	statements.definition = cell.Statements
	b.describe(statements)
	return cell, nil
}

func (d *draft) addStatements(b *builder, inferred *inference) *piece {
	b.declareIntrinsics()
	p, body := b.parseStatements(d.outline, StatementsFunc)
	b.Files = append(b.Files, p.syntax)
	b.applyRefs(p, inferred.refs)
	written := body.List
	for _, s := range expressionStatements(written) {
		if show, ok := inferred.shown[p.offset(s.Pos())]; ok {
			*s = *callStatement(show, s.Pos(), s.X)
		}
	}
	body.List = nil
	inits := slices.DeleteFunc(slices.Clone(d.declarations), func(x *declaration) bool { return !x.isInit })
	for turn, i := range inferred.order {
		// An init function runs where it stands, but after the var declarations that follow it, as in a file.
		for len(inits) > 0 && varDeclaration(written[i]) == nil && inits[0].span.Start < p.offset(written[i].End()) {
			body.List, inits = append(body.List, initCalls(inits[:1])...), inits[1:]
		}
		assignInstead(&written[i])
		count := &ast.BasicLit{Kind: token.INT, Value: strconv.Itoa(turn + 1)}
		body.List = append(body.List, written[i], callStatement(StepFunc, token.NoPos, count))
	}
	body.List = slices.Concat(body.List, initCalls(inits), d.mainCall(inferred))
	return p
}

func initCalls(inits []*declaration) (calls []ast.Stmt) {
	for _, declared := range inits {
		for _, e := range declared.entities {
			calls = append(calls, callStatement(e.UniqueName(), token.NoPos))
		}
	}
	return calls
}

// mainCall runs the cell's main, unless the statements call it themselves.
func (d *draft) mainCall(inferred *inference) []ast.Stmt {
	for _, declared := range d.declarations {
		for _, e := range declared.entities {
			isMain := e.Kind == catalog.Func && e.Name == "main" && declared.earlier == nil
			if isMain && !slices.ContainsFunc(inferred.refs, func(ref catalog.Ref) bool { return ref.Entity == e }) {
				return []ast.Stmt{callStatement(e.Name, token.NoPos)}
			}
		}
	}
	return nil
}

func (b *builder) declareIntrinsics() {
	const text = "func " + ShowFunc + "(...interface{}); func " + ShowErrorFunc + "(interface{}); func " + StepFunc + "(int)"
	p := b.parseSpan(&catalog.Source{Text: text}, catalog.Span{End: len(text)}, "")
	p.headerOnly, b.Files = true, append(b.Files, p.syntax)
}

// followRenames makes a piece see the variables that must be renamed. Locals of the
// same name are renamed along, which keeps their scopes. A piece that calls the name means the builtin.
func (b *builder) followRenames(p *piece) {
	called, members := map[string]bool{}, map[ast.Node]bool{}
	for node := range ast.Preorder(p.syntax) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if name, ok := node.Fun.(*ast.Ident); ok {
				called[name.Name] = true
			}
		case *ast.SelectorExpr:
			members[node.Sel] = true
		case *ast.CompositeLit:
			_, isMap := node.Type.(*ast.MapType)
			for _, element := range node.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok && !isMap {
					members[pair.Key] = true
				}
			}
		case *ast.FuncDecl:
			members[node.Name] = true
		case *ast.StructType:
			markNames(members, node.Fields)
		case *ast.InterfaceType:
			markNames(members, node.Methods)
		}
	}
	for _, name := range identifiers(p.syntax) {
		e := b.current(name.Name)
		if e != nil && b.mustRename(e) && !members[name] && (!called[e.Name] || isFunction(e)) {
			name.Name = e.UniqueName()
		}
	}
}

func markNames(marked map[ast.Node]bool, list *ast.FieldList) {
	for _, field := range list.List {
		for _, name := range field.Names {
			marked[name] = true
		}
	}
}

func isFunction(variable *catalog.Entity) bool { return strings.HasPrefix(variable.TypeKey, "func(") }

// define settles which entity each declaration belongs to, and then what its names refer to.
func (d *draft) define(b *builder, pieces []*piece) []Declaration {
	objects := map[*catalog.Entity]types.Object{}
	for object, e := range b.entities {
		objects[e] = object
	}
	var declarations []Declaration
	for i, declared := range d.declarations {
		pieces[i].definition = &catalog.Definition{
			Source: declared.source, Span: declared.span, Keyword: declared.keyword, Header: declared.header,
		}
		for _, offset := range slices.Sorted(maps.Keys(declared.entities)) {
			e := declared.entities[offset]
			e.Definition = pieces[i].definition
			previous := b.identify(e, objects[e])
			fingerprint := declared.fingerprint(e, objects[e])
			hides := e.Kind == catalog.Method && previous == nil && hidesPromoted(objects[e].(*types.Func))
			if declared.isInit {
				previous = nil
			}
			keepsType := previous != nil && previous.Kind == e.Kind && previous.TypeKey == e.TypeKey
			if keepsType && declared.header != 0 && !e.Generic {
				e, b.entities[objects[e]] = previous, previous
			}
			declarations = append(declarations, Declaration{
				Entity: e, Definition: pieces[i].definition, Fingerprint: fingerprint, Previous: previous,
				Anonymous: declared.isInit, Hides: hides, Follows: declared.follows,
			})
		}
	}
	for _, p := range pieces {
		b.describe(p)
	}
	return declarations
}

// fingerprint needs the entity's TypeKey.
func (x *declaration) fingerprint(e *catalog.Entity, object types.Object) string {
	switch object := object.(type) {
	case *types.Const:
		return e.TypeKey + " = " + object.Val().ExactString()
	case *types.Func:
		receiver := ""
		if e.Receiver != nil {
			receiver = e.Receiver.UniqueName()
		}
		return receiver + e.TypeKey + Words(x.source.Text[x.span.Start:x.span.End])
	}
	return e.UniqueName()
}

func hidesPromoted(method *types.Func) bool {
	receiver := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver = pointer.Elem()
	}
	promoted, _, _ := types.LookupFieldOrMethod(receiver.Underlying(), true, method.Pkg(), method.Name())
	return promoted != nil
}

// identify fills in a new entity's type and receiver, and returns what its name meant before.
func (b *builder) identify(e *catalog.Entity, object types.Object) (previous *catalog.Entity) {
	e.TypeKey = b.Key(object.Type())
	if basic, ok := object.Type().(*types.Basic); ok && e.Kind == catalog.Const {
		e.TypeKey = basic.Name() // an untyped constant is not of its default type
	}
	fn, isFunc := object.(*types.Func)
	if isFunc {
		e.TypeKey += strconv.Itoa(fn.Signature().TypeParams().Len())
	}
	if e.Kind != catalog.Method {
		return b.catalog.Lookup(e.Name)
	}
	receiver := types.Unalias(fn.Signature().Recv().Type())
	if pointer, ok := receiver.(*types.Pointer); ok {
		receiver, e.TypeKey = types.Unalias(pointer.Elem()), "*"+e.TypeKey
	}
	e.Receiver = b.EntityOf(receiver.(*types.Named).Obj())
	return e.Receiver.Method(e.Name)
}
