package check

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// An inference is what the first pass learns about a cell's statements.
type inference struct {
	// refs says what the names in the statements mean.
	refs []catalog.Ref
	// order lists the statements as they are to run, and steps describes them in that order.
	order []int
	steps []Step
	// shown has, by the offset of each statement whose values are shown, the function that does it.
	shown map[int]string
	// shownErrors says, for each value of the last expression, whether its type is error.
	shownErrors []bool
}

func (d *draft) infer() (*inference, error) {
	asFile, fileErr := d.inferAsFile()
	if asFile != nil {
		return asFile, nil
	}
	inferred, err := d.inferAsBlock()
	if err != nil && fileErr != nil {
		return nil, fileErr
	}
	return inferred, err
}

// inferAsFile gives a cell that is a valid Go file, with no statements but var, the order of initialisation of one.
func (d *draft) inferAsFile() (*inference, error) {
	b := d.newBuilder()
	p, body := b.parseStatements(d.outline, StatementsFunc)
	statements := body.List
	isNotVar := func(s ast.Stmt) bool { return varDeclaration(s) == nil }
	if len(b.failures) > 0 || len(statements) == 0 || slices.ContainsFunc(statements, isNotVar) {
		return nil, nil
	}
	body.List = nil
	placeholder := catalog.NewEntity("", catalog.Var)
	b.included[placeholder] = true
	for _, statement := range statements {
		p.syntax.Decls = append(p.syntax.Decls, varDeclaration(statement))
		for _, name := range declaredBy(statement) {
			b.overlay[name.Name] = placeholder
		}
	}
	d.addDeclarations(b, true)
	d.addFile(b, p)
	if err := b.check(nil); err != nil {
		return nil, err
	}
	turn := func(statement int) int {
		return slices.IndexFunc(b.Info.InitOrder, func(initializer *types.Initializer) bool {
			at := initializer.Rhs.Pos()
			return statements[statement].Pos() <= at && at < statements[statement].End()
		})
	}
	order := indices(statements)
	slices.SortStableFunc(order, func(x, y int) int { return turn(x) - turn(y) })
	return b.conclude(p, statements, order)
}

func (d *draft) inferAsBlock() (*inference, error) {
	b := d.newBuilder()
	p, body := b.parseStatements(d.outline, StatementsFunc)
	if len(b.failures) > 0 {
		return nil, b.failures
	}
	statements := body.List
	body.List = nestRedeclarations(statements, body.Rbrace)
	d.addDeclarations(b, false)
	d.addFile(b, p)
	last := lastExpression(statements)
	err := b.check(func(failure types.Error) bool {
		return last != nil && failure.Pos == last.Pos() && isUnusedValue(failure)
	})
	if err != nil {
		return nil, err
	}
	inferred, err := b.conclude(p, statements, indices(statements))
	if err != nil {
		return nil, err
	}
	if last != nil && !b.isPrint(last) {
		inferred.shownErrors = errorsAmong(b.Info.TypeOf(last))
	}
	inferred.shown = map[int]string{}
	for _, s := range expressionStatements(statements) {
		isOutermost := slices.Contains(statements, ast.Stmt(s))
		switch at := p.offset(s.Pos()); {
		case s.X == last && len(inferred.shownErrors) > 0, isOutermost && b.makesPicture(s.X):
			inferred.shown[at] = ShowFunc
		case b.waitsForJob(s.X):
			inferred.shown[at] = ShowErrorFunc
		}
	}
	return inferred, nil
}

// expressionStatements returns those among the statements and in their blocks, but not in function literals.
func expressionStatements(statements []ast.Stmt) (found []*ast.ExprStmt) {
	for _, statement := range statements {
		ast.Inspect(statement, func(node ast.Node) bool {
			if s, ok := node.(*ast.ExprStmt); ok {
				found = append(found, s)
			}
			_, isExpression := node.(ast.Expr)
			return !isExpression
		})
	}
	return found
}

func indices(statements []ast.Stmt) []int {
	all := make([]int, len(statements))
	for i := range all {
		all[i] = i
	}
	return all
}

// conclude gives each top-level variable an entity. One that is declared again with its type keeps its own.
func (b *builder) conclude(p *piece, statements []ast.Stmt, order []int) (*inference, error) {
	inferred := &inference{order: order}
	added := map[[2]string]*catalog.Entity{}
	for _, i := range order {
		step := stepOf(p, statements[i])
		for _, name := range declaredBy(statements[i]) {
			object := b.Info.Defs[name]
			if object == nil {
				continue
			}
			written := catalog.Plain(name.Name)
			key := b.Key(object.Type())
			e := cmp.Or(added[[2]string{written, key}], b.catalog.Variable(written, key))
			if e == nil {
				e = catalog.NewEntity(written, catalog.Var)
				e.TypeKey, e.Definition = key, b.VariableDefinition(e, object.Type())
				e.IsCode = IsCode(object.Type())
			}
			if e.Definition == nil {
				at := p.position(name.Pos())
				return nil, Errors{at.Errorf("%s would outlive its type, which is local to a function", e.Name)}
			}
			b.entities[object], added[[2]string{written, key}] = e, e
			step.Variables = append(step.Variables, e)
		}
		inferred.steps = append(inferred.steps, step)
	}
	inferred.refs = b.refsOf(p)
	return inferred, nil
}

func stepOf(p *piece, statement ast.Stmt) Step {
	step := Step{Span: catalog.Span{Start: p.offset(statement.Pos()), End: p.offset(statement.End())}}
	if declaration := varDeclaration(statement); declaration != nil {
		step.Keyword, step.Bare = "var ", len(declaration.Specs[0].(*ast.ValueSpec).Values) == 0
	}
	return step
}

// calledMember returns the full name of the function that expr calls as pkg.Name or value.Name, or "".
func (b *builder) calledMember(expr ast.Expr) string {
	if call, ok := ast.Unparen(expr).(*ast.CallExpr); ok {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			if fn, ok := b.Info.Uses[selector.Sel].(*types.Func); ok {
				return fn.FullName()
			}
		}
	}
	return ""
}

// isPrint reports whether expr calls fmt.Print or its like, whose results nobody wants to see.
func (b *builder) isPrint(expr ast.Expr) bool {
	name := b.calledMember(expr)
	return strings.HasPrefix(name, "fmt.Print") || strings.HasPrefix(name, "fmt.Fprint")
}

// makesPicture reports whether expr is a chart or the like, which nobody makes in order to drop it.
func (b *builder) makesPicture(expr ast.Expr) bool {
	_, isPointer := b.Info.TypeOf(expr).(*types.Pointer)
	return isPointer && strings.Contains(b.calledMember(expr), library.DisplayPath+".")
}

// waitsForJob reports whether expr gives a background job's failure. Were that
// dropped, the statements that follow would take the sinks' empty targets for results.
func (b *builder) waitsForJob(expr ast.Expr) bool {
	const job = "(*" + library.RenoirPath + ".Job)."
	name := b.calledMember(expr)
	return name == job+"Wait" || name == job+"Stop"
}

func errorsAmong(t types.Type) []bool {
	isError := func(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }
	results, several := t.(*types.Tuple)
	if !several {
		return []bool{isError(t)}
	}
	var which []bool
	for result := range results.Variables() {
		which = append(which, isError(result.Type()))
	}
	return which
}

// refsOf returns what the identifiers of a checked piece refer to.
func (b *builder) refsOf(p *piece) []catalog.Ref {
	var refs []catalog.Ref
	for _, name := range identifiers(p.syntax) {
		start := p.offset(name.Pos())
		ref := catalog.Ref{Span: catalog.Span{Start: start, End: start + len(catalog.Plain(name.Name))}}
		ref.Literal = catalog.NoLiteral
		object := b.Info.Uses[name]
		if object == nil {
			object, ref.Access = b.Info.Defs[name], catalog.Declares
		}
		if pkg, ok := object.(*types.PkgName); ok {
			ref.Import = pkg.Imported().Path()
		} else if isEmbedded(object) {
			ref.Entity = b.embeddedType(object)
		} else {
			ref.Entity = b.EntityOf(object)
		}
		if ref.Entity != nil || ref.Import != "" {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(x, y catalog.Ref) int { return x.Start - y.Start })
	return refs
}

// embeddedType returns the entity that gives an embedded field its name, which must change along with it.
func (b *builder) embeddedType(field types.Object) *catalog.Entity {
	t := field.Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if declared, ok := t.(interface{ Obj() *types.TypeName }); ok {
		return b.EntityOf(declared.Obj())
	}
	return nil
}
