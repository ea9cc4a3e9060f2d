package build

import (
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
)

// A short loop that straddles two cache lines can take a quarter longer. The compiler aligns loops only
// in functions that a profile calls hot, and all of a bundle's are, so a program gets a profile that says so.
// It is given for package main alone: with go build's -pgo, every package would be compiled again.
const (
	profileName = "hot.pprof"
	profileFlag = "-pgoprofile=" + profileName
)

// hotProfile returns a profile in which main calls each function of a compiled bundle once.
// It writes pprof's profile.proto itself, since that format's package is slow to initialise, at every start.
func hotProfile(bundle []byte) []byte {
	const (
		sampleTypeField = 1
		sampleField     = 2
		locationField   = 4
		functionField   = 5
		stringField     = 6

		samples, count, firstName = 1, 2, 3 // in the table of strings
		mainID                    = 1
	)
	var p message
	names := append([]string{"main"}, functionNames(bundle)...)
	p = p.bytes(stringField, nil).bytes(stringField, []byte("samples")).bytes(stringField, []byte("count"))
	p = p.bytes(sampleTypeField, message{}.number(1, samples).number(2, count))
	for i, name := range names {
		id := mainID + i                                                        // of both the function and its location
		function := message{}.number(1, id).number(2, firstName+i).number(5, 1) // id, name, start_line
		line := message{}.number(1, id).number(2, 1)                            // function_id, line
		location := message{}.number(1, id).bytes(4, line)                      // id, line
		p = p.bytes(stringField, []byte("main."+name)).bytes(functionField, function).bytes(locationField, location)
		if id != mainID {
			p = p.bytes(sampleField, message{}.number(1, id).number(1, mainID).number(2, 1)) // two location_ids, value
		}
	}
	return p
}

// A message is in the wire format of protocol buffers. Its methods append a field.
type message []byte

func (m message) number(field byte, n int) message {
	return binary.AppendUvarint(append(m, field<<3), uint64(n))
}

func (m message) bytes(field byte, data []byte) message {
	const hasLength = 2
	m = binary.AppendUvarint(append(m, field<<3|hasLength), uint64(len(data)))
	return append(m, data...)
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
