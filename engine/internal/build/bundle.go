package build

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
)

// inlineName starts every name that inlining adds to a bundle.
const inlineName = "renoir_inline"

// In these, $ stands for inlineName and # for the factory's index. Inside the factory they
// use no other names, not even any or nil, since a captured variable may have any of those.
const (
	beforeFactory = "type $_loop# = $.LOOP; "
	beforeValue   = "$.Func[$_loop#](func($_loop *$_loop#) ($_closure interface{}) { $_f := "
	afterValue    = "; var $_none *$_loop#; if $_loop == $_none { return $_f }; $_loop.Run($_f); return })"
)

// An insertion adds text to a bundle. It has no line ends, so that lines keep their numbers.
type insertion struct {
	at   token.Pos
	text string
}

// compiledBundle returns the bundle as it is compiled: with the engine's
// stand-ins for packages renoir and fmt, which prints whole lines, and with closures inlined.
func (p Program) compiledBundle() []byte {
	file, err := parser.ParseFile(token.NewFileSet(), linkage.SourceFile, p.Bundle, 0)
	if err != nil {
		return p.Bundle // the compiler will say why
	}
	var insertions []insertion
	if !bytes.Contains(p.Bundle, []byte(inlineName)) { // else a cell's name could be hidden
		insertions = p.inlining(file)
	}
	for _, spec := range file.Imports {
		if spec.Path.Value == `"fmt"` {
			insertions = append(insertions, insertion{spec.Path.Pos() + 1, internalPath + "leaf/"})
			insertions = append(insertions, stdoutUses(file)...)
		} else if spec.Path.Value == strconv.Quote(linkage.RenoirPath) {
			lastElement := spec.Path.End() - token.Pos(len(`renoir"`))
			insertions = append(insertions, insertion{lastElement, "internal/worker/leaf/"})
		}
	}
	slices.SortStableFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var text []byte
	copied := 0
	for _, in := range insertions {
		offset := int(in.at - file.FileStart)
		text, copied = append(append(text, p.Bundle[copied:offset]...), in.text...), offset
	}
	return append(text, p.Bundle[copied:]...)
}

// stdoutUses makes each mention of os.Stdout first flush what the stand-in for fmt has buffered.
func stdoutUses(file *ast.File) (insertions []insertion) {
	const hostName = "renoir_stdout_host"
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if ok && selector.Sel.Name == "Stdout" && namesPackage(file, selector.X, "os") {
			insertions = append(insertions,
				insertion{selector.Pos(), "(*" + hostName + ".Stdout.Use(&"}, insertion{selector.End(), "))"})
		}
	}
	if len(insertions) > 0 {
		insertions = append(insertions, importOf(file, hostName, "host"))
	}
	return insertions
}

// importOf imports one of the worker's packages under a name.
func importOf(file *ast.File, name, pkg string) insertion {
	return insertion{file.Name.End(), fmt.Sprintf("; import %s %q", name, internalPath+pkg)}
}

// namesPackage relies on a bundle naming each of its imports.
func namesPackage(file *ast.File, x ast.Expr, path string) bool {
	name, ok := x.(*ast.Ident)
	// A local variable of that name has an Obj.
	return ok && name.Obj == nil && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == strconv.Quote(path) && spec.Name != nil && spec.Name.Name == name.Name
	})
}

// inlining wraps factories' func values in an inline.Func. The compiler inlines
// a closure with captured variables only in the function that holds its literal.
func (p Program) inlining(file *ast.File) (insertions []insertion) {
	for _, declaration := range file.Decls {
		factory, value := factoryValue(declaration)
		if loop := p.Loops[factory]; value != nil && loop != "" {
			expand := strings.NewReplacer("$", inlineName, "#", strconv.Itoa(factory), "LOOP", loop).Replace
			insertions = append(insertions,
				insertion{declaration.Pos(), expand(beforeFactory)},
				insertion{value.Pos(), expand(beforeValue)},
				insertion{value.End(), expand(afterValue)})
		}
	}
	if len(insertions) > 0 {
		insertions = append(insertions, importOf(file, inlineName, "inline"))
	}
	return insertions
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
