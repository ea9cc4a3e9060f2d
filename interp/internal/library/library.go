// Package library holds the compiled packages that cells may import: their values for the interpreter,
// and their types for the checker. The types are read from the values, so no toolchain is needed.
package library

//go:generate go run ./gensymbols symbols_product.go productTables ../../../engine/renoir ../../../engine/connector/... ../../../display

import (
	"cmp"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// The packages that every cell can use without importing them.
const (
	RenoirPath  = "github.com/renoir-go/renoir/engine/renoir"
	DisplayPath = "github.com/renoir-go/renoir/display"
)

// GoVersion is that of the cells' language and standard library, whichever toolchain builds this program.
const GoVersion = "go1.26"

// A table lists a package's symbols on demand, so that start-up pays for none of them.
type table struct {
	name    string
	symbols func() []symbol
}

type symbol struct {
	name  string
	kind  symbolKind
	value any
}

type symbolKind int

const (
	function        symbolKind = iota
	variable                   // a pointer to it
	typeName                   // a nil pointer to it
	typedConstant              //
	untypedConstant            // in its default type
	untypedFloat               // its exact value, as text
	generic                    // no value: see generics.go
)

func tableAt(path string) (table, bool) {
	if t, ok := productTables[path]; ok {
		return t, true
	}
	if p := required.Lookup(path); p != nil && p.Importable {
		return requiredTable(p), true
	}
	t, ok := standardTables[path]
	return t, ok
}

// Paths returns the import paths of all packages, sorted.
func Paths() []string {
	paths := slices.AppendSeq(slices.AppendSeq([]string{"unsafe"}, maps.Keys(standardTables)), maps.Keys(productTables))
	for path, p := range required.Linked().Packages {
		if p.Importable {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Name returns the name of the package at path, or "" if there is none.
func Name(path string) string {
	if path == "unsafe" {
		return path
	}
	t, _ := tableAt(path)
	return t.name
}

// usual lists, for names that several packages share, the ones that people mean, likeliest first.
var usual = []string{"math/rand", "math/rand/v2", "text/template", "text/scanner"}

var pathsByName = sync.OnceValue(func() map[string][]string {
	rank := func(path string) uint { return uint(slices.Index(usual, path)) } // -1 comes last
	paths := Paths()
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	byName := map[string][]string{}
	for _, path := range paths {
		if required.Lookup(path) == nil {
			byName[Name(path)] = append(byName[Name(path)], path)
		}
	}
	// A required package never takes a standard one's name, so that no earlier cell changes its meaning.
	for _, path := range paths {
		if p := required.Lookup(path); p != nil && p.Asked && byName[p.Name] == nil {
			byName[p.Name] = []string{path}
		}
	}
	return byName
})

// Resolve returns the path of the package that a cell means by name when it uses these members of it, or "".
func Resolve(name string, members []string) string {
	paths := pathsByName()[name]
	if len(paths) == 0 {
		return ""
	}
	best, most := paths[0], 0
	for _, path := range paths {
		found := 0
		for _, member := range members {
			if len(paths) > 1 && Has(path, member) {
				found++
			}
		}
		if found > most {
			best, most = path, found
		}
	}
	return best
}

// Has reports whether Go's package at path exports name. A few generic members are known but cannot be imported.
func Has(path, name string) bool {
	t, ok := tableAt(path)
	return ok && slices.ContainsFunc(t.symbols(), func(s symbol) bool { return s.name == name })
}

// Value returns a function, a method as a function that takes its receiver first, or a pointer to a variable.
func Value(object types.Object) (reflect.Value, bool) {
	shared.Lock()
	defer shared.Unlock()
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil && !shared.values[fn].IsValid() {
		receiver := fn.Signature().Recv().Type()
		pointer, isPointer := receiver.(*types.Pointer)
		if isPointer {
			receiver = pointer.Elem()
		}
		t, known := shared.compiled[receiver]
		if !known {
			return reflect.Value{}, false
		}
		if isPointer {
			t = reflect.PointerTo(t)
		}
		if !fn.Exported() { // a cell's type may embed it
			return realtype.LowerCaseMethod(t, fn.Name())
		}
		method, found := t.MethodByName(fn.Name())
		return method.Func, found
	}
	value, ok := shared.values[object]
	return value, ok
}

// Compiled returns the compiled type that t stands for, if it is a named type of the library.
func Compiled(t *types.Named) (reflect.Type, bool) {
	shared.Lock()
	defer shared.Unlock()
	compiled, ok := shared.compiled[t]
	return compiled, ok
}

// PublicName returns how source text can name a library type, which may be through an alias.
func PublicName(t *types.Named) (path, name string, ok bool) {
	object := t.Obj()
	if object.Exported() && Name(object.Pkg().Path()) != "" && !strings.Contains(object.Name(), "[") {
		return object.Pkg().Path(), object.Name(), true
	}
	shared.Lock()
	defer shared.Unlock()
	if alias := shared.aliases[t]; alias != nil {
		return alias.Pkg().Path(), alias.Name(), true
	}
	return "", "", false
}
