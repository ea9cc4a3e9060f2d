package modules

import (
	"fmt"
	"go/build"
	"go/token"
	"go/types"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/bundle/effects"
)

// Sessions and jobs look into packages' private variables, for settings and singletons. A file added to a
// published package would need a copy of its whole module, and would have that compiled again. So another
// package declares each variable a second time, and go:linkname makes the two one.

// variableFiles returns a package's required.Package.VariableFiles. Its place is after those of its imports.
func (e *examined) variableFiles(place int) gotool.Files {
	// What differs between platforms is left out of the programs for other ones.
	portable := newVariableFile(fmt.Sprintf("p%05d", place))
	native := newVariableFile(fmt.Sprintf("p%05dnative", place))
	native.constraint = "//go:build " + runtime.GOOS + " && " + runtime.GOARCH + "\n\n"
	isNative, pointedTo := nativeTest(e.fset), e.pointedTo()
	for _, name := range e.types.Scope().Names() {
		v, ok := e.types.Scope().Lookup(name).(*types.Var)
		if !ok || isFromCgo(v) {
			continue
		}
		if !slices.Contains(e.Watched, name) && !mayHoldSingletons(v.Type(), pointedTo, map[types.Type]bool{}) {
			continue
		}
		trial := newVariableFile("")
		trial.spell(v.Type())
		if slices.ContainsFunc(append(trial.used, v), isNative) {
			native.add(v)
		} else {
			portable.add(v)
		}
	}
	files := gotool.Files{}
	for _, f := range []*variableFile{portable, native} {
		if f.entries.Len() > 0 {
			files[f.name+".go"] = f.text()
		}
	}
	return files
}

func isFromCgo(object types.Object) bool {
	name := object.Name()
	return strings.HasPrefix(name, "_C") || strings.HasPrefix(name, "_cgo") || strings.HasPrefix(name, "__cgo")
}

// pointedTo returns the types to which the package's code has pointers.
func (e *examined) pointedTo() map[types.Type]bool {
	found := map[types.Type]bool{}
	if e.info == nil {
		return found
	}
	for _, expression := range e.info.Types {
		if pointer, ok := types.Unalias(expression.Type).(*types.Pointer); ok {
			found[types.Unalias(pointer.Elem())] = true
		}
	}
	return found
}

// mayHoldSingletons spares each process a search of the large tables that are plain data.
func mayHoldSingletons(t types.Type, pointedTo, seen map[types.Type]bool) bool {
	t = types.Unalias(t)
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Interface:
		return true
	case *types.Struct:
		if pointedTo[t] {
			return true
		}
	case *types.Chan, *types.Signature:
		return false
	}
	parts := effects.PartsOf(t.Underlying())
	return slices.ContainsFunc(parts, func(part types.Type) bool { return mayHoldSingletons(part, pointedTo, seen) })
}

// nativeTest returns a function that reports whether some platform lacks the file that declares an object.
func nativeTest(fset *token.FileSet) func(types.Object) bool {
	onAll := map[string]bool{}
	return func(object types.Object) bool {
		file := fset.Position(object.Pos()).Filename
		if _, ok := onAll[file]; !ok {
			onAll[file] = isOnAllPlatforms(file)
		}
		return isFromCgo(object) || !onAll[file]
	}
}

func isOnAllPlatforms(file string) bool {
	answers := map[bool]bool{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, processor := range []string{"amd64", "arm64"} {
			platform := build.Default
			platform.GOOS, platform.GOARCH = system, processor
			matches, _ := platform.MatchFile(filepath.Split(file)) // if it cannot be read, its name decides
			answers[matches] = true
		}
	}
	return len(answers) == 1 // all say no if it needs one of the user's tags
}

// A variableFile is one of package variables'.
type variableFile struct {
	name, constraint      string
	imports               []string
	declarations, entries strings.Builder
	standIns              typeutil.Map // of names
	// used holds the named types that it spells or stands in for.
	used []types.Object
}

func newVariableFile(name string) *variableFile { return &variableFile{name: name} }

func (f *variableFile) add(v *types.Var) {
	name, typ := f.name+"_"+v.Name(), f.spell(v.Type())
	symbol := symbolPrefix(v.Pkg().Path()) + "." + v.Name()
	fmt.Fprintf(&f.declarations, "//go:linkname %s %s\nvar %[1]s %[3]s\n", name, symbol, typ)
	fmt.Fprintf(&f.entries, "\t\tvariable{%q, %q, &%s},\n", v.Pkg().Path(), v.Name(), name)
}

// symbolPrefix returns a package's path as the linker spells it.
func symbolPrefix(path string) string {
	last := strings.LastIndexByte(path, '/') + 1
	return path[:last] + strings.ReplaceAll(path[last:], ".", "%2e")
}

func (f *variableFile) text() []byte {
	imports := "import _ \"unsafe\"\n"
	for i, path := range f.imports {
		imports += fmt.Sprintf("import package%d %q\n", i, path)
	}
	return fmt.Appendf(nil, "%s%spackage variables\n%s%s\nfunc init() {\n\tAll = append(All,\n%s\t)\n}\n",
		header, f.constraint, imports, &f.declarations, &f.entries)
}

// spell returns a type, or else one of equal layout.
func (f *variableFile) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return f.spellNamed(t)
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return f.qualified("unsafe", "Pointer")
		}
		return t.Name()
	case *types.Pointer:
		return "*" + f.spell(t.Elem())
	case *types.Slice:
		return "[]" + f.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), f.spell(t.Elem()))
	case *types.Map:
		return "map[" + f.spell(t.Key()) + "]" + f.spell(t.Elem())
	case *types.Struct:
		fields := ""
		for i := range t.NumFields() {
			fields += fmt.Sprintf("F%d %s; ", i, f.spell(t.Field(i).Type()))
		}
		return "struct{" + fields + "}"
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		return "interface{ M() }"
	case *types.Chan:
		return "chan struct{}"
	}
	return "func()"
}

func (f *variableFile) spellNamed(t *types.Named) string {
	object := t.Obj()
	if object.Pkg() == nil {
		return object.Name()
	}
	if name, ok := f.standIns.At(t).(string); ok {
		return name
	}
	f.used = append(f.used, object)
	path := object.Pkg().Path()
	isPublic := object.Exported() && !required.IsInternal(path) && !strings.HasPrefix(path, "vendor/")
	switch {
	case isPublic && t.TypeArgs().Len() == 0:
		return f.qualified(path, object.Name())
	case path == "sync/atomic" && object.Name() == "Pointer":
		return "*" + f.spell(t.TypeArgs().At(0))
	}
	name := fmt.Sprint(f.name, "type", f.standIns.Len())
	f.standIns.Set(t, name)
	underlying := f.spell(t.Underlying())
	fmt.Fprintf(&f.declarations, "type %s %s\n", name, underlying)
	return name
}

func (f *variableFile) qualified(path, name string) string {
	if !slices.Contains(f.imports, path) {
		f.imports = append(f.imports, path)
	}
	return fmt.Sprintf("package%d.%s", slices.Index(f.imports, path), name)
}
