package library

import (
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A compiled program holds no generic function, only the instances that it uses.
// So the standard library's generic members are written again here, to be interpreted.
//
//go:embed generic/*/*.go
var genericSources embed.FS

var genericFolders = map[string]string{
	"cmp": "cmp", "errors": "errors", "iter": "iter", "maps": "maps", "math/rand/v2": "rand",
	"reflect": "reflect", "slices": "slices", "sync": "sync", "sync/atomic": "atomic", "unique": "unique",
}

var genericPositions = token.NewFileSet()

// positionsReserved is far more than the size of genericSources and of required packages' generics.
const positionsReserved = 1 << 27

// NewFileSet returns a file set whose positions do not collide with those of the generic members.
func NewFileSet() *token.FileSet {
	positions := token.NewFileSet()
	positions.AddFile("standard library", -1, positionsReserved)
	return positions
}

// Generics is the source of a package's generic members. They are declared in a package of their own,
// with the same path, and appear in the scope of the imported one.
type Generics struct {
	Pkg   *types.Package
	Files []*ast.File
	Info  *types.Info
}

// Syntax returns the generic members of a package that has been imported, or nil.
func Syntax(path string) *Generics {
	shared.Lock()
	defer shared.Unlock()
	return shared.generics[path]
}

// NewInfo returns a types.Info that records all that package ssa needs.
func NewInfo() *types.Info {
	return &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes: map[ast.Node]*types.Scope{}, FileVersions: map[*ast.File]string{},
	}
}

func (u *universe) addGenerics(pkg *types.Package) error {
	folder, ok := genericFolders[pkg.Path()]
	if !ok {
		return nil
	}
	generics := &Generics{Info: NewInfo()}
	names, _ := fs.Glob(genericSources, "generic/"+folder+"/*.go")
	for _, name := range names {
		text, _ := genericSources.ReadFile(name)
		file, err := parser.ParseFile(genericPositions, name, text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		generics.Files = append(generics.Files, file)
	}
	config := types.Config{Importer: importerFunc(u.load)}
	var err error
	generics.Pkg, err = config.Check(pkg.Path(), genericPositions, generics.Files, generics.Info)
	if err != nil {
		return fmt.Errorf("the generic members of %s: %w", pkg.Path(), err)
	}
	for _, name := range generics.Pkg.Scope().Names() {
		if token.IsExported(name) {
			pkg.Scope().Insert(generics.Pkg.Scope().Lookup(name))
		}
	}
	u.generics[pkg.Path()] = generics
	return nil
}

// CreatePackages adds to program what it needs to build code that imports these packages.
func CreatePackages(program *ssa.Program, imports []*types.Package) {
	for _, pkg := range imports {
		if program.Package(pkg) == nil {
			program.CreatePackage(pkg, nil, nil, true)
			createGenerics(program, pkg.Path())
		}
	}
	createGenerics(program, "iter") // any package's functions may return its types
	shared.Lock()
	paths := slices.Clone(shared.requiredGenerics)
	shared.Unlock()
	for _, path := range paths {
		createGenerics(program, path)
	}
}

func createGenerics(program *ssa.Program, path string) {
	if generics := Syntax(path); generics != nil && program.Package(generics.Pkg) == nil {
		program.CreatePackage(generics.Pkg, generics.Files, generics.Info, false)
		CreatePackages(program, generics.Pkg.Imports())
	}
}
