package bundle

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A checkedFile is a bundle's text with its types.
type checkedFile struct {
	fset   *token.FileSet
	syntax *ast.File
	pkg    *types.Package
	info   *types.Info
	// unused holds the variables and labels that cells may leave unused, and the compiler may not.
	unused []token.Pos
}

func checkFile(text []byte) (_ *checkedFile, err error) {
	f := &checkedFile{fset: library.NewFileSet(), info: library.NewInfo()}
	f.syntax, err = parser.ParseFile(f.fset, linkage.SourceFile, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: library.Importer(), Error: func(fault error) {
		var typed types.Error
		if errors.As(fault, &typed) && typed.Soft && strings.Contains(typed.Msg, "and not used") {
			f.unused = append(f.unused, typed.Pos)
		} else if err == nil {
			err = fault
		}
	}}
	f.pkg, _ = config.Check("main", f.fset, []*ast.File{f.syntax}, f.info) // Error has seen them all
	return f, err
}

// A patch replaces a part of a line.
type patch struct {
	start, end token.Pos
	text       string
}

// withUses returns the text with a use for each unused name, and with every line where it was.
func (f *checkedFile) withUses(text []byte) []byte {
	var patches []patch
	for _, pos := range f.unused {
		path, _ := astutil.PathEnclosingInterval(f.syntax, pos, pos+1)
		if name, ok := path[0].(*ast.Ident); ok {
			patches = append(patches, useOf(name, path[1:]))
		}
	}
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Compare(b.start, a.start) })
	file := f.fset.File(f.syntax.Pos())
	text = slices.Clone(text)
	for _, p := range patches {
		text = slices.Replace(text, file.Offset(p.start), file.Offset(p.end), []byte(p.text)...)
	}
	return text
}

// useOf returns the patch that uses a name, given the nodes around it from the inside out.
func useOf(name *ast.Ident, around []ast.Node) patch {
	statement := slices.IndexFunc(around, func(n ast.Node) bool { _, ok := n.(ast.Stmt); return ok })
	switch declaring := around[statement].(type) {
	case *ast.LabeledStmt:
		return patch{name.Pos(), name.End(), "_"}
	case *ast.RangeStmt:
		return insert(declaring.Body.Lbrace+1, " _ = "+name.Name+";")
	case *ast.AssignStmt:
		return useOfAssigned(name, declaring, around[statement+1])
	}
	return insert(around[statement].End(), "; _ = "+name.Name)
}

func useOfAssigned(name *ast.Ident, assignment *ast.AssignStmt, parent ast.Node) patch {
	use := " _ = " + name.Name + ";"
	switch parent := parent.(type) {
	case *ast.IfStmt:
		return insert(parent.Body.Lbrace+1, use)
	case *ast.ForStmt:
		return insert(parent.Body.Lbrace+1, use)
	case *ast.SwitchStmt:
		return useInSwitch(parent.Body, use)
	case *ast.TypeSwitchStmt:
		return useInSwitch(parent.Body, use)
	case *ast.CommClause:
		if parent.Comm == assignment {
			return insert(parent.Colon+1, use)
		}
	}
	return insert(assignment.End(), "; _ = "+name.Name)
}

func useInSwitch(body *ast.BlockStmt, use string) patch {
	if len(body.List) == 0 {
		return insert(body.Lbrace+1, " default:"+use)
	}
	return insert(body.List[0].(*ast.CaseClause).Colon+1, use)
}

func insert(at token.Pos, text string) patch { return patch{at, at, text} }
