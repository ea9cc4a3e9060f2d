package check

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// Lost holds the names whose declarations did not compile. The errors that follow from that are no news.
type Lost struct {
	// names is true for those that were declared, and false for those that may have been, in text that does not parse.
	names   map[string]bool
	methods map[string]bool
	catalog *catalog.Catalog
}

// NewLost returns an empty set. A name that is lost loses its earlier meaning in c.
func NewLost(c *catalog.Catalog) *Lost {
	return &Lost{names: map[string]bool{}, methods: map[string]bool{}, catalog: c}
}

var (
	undefinedName = lazy.Regexp(`^undefined: ([\pL\pN_]+)$`)
	// mistakenName matches where a package, a builtin or a type has stood in for a name.
	mistakenName    = lazy.Regexp(`^undefined: ([\pL\pN_]+)\.|([\pL\pN_]+) \((?:built-in|type\))`)
	undefinedMethod = lazy.Regexp(`(?:no field or|missing) method ([\pL\pN_]+)`)
)

// Explains reports whether an error is due to a lost name.
func (l *Lost) Explains(e *catalog.Error) bool {
	if match := undefinedName().FindStringSubmatch(e.Message); match != nil {
		_, lost := l.names[match[1]]
		return lost
	}
	if match := mistakenName().FindStringSubmatch(e.Message); match != nil {
		name := match[1] + match[2]
		return l.names[name] && l.catalog.Lookup(name) == nil && l.catalog.Imported(name) == ""
	}
	match := undefinedMethod().FindStringSubmatch(e.Message)
	return match != nil && l.methods[match[1]]
}

// Salvage returns a cell without its errors, with all else on the line where it was. A function with an error
// in its body keeps its signature. Any other declaration or statement goes, and its names are lost.
func (l *Lost) Salvage(source *catalog.Source, failures Errors) *catalog.Source {
	spans := topLevel(source.Text)
	placed := slices.ContainsFunc(failures, func(e *catalog.Error) bool { return e.Source == source })
	var rest strings.Builder
	for _, span := range spans {
		var offsets []int
		for _, e := range failures {
			if e.Source == source && span.Contains(min(e.Offset, len(source.Text)-1)) {
				offsets = append(offsets, e.Offset-span.Start)
			}
		}
		text := source.Text[span.Start:span.End]
		if len(offsets) > 0 || !placed {
			text = l.salvagePart(text, offsets)
		}
		rest.WriteString(text)
	}
	return &catalog.Source{File: source.File, Line: source.Line, Text: rest.String()}
}

// topLevel cuts all of a cell into its imports, declarations and statements.
func topLevel(text string) (spans []catalog.Span) {
	start, depth, hasHeader := 0, 0, false
	for _, l := range scan(text) {
		depth += nesting(l.token)
		switch {
		case depth > 0:
		case l.token == token.FOR, l.token == token.IF, l.token == token.SWITCH:
			hasHeader = true
		case l.token == token.SEMICOLON && (l.text != ";" || !hasHeader) && l.offset < len(text):
			spans = append(spans, catalog.Span{Start: start, End: l.offset + 1})
			start, depth, hasHeader = l.offset+1, 0, false
		}
	}
	return append(spans, catalog.Span{Start: start, End: len(text)})
}

func (l *Lost) salvagePart(text string, offsets []int) string {
	nodes, origin := parsePart(text)
	if nodes == nil {
		l.loseUnparsed(text)
		return blanked(text)
	}
	rest, mended := text, 0
	for _, body := range slices.Backward(functionBodies(nodes)) {
		inner := catalog.Span{Start: int(body.Lbrace-origin) + 1, End: int(body.Rbrace - origin)}
		before := mended
		for _, offset := range offsets {
			if inner.Contains(offset) || offset == inner.End {
				mended++
			}
		}
		if mended > before {
			rest = rest[:inner.Start] + "for{}" + blanked(rest[inner.Start:inner.End]) + rest[inner.End:]
		}
	}
	if mended == len(offsets) && Words(rest) != Words(text) {
		return rest
	}
	for _, node := range nodes {
		l.loseDeclared(node)
	}
	return blanked(text)
}

// parsePart returns the declarations or statements in text, or nil if it does not parse, and where text starts.
func parsePart(text string) (nodes []ast.Node, origin token.Pos) {
	const asFile, asBody = "package main;", "package main;func _(){"
	if file, err := parser.ParseFile(token.NewFileSet(), "", asFile+text, parser.SkipObjectResolution); err == nil {
		for _, declaration := range file.Decls {
			nodes = append(nodes, declaration)
		}
		return nodes, file.FileStart + token.Pos(len(asFile))
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", asBody+text+"\n}", parser.SkipObjectResolution)
	if err != nil {
		return nil, token.NoPos
	}
	for _, statement := range file.Decls[0].(*ast.FuncDecl).Body.List {
		nodes = append(nodes, statement)
	}
	return nodes, file.FileStart + token.Pos(len(asBody))
}

// functionBodies returns the outermost ones, in order.
func functionBodies(nodes []ast.Node) (bodies []*ast.BlockStmt) {
	for _, node := range nodes {
		ast.Inspect(node, func(node ast.Node) bool {
			var body *ast.BlockStmt
			switch node := node.(type) {
			case *ast.FuncDecl:
				body = node.Body
			case *ast.FuncLit:
				body = node.Body
			}
			if body != nil {
				bodies = append(bodies, body)
			}
			return body == nil
		})
	}
	return bodies
}

func blanked(text string) string {
	blank := []byte(text)
	for i, c := range blank {
		if c != '\n' {
			blank[i] = ' '
		}
	}
	return string(blank)
}

func (l *Lost) lose(names ...*ast.Ident) {
	for _, name := range names {
		l.names[name.Name] = true
		l.catalog.Hide(name.Name)
	}
}

func (l *Lost) loseDeclared(node ast.Node) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv == nil {
			l.lose(node.Name)
		} else {
			l.methods[node.Name.Name] = true
		}
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			l.loseDeclared(spec)
		}
	case *ast.TypeSpec:
		l.lose(node.Name)
	case *ast.ValueSpec:
		l.lose(node.Names...)
	case *ast.ImportSpec:
		l.loseImport(node)
	case ast.Stmt:
		l.lose(declaredBy(node)...)
	}
}

// majorVersion matches the end of an import path that is no part of the package's name.
var majorVersion = lazy.Regexp(`[/.]v\d+$`)

// loseImport spares a good import that shares its parentheses with a bad one.
func (l *Lost) loseImport(spec *ast.ImportSpec) {
	whole, _ := strconv.Unquote(spec.Path.Value)
	name := library.Name(whole)
	found := name != ""
	if !found {
		name = path.Base(majorVersion().ReplaceAllString(whole, ""))
		name = strings.TrimSuffix(strings.TrimPrefix(name, "go-"), "-go")
	}
	if spec.Name != nil {
		name = spec.Name.Name
	}
	if found {
		l.catalog.Import(name, whole)
	} else {
		l.lose(ast.NewIdent(name))
	}
}

// loseUnparsed must reckon with any name, since a missing brace takes the rest of the cell along.
func (l *Lost) loseUnparsed(text string) {
	lexemes := scan(text)
	for i, lexeme := range lexemes {
		if lexeme.token != token.IDENT {
			continue
		}
		l.methods[lexeme.text] = true
		if _, known := l.names[lexeme.text]; !known {
			l.names[lexeme.text] = false
		}
		declares := []token.Token{token.FUNC, token.TYPE, token.VAR, token.CONST}
		if i == 1 && slices.Contains(declares, lexemes[0].token) || i == 0 && lexemes[1].token == token.DEFINE {
			l.lose(ast.NewIdent(lexeme.text))
		}
	}
}
