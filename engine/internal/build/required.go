package build

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// Required returns the packages that the program must import, of those that the session has required.
// A host that has not been sent the program lacks them.
func (p Program) Required() (packages []*required.Package) {
	manifest := required.Linked()
	if len(manifest.Packages) == 0 {
		return nil
	}
	paths := slices.Concat(p.Packages, p.imports(), p.whole())
	used := slices.Clone(paths)
	for _, pkg := range manifest.Reach(paths...) {
		used = append(append(used, pkg.Path), pkg.Imports...)
	}
	registers := func(pkg *required.Package) bool {
		return slices.ContainsFunc(pkg.RegistersWith, func(path string) bool { return slices.Contains(used, path) })
	}
	for _, path := range slices.Sorted(maps.Keys(manifest.Packages)) {
		pkg := manifest.Packages[path]
		if slices.Contains(paths, path) || pkg.Asked && slices.ContainsFunc(manifest.Reach(path), registers) {
			packages = append(packages, pkg)
		}
	}
	return packages
}

func (p Program) imports() (paths []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", p.Bundle, parser.ImportsOnly)
	if err != nil {
		return nil // the compiler will say why
	}
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, path)
	}
	return paths
}

// whole lists the packages of which the bundle wants all code.
func (p Program) whole() (paths []string) {
	for line := range strings.Lines(string(p.Bundle)) {
		if path, ok := strings.CutPrefix(line, linkage.WholePackage); ok {
			paths = append(paths, strings.TrimSpace(path))
		}
	}
	return paths
}

const requiredName = "required.go"

// requiredFile imports the Required packages, and keeps the linker from dropping any code of the whole ones.
func (p Program) requiredFile() []byte {
	var imports, kept strings.Builder
	whole := p.whole()
	for i, pkg := range p.Required() {
		name := "_"
		for _, symbol := range pkg.Symbols {
			spelling := map[string]string{"function": "%s.%s, ", "typeName": "(*%s.%s)(nil), "}[symbol.Kind]
			isOffered := token.IsExported(symbol.Name) && !strings.Contains(symbol.Name, ".")
			if spelling != "" && isOffered && slices.Contains(whole, pkg.Path) {
				name = fmt.Sprint("renoir_package", i)
				fmt.Fprintf(&kept, spelling, name, symbol.Name)
			}
		}
		fmt.Fprintf(&imports, "import %s %q\n", name, pkg.Path)
	}
	if kept.Len() == 0 {
		return []byte(header + "package main\n" + imports.String())
	}
	return fmt.Appendf(nil, `%spackage main
import renoir_reflect "reflect"
%s
var renoir_kept any

func init() { renoir_kept = []any{%s renoir_reflect.ValueOf(0).MethodByName(renoir_any_method)} }

// The linker must keep every method, since it cannot tell which is called.
var renoir_any_method string
`, header, &imports, &kept)
}

// singletonsFiles give the pointers in the program's required packages the names that the session gives them.
func (p Program) singletonsFiles() gotool.Files {
	var paths []string
	for _, pkg := range p.Required() {
		paths = append(paths, pkg.Path)
	}
	files := required.VariablesPackage(required.Linked().Reach(paths...))
	files["singletons.go"] = fmt.Appendf(nil, `%spackage main
import renoir_codec %q
import renoir_variables %q

func init() {
	for _, v := range renoir_variables.All {
		renoir_codec.ShareSingletons(v.Path+"."+v.Name, v.Address, false)
	}
}
`, header, internalPath+"codec", path.Join(modulePath, jobFolder, required.VariablesFolder))
	return files
}

func (p Program) settings(platform Platform) []string {
	return settings(platform, slices.ContainsFunc(p.Required(), func(p *required.Package) bool { return p.Cgo }))
}

// requiredDigests identifies the code that the program has from required packages.
func (p Program) requiredDigests() (digests []string) {
	for _, pkg := range p.Required() {
		digests = append(digests, pkg.Digest)
	}
	return digests
}

// write fills a work folder, and returns the arguments of the go command that builds it.
func (p Program) write(work string) (arguments []string, err error) {
	files := p.files()
	files[profileName] = hotProfile(files[linkage.SourceFile])
	if len(p.Required()) == 0 {
		if err := engineModule().mount(work); err != nil {
			return nil, err
		}
		return buildArguments(gotool.OverlayFlag, "-buildvcs=false"), files.Write(work)
	}

	// A program with required packages is built as the session was, since they may import any part of Renoir.
	files[requiredName] = p.requiredFile()
	bridges := gotool.Files{}
	for _, pkg := range p.Required() {
		if required.IsInternal(pkg.Path) {
			importThroughBridge(pkg, files, bridges)
		}
	}
	maps.Copy(files, p.singletonsFiles())
	if err := required.Linked().Mount(work, jobFolder, bridges); err != nil {
		return nil, err
	}
	return buildArguments(required.Linked().Flags()...), files.Write(work)
}

// importThroughBridge lets a program's files use a package that is internal to the user's module.
func importThroughBridge(pkg *required.Package, files, bridges gotool.Files) {
	declarations := []string{"import _ " + required.Inner}
	for _, name := range slices.Sorted(maps.Keys(pkg.Forwards)) {
		if regexp.MustCompile(`\.` + name + `\b`).Match(slices.Concat(files[linkage.SourceFile], files[requiredName])) {
			declarations = append(declarations, pkg.Forwards[name])
		}
	}
	from, to := " "+strconv.Quote(pkg.Path), " "+strconv.Quote(pkg.Bridge(bridges, declarations...))
	for _, name := range []string{linkage.SourceFile, mainName, requiredName} {
		files[name] = bytes.Replace(files[name], []byte(from), []byte(to), 1)
	}
}
