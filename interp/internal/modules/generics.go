package modules

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/bundle/effects"
	"github.com/renoir-go/renoir/interp/internal/library/symbols"
)

// Generic code has no compiled form, so the interpreter gets its source. With it go the declarations of
// all that it refers to in its package, but without bodies or values: the tables bind those to the compiled ones.

// extractGenerics takes packages that each come after their imports.
func extractGenerics(packages []*examined) {
	wanted := map[string][]string{} // the names that other packages' generic code needs, by path
	for _, p := range slices.Backward(packages) {
		if len(p.files) == 0 {
			continue
		}
		x := newExtraction(p, wanted)
		for _, name := range p.types.Scope().Names() {
			object := p.types.Scope().Lookup(name)
			if p.Importable && object.Exported() && symbols.IsGeneric(object) || slices.Contains(wanted[p.Path], name) {
				x.reach(object)
			}
		}
		p.Generics = x.render()
	}
}

// An extraction gathers one package's part.
type extraction struct {
	*examined
	wanted       map[string][]string
	declarations map[types.Object]declaration
	excerpts     map[*ast.File]*excerpt
}

type declaration struct {
	file *ast.File
	node ast.Node // a function, a type's spec, a variable's, or a whole group of constants
}

// An excerpt is what is kept of one file.
type excerpt struct {
	imports map[string]string // paths by name
	texts   map[token.Pos]string
}

func newExtraction(p *examined, wanted map[string][]string) *extraction {
	p.reached = map[types.Object]bool{}
	x := &extraction{p, wanted, map[types.Object]declaration{}, map[*ast.File]*excerpt{}}
	for _, file := range p.files {
		declare := func(node ast.Node, names ...*ast.Ident) {
			for _, name := range names {
				x.declarations[p.info.Defs[name]] = declaration{file, node}
			}
		}
		for _, d := range file.Decls {
			group, ok := d.(*ast.GenDecl)
			if !ok {
				declare(d, d.(*ast.FuncDecl).Name)
				continue
			}
			for _, spec := range group.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					declare(spec, spec.Name)
				case *ast.ValueSpec:
					if group.Tok == token.CONST {
						declare(group, spec.Names...)
					} else {
						declare(spec, spec.Names...)
					}
				}
			}
		}
	}
	return x
}

func (x *extraction) reach(object types.Object) {
	if object.Pkg() != nil && object.Pkg() != x.types {
		path := object.Pkg().Path()
		if object.Parent() == object.Pkg().Scope() && required.IsInternal(path) {
			x.wanted[path] = append(x.wanted[path], object.Name())
		}
		return
	}
	d, declared := x.declarations[object]
	if !declared || x.reached[object] {
		return
	}
	x.reached[object] = true
	switch node := d.node.(type) {
	case *ast.FuncDecl:
		x.addFunc(d.file, node, object.(*types.Func))
	case *ast.TypeSpec:
		x.add(d.file, node.Pos(), "type "+x.text(d.file, node.Pos(), node.End()), node)
		if named, ok := object.Type().(*types.Named); ok {
			for method := range named.Methods() {
				x.reach(method)
			}
		}
	case *ast.GenDecl:
		x.add(d.file, node.Pos(), x.text(d.file, node.Pos(), node.End()), node)
	case *ast.ValueSpec:
		x.addVariable(d.file, object)
	}
}

func (x *extraction) addFunc(file *ast.File, fn *ast.FuncDecl, object *types.Func) {
	if signature := object.Signature(); signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0 {
		x.add(file, fn.Pos(), x.text(file, fn.Pos(), fn.End()), fn)
		return
	}
	header := *fn
	header.Body = nil
	x.add(file, fn.Pos(), x.text(file, fn.Pos(), fn.Type.End()), &header)
}

// addVariable spells the type itself, since the source may leave that to the value.
func (x *extraction) addVariable(file *ast.File, variable types.Object) {
	imports := x.excerpt(file).imports
	spelled := types.TypeString(variable.Type(), func(pkg *types.Package) string {
		if pkg == x.types {
			return ""
		}
		name := fmt.Sprint("renoir_import", len(imports))
		imports[name] = pkg.Path()
		return name
	})
	x.add(file, variable.Pos(), "var "+variable.Name()+" "+spelled, nil)
	eachTypeName(variable.Type(), func(name *types.TypeName) { x.reach(name) })
}

// eachTypeName visits the names that spelling a type takes.
func eachTypeName(t types.Type, visit func(*types.TypeName)) {
	var parts []types.Type
	switch t := t.(type) {
	case interface { // a named type or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		visit(t.Obj())
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Interface:
		parts = slices.Collect(t.EmbeddedTypes())
		for method := range t.ExplicitMethods() {
			parts = append(parts, method.Type())
		}
	default:
		parts = effects.PartsOf(t)
	}
	for _, part := range parts {
		eachTypeName(part, visit)
	}
}

func (x *extraction) text(file *ast.File, start, end token.Pos) string {
	return string(x.texts[file][start-file.FileStart : end-file.FileStart])
}

func (x *extraction) excerpt(file *ast.File) *excerpt {
	if x.excerpts[file] == nil {
		x.excerpts[file] = &excerpt{map[string]string{}, map[token.Pos]string{}}
	}
	return x.excerpts[file]
}

// add keeps a declaration's text, and reaches what its syntax, if any, refers to.
func (x *extraction) add(file *ast.File, at token.Pos, text string, syntax ast.Node) {
	kept := x.excerpt(file)
	kept.texts[at] = text
	if syntax == nil {
		return
	}
	for node := range ast.Preorder(syntax) {
		name, _ := node.(*ast.Ident)
		switch object := x.info.Uses[name].(type) {
		case nil:
		case *types.PkgName:
			kept.imports[object.Name()] = object.Imported().Path()
		default:
			x.reach(object)
		}
	}
}

func (x *extraction) render() (files []string) {
	for _, file := range x.files {
		kept := x.excerpts[file]
		if kept == nil {
			continue
		}
		var text strings.Builder
		if version := x.info.FileVersions[file]; version != "" {
			fmt.Fprintf(&text, "//go:build %s\n\n", strings.Join(strings.Split(version, ".")[:2], "."))
		}
		fmt.Fprintf(&text, "package %s\n", x.Name)
		for _, spec := range file.Imports {
			if spec.Name != nil && spec.Name.Name == "." {
				fmt.Fprintf(&text, "import . %s\n", spec.Path.Value)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(kept.imports)) {
			fmt.Fprintf(&text, "import %s %q\n", name, kept.imports[name])
		}
		for _, at := range slices.Sorted(maps.Keys(kept.texts)) {
			text.WriteString(kept.texts[at] + "\n")
		}
		files = append(files, text.String())
	}
	return files
}
