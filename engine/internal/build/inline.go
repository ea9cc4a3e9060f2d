package build

import (
	"go/ast"
	"reflect"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A Loop is one of package inline's, for one closure.
type Loop struct {
	Instance string
	Closure  reflect.Type
	// Arguments names, by the index of a parameter of the closure, the loop's field that has the elements for it.
	Arguments map[int]string
}

// inlineName starts every name that inlining adds to a bundle.
const inlineName = "renoir_inline"

// In these, $ stands for inlineName and # for the factory's index. Inside the factory they
// use no other names, not even any or nil, since a captured variable may have any of those.
const (
	beforeFactory = "type $_loop# = $.LOOP; "
	beforeValue   = "$.Func[$_loop#](func($_loop *$_loop#) ($_closure interface{}) { $_f := "
	afterValue    = "; var $_none *$_loop#; if $_loop == $_none { return $_f }; $_loop.Run("
	afterCallee   = "); return })"
)

// inlining wraps factories' func values in an inline.Func. The compiler inlines
// a closure with captured variables only in the function that holds its literal.
// Code that it copies gets the other edits too.
func (s source) inlining(loops map[int]Loop, others []edit) (edits []edit) {
	for _, declaration := range s.Decls {
		factory, value := factoryValue(declaration)
		loop, found := loops[factory]
		if value == nil || !found {
			continue
		}
		expand := strings.NewReplacer("$", inlineName, "#", strconv.Itoa(factory), "LOOP", loop.Instance).Replace
		callee := expand("$_f")
		if literal, ok := s.readingFields(value, loop, others); ok {
			callee = literal + s.lineDirective(value.End())
		}
		edits = append(edits,
			insertion(declaration.Pos(), expand(beforeFactory)),
			insertion(value.Pos(), expand(beforeValue)),
			insertion(value.End(), expand(afterValue)+callee+afterCallee))
	}
	if len(edits) > 0 {
		edits = append(edits, importOf(s.File, inlineName, "inline"))
	}
	return edits
}

// factoryValue returns a nil expression for anything but a factory of code that is not generic.
func factoryValue(declaration ast.Decl) (factory int, value ast.Expr) {
	fn, ok := declaration.(*ast.FuncDecl)
	if !ok || fn.Recv != nil || !strings.HasPrefix(fn.Name.Name, linkage.FactoryPrefix) {
		return 0, nil
	}
	factory, err := strconv.Atoi(fn.Name.Name[len(linkage.FactoryPrefix):])
	if last, ok := fn.Body.List[len(fn.Body.List)-1].(*ast.ReturnStmt); err == nil && ok && len(last.Results) == 2 {
		return factory, last.Results[0]
	}
	return 0, nil
}
