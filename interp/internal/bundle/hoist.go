package bundle

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// A literal leaves its function behind, so the function's types and constants
// that it uses move to the top level. If the function is in the bundle too, it
// loses those types' declarations, so that both mean the same type.

// hoistOuterNames hoists the local types and constants that are declared outside
// a node and used inside it, and returns the variables of which that is true.
func (l *linker) hoistOuterNames(unit *check.Unit, node ast.Node) (variables []*types.Var) {
	ast.Inspect(node, func(n ast.Node) bool {
		name, _ := n.(*ast.Ident)
		object := unit.Info.Uses[name]
		if object == nil || !isLocal(object) || node.Pos() <= object.Pos() && object.Pos() < node.End() {
			return true
		}
		switch object := object.(type) {
		case *types.Var:
			if !slices.Contains(variables, object) {
				variables = append(variables, object)
			}
		case *types.Const:
			l.replace(unit, name, join(l.hoistConstant(unit, object)))
		case *types.TypeName:
			if _, isParam := object.Type().(*types.TypeParam); !isParam {
				l.hoistType(unit, object.Pos())
			}
		}
		return true
	})
	return variables
}

func isLocal(object types.Object) bool {
	scope := object.Parent()
	return scope != nil && object.Pkg() != nil && scope != object.Pkg().Scope() && scope.Parent() != types.Universe
}

func spanOf(unit *check.Unit, node ast.Node) catalog.Span {
	return catalog.Span{Start: unit.Position(node.Pos()).Offset, End: unit.Position(node.End()-1).Offset + 1}
}

func (l *linker) replace(unit *check.Unit, node ast.Node, with text) {
	source := unit.Position(node.Pos()).Source
	l.edits[source] = append(l.edits[source], edit{spanOf(unit, node), with})
}

func (l *linker) hoistConstant(unit *check.Unit, object *types.Const) *symbol {
	at := unit.Position(object.Pos())
	if l.hoisted[at] == nil {
		s := &symbol{name: catalog.Plain(object.Name())}
		l.hoisted[at] = s
		basic, _ := object.Type().Underlying().(*types.Basic)
		var typ text
		if basic.Info()&types.IsUntyped == 0 {
			typ = join(" ", l.spellType(unit, object.Type()))
		}
		s.chunk = &chunk{head: join("const ", s, typ, " = "+spellConstant(object.Val(), basic))}
	}
	return l.hoisted[at]
}

// spellConstant writes a value exactly, and of the same kind.
func spellConstant(v constant.Value, t *types.Basic) string {
	float := func(v constant.Value) string {
		exact := constant.ToFloat(v).ExactString()
		if strings.Contains(exact, "p") { // hexadecimal, for want of a short fraction
			return exact
		}
		return strings.Replace(exact, "/", ".0/", 1) + ".0"
	}
	switch {
	case t.Kind() == types.UntypedRune:
		return `'\x00' + ` + v.ExactString()
	case t.Info()&types.IsFloat != 0:
		return float(v)
	case t.Info()&types.IsComplex != 0:
		return "(" + float(constant.Real(v)) + ") + (" + float(constant.Imag(v)) + ")*1i"
	case v.Kind() == constant.Bool:
		return map[bool]string{true: "0 == 0", false: "0 != 0"}[constant.BoolVal(v)]
	}
	return v.ExactString()
}

// hoistType hoists the local type whose name is declared at pos. One in a
// generic function gains the function's type parameters, which are returned.
func (l *linker) hoistType(unit *check.Unit, pos token.Pos) (*symbol, *types.TypeParamList) {
	spec, outermost := findTypeSpec(unit, pos)
	at := unit.Position(pos)
	if spec == nil || !at.IsValid() {
		return &symbol{name: "hidden", chunk: &chunk{head: faulty("a type is private to a library's function")}}, nil
	}
	params := typeParamsOf(unit, outermost)
	if known := l.hoisted[at]; known != nil {
		return known, params
	}
	s := &symbol{name: catalog.Plain(spec.Name.Name), isType: true, chunk: &chunk{}}
	l.hoisted[at] = s
	l.hoistOuterNames(unit, spec)
	ast.Inspect(outermost, func(n ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok && unit.Info.Uses[name] == unit.Info.Defs[spec.Name] {
			l.replace(unit, name, join(s, l.spellArguments(unit, asTypes(params))))
		}
		return true
	})
	l.replace(unit, spec, join("_ = struct{}"))
	s.chunk.head = join("type ", s, l.spellParams(unit, params),
		quote(unit.DefinitionAt(pos), spanOf(unit, spec.Name).End, spanOf(unit, spec).End))
	return s, params
}

// findTypeSpec also returns the top-level declaration that the type is in.
func findTypeSpec(unit *check.Unit, pos token.Pos) (*ast.TypeSpec, ast.Node) {
	for _, file := range unit.Files {
		for _, declaration := range file.Decls {
			var found *ast.TypeSpec
			ast.Inspect(declaration, func(n ast.Node) bool {
				if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Pos() == pos {
					found = spec
				}
				return found == nil
			})
			if found != nil {
				return found, declaration
			}
		}
	}
	return nil, nil
}

func typeParamsOf(unit *check.Unit, declaration ast.Node) *types.TypeParamList {
	function, ok := declaration.(*ast.FuncDecl)
	if !ok {
		return nil
	}
	signature := unit.Info.Defs[function.Name].Type().(*types.Signature)
	if function.Recv != nil {
		return signature.RecvTypeParams()
	}
	return signature.TypeParams()
}

func asTypes(params *types.TypeParamList) []types.Type {
	var list []types.Type
	for param := range params.TypeParams() {
		list = append(list, param)
	}
	return list
}
