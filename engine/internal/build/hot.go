package build

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"

	"github.com/google/pprof/profile"
)

// A short loop that straddles two cache lines can take a quarter longer. The compiler aligns loops only
// in functions that a profile calls hot, and all of a bundle's are, so a program gets a profile that says so.
// It is given for package main alone: with go build's -pgo, every package would be compiled again.
const (
	profileName = "hot.pprof"
	profileFlag = "-pgoprofile=" + profileName
)

// hotProfile returns a profile in which main calls each function of a compiled bundle once.
func hotProfile(bundle []byte) ([]byte, error) {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}}}
	locate := func(name string) *profile.Location {
		id := uint64(len(p.Function) + 1)
		function := &profile.Function{ID: id, Name: "main." + name, StartLine: 1}
		location := &profile.Location{ID: id, Line: []profile.Line{{Function: function, Line: 1}}}
		p.Function, p.Location = append(p.Function, function), append(p.Location, location)
		return location
	}
	main := locate("main")
	for _, name := range functionNames(bundle) {
		stack := []*profile.Location{locate(name), main}
		p.Sample = append(p.Sample, &profile.Sample{Location: stack, Value: []int64{1}})
	}
	var encoded bytes.Buffer
	err := p.WriteUncompressed(&encoded)
	return encoded.Bytes(), err
}

// functionNames returns the linker's names for a file's functions and literals, except for generic ones.
func functionNames(source []byte) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil // the compiler will say why
	}
	var add func(name, separator string, body *ast.BlockStmt)
	add = func(name, separator string, body *ast.BlockStmt) {
		names = append(names, name)
		literals := 0
		ast.Inspect(body, func(n ast.Node) bool {
			literal, ok := n.(*ast.FuncLit)
			if ok {
				literals++
				add(fmt.Sprint(name, separator, literals), ".", literal.Body)
			}
			return !ok
		})
	}
	for _, declaration := range file.Decls {
		if fn, ok := declaration.(*ast.FuncDecl); ok && fn.Body != nil {
			add(receiverPrefix(fn)+fn.Name.Name, ".func", fn.Body)
		}
	}
	return names
}

func receiverPrefix(fn *ast.FuncDecl) string {
	if fn.Recv == nil {
		return ""
	}
	if pointer, ok := fn.Recv.List[0].Type.(*ast.StarExpr); ok {
		return "(*" + types.ExprString(pointer.X) + ")."
	}
	return types.ExprString(fn.Recv.List[0].Type) + "."
}
