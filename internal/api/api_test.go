// Package api_test holds the module to its compatibility promise.
package api_test

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	_ "github.com/renoir-go/renoir/display" // so that a change there, or in renoir, voids a cached result
)

const (
	module  = "github.com/renoir-go/renoir/"
	listing = "testdata/api.txt"
)

var (
	promised = []string{"engine/renoir", "engine/connector/...", "display"}
	// joints are importable only because they lead into another folder's internal packages,
	// or, at the root, hold go.mod.
	joints = []string{"", "cluster", "display/present", "engine", "engine/sketch", "interp"}

	update = flag.Bool("update", false, "add new names to "+listing)
)

func load(t *testing.T, mode packages.LoadMode, folders ...string) []*packages.Package {
	t.Helper()
	var patterns []string
	for _, folder := range folders {
		patterns = append(patterns, module+folder)
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | mode, Context: t.Context()}, patterns...)
	if err != nil || packages.PrintErrors(loaded) > 0 || len(loaded) == 0 {
		t.Fatal("cannot load ", folders, ": ", err)
	}
	return loaded
}

func TestNoOtherPackageCanBeImported(t *testing.T) {
	known := append([]string{"bench"}, joints...) // bench has only tests
	for _, pkg := range load(t, 0, promised...) {
		known = append(known, strings.TrimPrefix(pkg.PkgPath, module))
	}
	for _, pkg := range load(t, 0, "...") {
		folder := strings.Trim(strings.TrimPrefix(pkg.PkgPath+"/", module), "/")
		if pkg.Name != "main" && !slices.Contains(strings.Split(folder, "/"), "internal") &&
			!slices.Contains(known, folder) {
			t.Errorf("other modules can import %s: move it under internal/", folder)
		}
	}
}

func TestPromisedNamesStayAsListed(t *testing.T) {
	var exported []string
	for _, pkg := range load(t, packages.NeedTypes, promised...) {
		scope := pkg.Types.Scope()
		for _, name := range scope.Names() {
			if object := scope.Lookup(name); object.Exported() {
				exported = append(exported, describe(t, object)...)
			}
		}
	}
	text, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Errorf("users may rely on this, and it is gone: %s", line)
		}
	}
	for _, line := range exported {
		if !slices.Contains(listed, line) && !*update {
			t.Errorf("this is new; if users need it for good, run the test with -update: %s", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(listing, []byte(strings.Join(exported, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// describe gives a line for the object and, if it is a type, for each field and method that users can reach.
func describe(t *testing.T, object types.Object) []string {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %v", name, spell(object.Type()), object.Val())}
	case *types.Var:
		return []string{"var " + name + " " + spell(object.Type())}
	case *types.Func:
		return []string{"func " + name + spellSignature(object.Signature())}
	}
	var lines []string
	if fields, isStruct := object.Type().Underlying().(*types.Struct); isStruct {
		lines = append(lines, "type "+name+" struct")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, "field "+name+"."+field.Name()+" "+spell(field.Type()))
			}
		}
		if len(lines)-1 == fields.NumFields() {
			t.Errorf("%s takes unkeyed literals, so it could never gain a field", name)
		}
	} else {
		lines = append(lines, "type "+name+" "+spell(object.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			lines = append(lines,
				"method "+name+"."+method.Obj().Name()+spellSignature(method.Obj().(*types.Func).Signature()))
		}
	}
	return lines
}

func spell(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

// spellSignature leaves out the parameters' names, which may change.
func spellSignature(s *types.Signature) string {
	unnamed := func(list *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range list.Variables() {
			variables = append(variables, types.NewParam(0, nil, "", v.Type()))
		}
		return types.NewTuple(variables...)
	}
	bare := types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	return strings.TrimPrefix(spell(bare), "func")
}
