package build

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// Required returns the packages that the program imports, of those that the session has required.
// A host that has not been sent the program lacks them.
func (p Program) Required() (packages []*required.Package) {
	if len(required.Linked().Packages) == 0 {
		return nil
	}
	paths := slices.Clone(p.Packages)
	if file, err := parser.ParseFile(token.NewFileSet(), "", p.Bundle, parser.ImportsOnly); err == nil {
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, path)
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if found := required.Lookup(path); found != nil {
			packages = append(packages, found)
		}
	}
	return packages
}

func (p Program) settings(platform Platform) []string {
	packages := p.Required()
	env := settings(platform, slices.ContainsFunc(packages, func(p *required.Package) bool { return p.Cgo }))
	for i, p := range packages { // for the program's key alone
		env = append(env, fmt.Sprintf("RENOIR_PACKAGE_%d=%s", i, p.Digest))
	}
	return env
}

// write fills a work folder, and returns the arguments of the go command that builds it.
func (p Program) write(work string) (arguments []string, err error) {
	files := p.files()
	files[profileName], err = hotProfile(files[linkage.SourceFile])
	if err != nil {
		return nil, err
	}
	if len(p.Required()) == 0 {
		if err := engineModule().mount(work); err != nil {
			return nil, err
		}
		return buildArguments(gotool.OverlayFlag, "-buildvcs=false"), files.Write(work)
	}

	// A program with required packages is built as the session was, since they may import any part of Renoir.
	bridges := gotool.Files{}
	for _, pkg := range p.Required() {
		if required.IsInternal(pkg.Path) {
			importThroughBridge(pkg, files, bridges)
		}
	}
	if err := required.Linked().Mount(work, jobFolder, bridges); err != nil {
		return nil, err
	}
	return buildArguments(required.Linked().Flags()...), files.Write(work)
}

// importThroughBridge lets a program's files use a package that is internal to the user's module.
func importThroughBridge(pkg *required.Package, files, bridges gotool.Files) {
	declarations := []string{"import _ " + required.Inner}
	for _, name := range slices.Sorted(maps.Keys(pkg.Forwards)) {
		if regexp.MustCompile(`\.` + name + `\b`).Match(files[linkage.SourceFile]) {
			declarations = append(declarations, pkg.Forwards[name])
		}
	}
	from, to := " "+strconv.Quote(pkg.Path), " "+strconv.Quote(pkg.Bridge(bridges, declarations...))
	for _, name := range []string{linkage.SourceFile, mainName} {
		files[name] = bytes.Replace(files[name], []byte(from), []byte(to), 1)
	}
}
