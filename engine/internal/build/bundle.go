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

	"github.com/renoir-go/renoir/internal/linkage"
)

// An edit replaces a part of a bundle, which may be empty. The bundle's lines must keep their numbers.
type edit struct {
	from, to token.Pos
	text     string
}

func insertion(at token.Pos, text string) edit { return edit{at, at, text} }

// A source is a parsed bundle.
type source struct {
	*ast.File
	text  []byte
	lines *token.File
}

// edited returns a part of the text, with the edits that start in it.
func (s source) edited(from, to token.Pos, edits []edit) []byte {
	var text []byte
	byPlace := func(a, b edit) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) }
	for _, e := range slices.SortedStableFunc(slices.Values(edits), byPlace) {
		if from <= e.from && e.from <= to {
			text = append(text, s.text[from-s.FileStart:e.from-s.FileStart]...)
			text = append(text, e.text...)
			from = e.to
		}
	}
	return append(text, s.text[from-s.FileStart:to-s.FileStart]...)
}

// compiledBundle returns the bundle as it is compiled: with the engine's
// stand-ins for packages renoir and fmt, which prints whole lines, and with closures inlined.
func (p Program) compiledBundle() []byte {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, linkage.SourceFile, p.Bundle, 0)
	if err != nil {
		return p.Bundle // the compiler will say why
	}
	s := source{file, p.Bundle, files.File(file.Pos())}
	edits := standIns(file)
	if !bytes.Contains(p.Bundle, []byte(inlineName)) { // else a cell's name could be hidden
		edits = append(s.inlining(p.Loops, edits), edits...)
	}
	return s.edited(file.FileStart, file.FileEnd, edits)
}

func standIns(file *ast.File) (edits []edit) {
	for _, spec := range file.Imports {
		if spec.Path.Value == `"fmt"` {
			edits = append(edits, insertion(spec.Path.Pos()+1, internalPath+"leaf/"))
			edits = append(edits, stdoutUses(file)...)
		} else if spec.Path.Value == strconv.Quote(linkage.RenoirPath) {
			lastElement := spec.Path.End() - token.Pos(len(`renoir"`))
			edits = append(edits, insertion(lastElement, "internal/worker/leaf/"))
		}
	}
	return edits
}

// stdoutUses makes each mention of os.Stdout first flush what the stand-in for fmt has buffered.
func stdoutUses(file *ast.File) (edits []edit) {
	const hostName = "renoir_stdout_host"
	for node := range ast.Preorder(file) {
		selector, ok := node.(*ast.SelectorExpr)
		if ok && selector.Sel.Name == "Stdout" && namesPackage(file, selector.X, "os") {
			edits = append(edits,
				insertion(selector.Pos(), "(*"+hostName+".Stdout.Use(&"), insertion(selector.End(), "))"))
		}
	}
	if len(edits) > 0 {
		edits = append(edits, importOf(file, hostName, "host"))
	}
	return edits
}

// importOf imports one of the worker's packages under a name.
func importOf(file *ast.File, name, pkg string) edit {
	return insertion(file.Name.End(), fmt.Sprintf("; import %s %q", name, internalPath+pkg))
}

// namesPackage relies on a bundle naming each of its imports.
func namesPackage(file *ast.File, x ast.Expr, path string) bool {
	name, ok := x.(*ast.Ident)
	// A local variable of that name has an Obj.
	return ok && name.Obj == nil && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == strconv.Quote(path) && spec.Name != nil && spec.Name.Name == name.Name
	})
}
