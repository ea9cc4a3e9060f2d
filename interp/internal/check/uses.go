package check

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A describer learns what a checked piece does with each name, and what else it does.
type describer struct {
	*builder
	piece *piece
	// stack holds the nodes around the one being looked at.
	stack []ast.Node
	// origins holds, for a local variable, the expression that it got its value or element from.
	origins    map[types.Object]ast.Expr
	parameters map[types.Object]bool
}

// describe fills in the Refs and Acts of a piece's definition.
func (b *builder) describe(p *piece) {
	p.definition.Refs = b.refsOf(p)
	d := &describer{builder: b, piece: p, origins: map[types.Object]ast.Expr{}, parameters: map[types.Object]bool{}}
	ast.PreorderStack(p.syntax, nil, func(node ast.Node, stack []ast.Node) bool {
		d.stack = stack
		d.visit(node)
		return true
	})
}

func (d *describer) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.Ident:
		if ref := d.ref(node); ref != nil {
			ref.Literal = d.literal()
		}
	case *ast.Field:
		for _, name := range node.Names {
			d.parameters[d.Info.Defs[name]] = true
		}
	case *ast.AssignStmt:
		for i, target := range node.Lhs {
			if node.Tok == token.DEFINE && len(node.Lhs) == len(node.Rhs) {
				d.noteOrigin(target, node.Rhs[i])
			}
			d.write(target, false, node.Tok == token.ASSIGN)
			d.blindAfter(node, target)
		}
	case *ast.IncDecStmt:
		d.write(node.X, false, false)
	case *ast.RangeStmt:
		d.visitRange(node)
	case *ast.CallExpr:
		d.visitCall(node)
	case *ast.SelectorExpr:
		d.visitMethodValue(node)
	case *ast.GoStmt:
		d.act(node, catalog.Spawn, "a go statement")
	case *ast.SendStmt:
		d.useChannel(node.Chan)
	case *ast.UnaryExpr:
		if node.Op == token.ARROW {
			d.useChannel(node.X)
		}
	}
}

func (d *describer) visitMethodValue(selector *ast.SelectorExpr) {
	name, receiver := d.callee(selector)
	call, inCall := d.stack[len(d.stack)-1].(*ast.CallExpr)
	if receiver == nil || inCall && call.Fun == selector {
		return
	}
	if behaviourOf(d.Info.Uses[name], d.Pkg).consumes {
		d.act(selector, catalog.Wrap, "")
	}
}

func isHash(t types.Type) bool {
	sum, _, _ := types.LookupFieldOrMethod(t, true, nil, "Sum")
	size, _, _ := types.LookupFieldOrMethod(t, true, nil, "BlockSize")
	return sum != nil && size != nil
}

func (d *describer) visitRange(loop *ast.RangeStmt) {
	if _, isChannel := d.underlying(loop.X).(*types.Chan); isChannel {
		d.useChannel(loop.X)
	}
	for _, target := range []ast.Expr{loop.Key, loop.Value} {
		if loop.Tok == token.DEFINE {
			d.noteOrigin(target, loop.X)
		} else if target != nil {
			d.write(target, false, false)
		}
	}
}

func (d *describer) useChannel(channel ast.Expr) {
	d.act(channel, catalog.Effect, catalog.AChannel)
	d.sync(channel)
}

func (d *describer) sync(operand ast.Expr) {
	root, _ := d.root(operand, true)
	if ref := d.ref(root); ref != nil {
		ref.Access |= catalog.Syncs
	}
}

func (d *describer) visitCall(call *ast.CallExpr) {
	name, receiver := d.callee(call.Fun)
	if ref := d.ref(name); ref != nil {
		ref.Access |= catalog.Calls
	}
	operands := call.Args
	if receiver != nil {
		operands = append([]ast.Expr{receiver}, operands...)
	}
	callee := d.Info.Uses[name]
	if callee == nil {
		return
	}
	if callee.Pkg() == d.Pkg {
		for _, operand := range operands {
			d.lend(operand, operand == receiver)
		}
	}
	if receiver != nil && types.IsInterface(d.Info.TypeOf(receiver)) {
		d.act(call, catalog.Dispatch, callee.Name())
	}
	does := behaviourOf(callee, d.Pkg)
	if does.draws && len(operands) > 0 {
		// A generator that the function has seeded itself gives the same numbers each time.
		root, _ := d.root(operands[0], true)
		if d.ref(root) != nil || d.parameters[d.Info.Uses[root]] {
			d.act(call, catalog.Effect, does.name)
		}
	}
	if does.consumes && len(operands) > 0 {
		root, _ := d.root(operands[0], false)
		d.noteEnclosed(root)
		d.act(call, catalog.Advance, "")
	}
	if does.syncs && len(operands) > 0 {
		d.sync(operands[0])
	}
	for _, kind := range does.acts {
		d.act(call, kind, does.name)
	}
	for _, method := range does.methods {
		d.act(call, catalog.Dispatch, method)
	}
	for i, operand := range operands {
		if len(does.seeks) > 0 {
			d.seek(call, d.Info.TypeOf(operand), does.seeks, map[types.Type]bool{})
		}
		if does.summarizes && i > 0 {
			d.dispatchByTags(call, d.underlying(operand))
		}
		target := withoutAddress(operand)
		switch {
		case does.sink && target != operand:
			d.write(target, false, true)
		case does.fills && target != operand:
			d.write(target, true, false)
		case i == 0 && (does.changesFirst || does.feeds && isHash(d.Info.TypeOf(operand))):
			d.write(target, true, false)
		case does.sink && i > 0 && i == len(operands)-1:
			d.deliver(operand)
		}
	}
}

// dispatchByTags notes the methods that a summary may name, by its fields or in their tags.
func (d *describer) dispatchByTags(call *ast.CallExpr, summary types.Type) {
	fields, ok := summary.(*types.Struct)
	if !ok {
		return
	}
	for i := range fields.NumFields() {
		tag := reflect.StructTag(fields.Tag(i))
		for _, name := range Identifiers(cmp.Or(tag.Get("agg"), tag.Get("by"), fields.Field(i).Name())) {
			d.act(call, catalog.Dispatch, name)
		}
		if tag.Get("agg") == "" && tag.Get("by") == "" { // it may hold further keys and results
			d.dispatchByTags(call, fields.Field(i).Type().Underlying())
		}
	}
}

// seek notes that a call looks for methods on the cells' types in t.
func (d *describer) seek(call *ast.CallExpr, t types.Type, methods []string, seen map[types.Type]bool) {
	t = types.Unalias(t)
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	if named, ok := t.(*types.Named); ok {
		e := d.EntityOf(named.Obj())
		if e == nil {
			return
		}
		for _, method := range methods {
			d.act(call, catalog.Seek, e.Name+"."+method)
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				d.seek(call, field.Type(), methods, seen)
			}
		}
	case interface{ Elem() types.Type }:
		d.seek(call, t.Elem(), methods, seen)
	}
}

func (d *describer) lend(operand ast.Expr, isReceiver bool) {
	root, _ := d.root(withoutAddress(operand), true)
	if ref := d.ref(root); ref != nil {
		ref.Access |= catalog.Lends
		if isReceiver || withoutAddress(operand) != operand {
			ref.Access |= catalog.LendsAddress
		}
	}
}

// deliver notes a sink's target that is a variable which holds a pointer.
func (d *describer) deliver(operand ast.Expr) {
	name, _ := operand.(*ast.Ident)
	variable := d.Info.Uses[name]
	switch {
	case variable == nil:
	case d.parameters[variable] && (d.isPointer(name) || types.IsInterface(variable.Type())):
		d.act(operand, catalog.Deliver, d.Key(variable.Type()))
	case d.isPointer(name) && !IsCode(variable.Type()):
		d.write(operand, true, true)
	}
}

// callee returns the name of what is called, if it has one, and the receiver of a method.
func (d *describer) callee(fun ast.Expr) (name *ast.Ident, receiver ast.Expr) {
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		return fun, nil
	case *ast.SelectorExpr:
		if selection := d.Info.Selections[fun]; selection != nil && selection.Kind() == types.MethodVal {
			return fun.Sel, fun.X
		}
		return fun.Sel, nil
	case *ast.IndexExpr:
		return d.callee(fun.X)
	case *ast.IndexListExpr:
		return d.callee(fun.X)
	}
	return nil, nil
}

func withoutAddress(expr ast.Expr) ast.Expr {
	if address, ok := ast.Unparen(expr).(*ast.UnaryExpr); ok && address.Op == token.AND {
		return address.X
	}
	return expr
}

// write notes that target is set or, with inPlace, that what it leads to is.
func (d *describer) write(target ast.Expr, inPlace, blind bool) {
	name, _ := d.root(target, false)
	d.noteEnclosed(name)
	root, inPlace := d.root(target, inPlace)
	ref := d.ref(root)
	if ref == nil {
		if parameter := d.Info.Uses[root]; inPlace && parameter != nil && d.parameters[parameter] {
			d.act(target, catalog.Fill, d.Key(parameter.Type()))
		}
		return
	}
	ref.Access |= catalog.Writes
	if inPlace {
		ref.Access |= catalog.InPlace
	}
	if blind && target.Pos() <= root.Pos() {
		ref.Access |= catalog.Blind
	}
	if blind && !inPlace && ast.Unparen(target) == root && d.unconditional() {
		ref.Access |= catalog.Replaces
	}
}

// noteEnclosed notes a change to a variable of an enclosing function, if a closure may keep that as its own state.
func (d *describer) noteEnclosed(name *ast.Ident) {
	variable := d.Info.Uses[name]
	if variable == nil || variable.Pkg() != d.Pkg || d.ref(name) != nil {
		return
	}
	owner, escapes := catalog.NoLiteral, false
	for i, node := range d.stack {
		literal, ok := node.(*ast.FuncLit)
		if !ok {
			continue
		}
		if literal.Pos() <= variable.Pos() {
			owner = d.piece.offset(literal.Pos())
		} else if call, ok := d.stack[i-1].(*ast.CallExpr); !ok || call.Fun != literal {
			escapes = true
		}
	}
	if escapes {
		d.act(name, catalog.Advance, "")
		enclose := catalog.Act{Kind: catalog.Enclose, Offset: d.piece.offset(variable.Pos()), Literal: owner}
		d.piece.definition.Acts = append(d.piece.definition.Acts, enclose)
	}
}

// blindAfter notes that the rest of a function does not see the earlier value of a variable that it has replaced.
func (d *describer) blindAfter(assignment *ast.AssignStmt, target ast.Expr) {
	name, _ := target.(*ast.Ident)
	replaced := d.ref(name)
	if replaced == nil || replaced.Access&catalog.Replaces == 0 || replaced.Access&catalog.Blind == 0 {
		return
	}
	if d.literal() != catalog.NoLiteral || d.piece.definition.Statements {
		return
	}
	later := d.piece.definition.RefsIn(catalog.Span{Start: d.piece.offset(assignment.End()), End: d.piece.span.End})
	for i := range later {
		if later[i].Entity == replaced.Entity {
			later[i].Access |= catalog.Blind
		}
	}
}

// root returns the variable that expr is a part of, or nil, and whether the way there leads through a pointer,
// slice or map. Past one of those, a local variable stands for its origin.
func (d *describer) root(expr ast.Expr, indirect bool) (*ast.Ident, bool) {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.Ident:
		if origin := d.origins[d.Info.Uses[expr]]; origin != nil && indirect {
			return d.root(withoutAddress(origin), true)
		}
		return expr, indirect
	case *ast.SelectorExpr:
		return d.root(expr.X, indirect || d.isPointer(expr.X))
	case *ast.IndexExpr:
		_, isArray := d.underlying(expr.X).(*types.Array)
		return d.root(expr.X, indirect || !isArray)
	case *ast.SliceExpr:
		return d.root(expr.X, indirect)
	case *ast.StarExpr:
		return d.root(expr.X, true)
	}
	return nil, false
}

func (d *describer) noteOrigin(target, value ast.Expr) {
	if name, ok := target.(*ast.Ident); ok && d.Info.Defs[name] != nil {
		d.origins[d.Info.Defs[name]] = value
	}
}

func (d *describer) underlying(expr ast.Expr) types.Type {
	if t := d.Info.TypeOf(expr); t != nil {
		return t.Underlying()
	}
	return nil
}

func (d *describer) isPointer(expr ast.Expr) bool {
	_, is := d.underlying(expr).(*types.Pointer)
	return is
}

// ref returns the reference of an identifier that names an entity, or nil.
func (d *describer) ref(name *ast.Ident) *catalog.Ref {
	if name == nil || !name.Pos().IsValid() {
		return nil
	}
	start := d.piece.offset(name.Pos())
	refs := d.piece.definition.RefsIn(catalog.Span{Start: start, End: start + 1})
	if len(refs) == 0 || refs[0].Entity == nil {
		return nil
	}
	return &refs[0]
}

func (d *describer) act(at ast.Node, kind catalog.ActKind, name string) {
	act := catalog.Act{Kind: kind, Offset: d.piece.offset(at.Pos()), Literal: d.literal(), Name: name}
	d.piece.definition.Acts = append(d.piece.definition.Acts, act)
}

// literal returns the Literal of the node that is being looked at.
func (d *describer) literal() int {
	for i, node := range slices.Backward(d.stack) {
		if literal, ok := node.(*ast.FuncLit); ok && i+1 < len(d.stack) && d.stack[i+1] == literal.Body {
			return d.piece.offset(literal.Pos())
		}
	}
	return catalog.NoLiteral
}

// unconditional reports whether the node that is being looked at is outside all branches and loops of its function.
func (d *describer) unconditional() bool {
	for _, node := range slices.Backward(d.stack) {
		switch node.(type) {
		case *ast.FuncLit:
			return true
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.CaseClause, *ast.CommClause:
			return false
		}
	}
	return true
}
