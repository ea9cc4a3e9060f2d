package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
)

// withCountingRanges returns info, in which a range that needs only an array's length is one over that number.
// Go does not evaluate the array then, so that a nil pointer on the way to it does no harm. Package ssa would.
func withCountingRanges(info *types.Info) *types.Info {
	changed := *info
	copied := false
	for node := range info.Scopes {
		loop, ok := node.(*ast.RangeStmt)
		if !ok || loop.Value != nil && !isBlank(loop.Value) {
			continue
		}
		array := arrayOf(info.TypeOf(loop.X))
		if array == nil || callsOrReceives(info, loop.X) {
			continue
		}
		if !copied {
			changed.Types, copied = maps.Clone(info.Types), true
		}
		length := types.TypeAndValue{Type: types.Typ[types.Int], Value: constant.MakeInt64(array.Len())}
		changed.Types[loop.X], changed.Types[ast.Unparen(loop.X)] = length, length
	}
	return &changed
}

func isBlank(expression ast.Expr) bool {
	name, ok := ast.Unparen(expression).(*ast.Ident)
	return ok && name.Name == "_"
}

// arrayOf returns the array that t is or points to, or nil.
func arrayOf(t types.Type) *types.Array {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	array, _ := t.Underlying().(*types.Array)
	return array
}

func callsOrReceives(info *types.Info, expression ast.Expr) bool {
	for node := range ast.Preorder(expression) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if !info.Types[node.Fun].IsType() && info.Types[node].Value == nil {
				return true
			}
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				return true
			}
		}
	}
	return false
}
