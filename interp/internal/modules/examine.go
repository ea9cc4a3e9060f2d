package modules

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"runtime"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/bundle/effects"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// An examined is a required package with its source.
type examined struct {
	*required.Package
	module *listedModule
	types  *types.Package
	info   *types.Info
	fset   *token.FileSet
	// files is empty if the source is too large to read.
	files []*ast.File
	texts map[*ast.File][]byte
	// reached holds the members that generic code refers to, directly or not.
	reached map[types.Object]bool
}

// mostSource is the size in bytes past which a package's source is not read. Only generated ones are that large.
const mostSource = 4 << 20

// examine fills in what the manifest has from its packages' source.
func (b *builder) examine(ctx context.Context, all []*listed) (packages []*examined, err error) {
	compiled := &exportData{fset: token.NewFileSet(), files: map[string]string{}, read: map[string]*types.Package{}}
	survey := effects.NewSurvey()
	standard := map[string]bool{}
	for _, p := range all {
		compiled.files[p.ImportPath] = p.Export
		standard[p.ImportPath] = p.Module == nil
		if b.manifest.Packages[p.ImportPath] == nil {
			continue
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		b.progress("reading " + p.ImportPath)
		e := &examined{Package: b.manifest.Packages[p.ImportPath], module: p.Module, fset: compiled.fset}
		if err := e.check(p, compiled, nil); err != nil {
			return nil, fmt.Errorf("reading %s: %w", p.ImportPath, err)
		}
		if e.buildsStreams() && len(p.CgoFiles) == 0 {
			e = b.lift(e, p, compiled, standard)
		}
		survey.Add(e.Package, e.ssa())
		packages = append(packages, e)
	}
	survey.Conclude()
	for i, e := range packages {
		e.VariableFiles = e.variableFiles(i)
	}
	extractGenerics(packages)
	return packages, nil
}

// lift returns a package as it will be compiled. If its rewritten source is no valid Go, its closures stay as they are.
func (b *builder) lift(e *examined, p *listed, compiled *exportData, standard map[string]bool) *examined {
	texts, lifted := e.lift(standard)
	rewritten := *e
	if rewritten.check(p, compiled, texts) != nil {
		return e
	}
	maps.Copy(b.manifest.Snapshot, texts)
	rewritten.Lifted = lifted
	return &rewritten
}

// check reads the package's files, but for those that are given.
func (e *examined) check(p *listed, compiled *exportData, given map[string][]byte) (err error) {
	texts, size := map[string][]byte{}, 0
	for _, name := range p.CompiledGoFiles {
		name = absolute(p.Dir, name)
		texts[name], err = os.ReadFile(name)
		if err != nil {
			return err
		}
		size += len(texts[name])
	}
	maps.Copy(texts, given)
	if size > mostSource {
		e.types, err = compiled.Import(p.ImportPath)
		return err
	}
	e.files = nil
	e.texts = map[*ast.File][]byte{}
	e.info = library.NewInfo()
	for _, name := range p.CompiledGoFiles {
		name = absolute(p.Dir, name)
		file, err := parser.ParseFile(e.fset, name, texts[name], parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		e.files = append(e.files, file)
		e.texts[file] = texts[name]
	}
	config := types.Config{
		Importer: compiled, Sizes: types.SizesFor("gc", runtime.GOARCH), GoVersion: library.VersionOf(e.Package),
	}
	e.types, err = config.Check(p.ImportPath, e.fset, e.files, e.info)
	return err
}

// ssa returns the package with its functions' code, which one that is too large lacks.
func (e *examined) ssa() *ssa.Package {
	program := ssa.NewProgram(e.fset, ssa.BuildSerially|ssa.BareInits)
	for _, imported := range e.types.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	pkg := program.CreatePackage(e.types, slices.Clone(e.files), e.info, false)
	pkg.Build()
	return pkg
}

// exportData imports packages as the compiler has described them.
type exportData struct {
	fset  *token.FileSet
	files map[string]string
	read  map[string]*types.Package
}

func (d *exportData) Import(path string) (*types.Package, error) {
	if pkg := d.read[path]; pkg != nil && pkg.Complete() || path == "unsafe" {
		return cmp.Or(pkg, types.Unsafe), nil
	}
	file, err := os.Open(d.files[path])
	if err != nil {
		return nil, fmt.Errorf("%s has not been compiled: %w", path, err)
	}
	defer file.Close()
	data, err := gcexportdata.NewReader(file) //nolint:staticcheck // before Go 1.28, go list -export names archives
	if err != nil {
		return nil, err
	}
	return gcexportdata.Read(data, d.fset, d.read, path)
}
