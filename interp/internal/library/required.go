package library

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/required"
)

// A required package is read from its compiled values as the standard ones are, but for its generic members and
// what those refer to. They are checked from source, as a package with the same path, and bound to the table by name.

var kindNames = map[string]symbolKind{
	"function": function, "variable": variable, "typeName": typeName, "typedConstant": typedConstant,
	"untypedConstant": untypedConstant, "untypedFloat": untypedFloat, "generic": generic,
}

func requiredTable(p *required.Package) table {
	return table{p.Name, func() []symbol {
		symbols := make([]symbol, len(p.Symbols))
		for i, value := range p.Table() {
			symbols[i] = symbol{p.Symbols[i].Name, kindNames[p.Symbols[i].Kind], value}
		}
		return symbols
	}}
}

// ShareSingletons tells the engine of the required packages' singletons. It must come before any value is decoded.
var ShareSingletons = sync.OnceFunc(func() {
	for _, v := range required.Variables() {
		engine.ShareSingletons(v.Path+"."+v.Name, v.Address)
	}
	for _, p := range required.Linked().Packages {
		for _, name := range p.Interned {
			intern(required.TypeName{Path: p.Path, Name: name})
		}
	}
})

var interned sync.Map // its keys are required.TypeNames

func intern(name required.TypeName) {
	interned.Store(name, true)
	if t := reflection.Linked(name.Path, name.Name); t != nil {
		engine.ShareInterned(t)
	}
}

// NoteInterfaceCall tells of a cell's call of an interface's method, which may be any of that name.
func NoteInterfaceCall(method *types.Func) {
	for _, name := range internsByMethod()[method.Name()] {
		intern(name)
	}
}

var internsByMethod = sync.OnceValue(func() map[string][]required.TypeName {
	interns := map[string][]required.TypeName{}
	for _, p := range required.Linked().Packages {
		for member, behaviour := range p.Behaviours {
			if _, method, isMethod := strings.Cut(member, "."); isMethod {
				interns[method] = append(interns[method], behaviour.Interns...)
			}
		}
	}
	return interns
})

// IsInterned reports whether a package may keep objects of a type that it has made since its init.
func IsInterned(name required.TypeName) bool {
	_, ok := interned.Load(name)
	return ok
}

// VersionOf returns the version of the language that a package is written in.
func VersionOf(p *required.Package) string {
	return "go" + cmp.Or(p.GoVersion, "1.16") // what the go command assumes
}

func (u *universe) loadRequired(p *required.Package) (*types.Package, error) {
	pkg := u.packageAt(p.Path, p.Name)
	if pkg.Complete() {
		return pkg, nil
	}
	pkg.MarkComplete()
	u.watchRequired(p.Path)
	symbols := requiredTable(p).symbols()
	source := types.NewScope(nil, token.NoPos, token.NoPos, "")
	if len(p.Generics) > 0 {
		generics, err := u.checkGenerics(p)
		if err != nil {
			return nil, fmt.Errorf("the generic members of %s: %w", p.Path, err)
		}
		u.generics[p.Path], source = generics, generics.Pkg.Scope()
		u.requiredGenerics = append(u.requiredGenerics, p.Path)
	}
	// All of the source's types must be known before reflection meets them.
	symbols = slices.DeleteFunc(symbols, func(s symbol) bool { return u.bind(p, source, s) })
	for _, name := range source.Names() {
		if token.IsExported(name) {
			pkg.Scope().Insert(source.Lookup(name))
		}
	}
	for _, s := range symbols {
		if s.kind != generic {
			pkg.Scope().Insert(u.declare(pkg, s))
		}
	}
	return pkg, nil
}

// bind gives its compiled value to a symbol's object in the source, and reports whether there is one.
func (u *universe) bind(p *required.Package, source *types.Scope, s symbol) bool {
	name, method, isMethod := strings.Cut(s.name, ".")
	object, value := source.Lookup(name), reflect.ValueOf(s.value)
	if object == nil {
		return isMethod
	}
	if isMethod {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, object.Pkg(), method)
	}
	named, isNamed := object.Type().(*types.Named)
	switch {
	case s.kind == typeName && isNamed:
		u.checked[value.Type().Elem()], u.compiled[named] = named, value.Type().Elem()
	case s.kind == variable:
		u.addVariable(p.Path, p.Name+"."+s.name, value)
		fallthrough
	case s.kind == function:
		u.values[object] = value
	}
	return true
}

// checkGenerics makes the best of code that uses what cells lack, such as package testing: such a function panics.
func (u *universe) checkGenerics(p *required.Package) (*Generics, error) {
	var files []*ast.File
	for i, text := range p.Generics {
		file, err := parser.ParseFile(genericPositions, fmt.Sprint(p.Path, "/", i), text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	for again := true; ; again = false {
		generics := &Generics{Files: files, Info: NewInfo()}
		var faults []types.Error
		config := types.Config{
			Importer: importerFunc(u.load), GoVersion: VersionOf(p), Sizes: types.SizesFor("gc", runtime.GOARCH),
			Error: func(err error) {
				if fault, ok := errors.AsType[types.Error](err); ok {
					faults = append(faults, fault)
				}
			},
		}
		generics.Pkg, _ = config.Check(p.Path, genericPositions, files, generics.Info)
		if !again || !replaceFaulty(generics, faults) {
			return generics, nil
		}
	}
}

// replaceFaulty reports whether any function was at fault.
func replaceFaulty(generics *Generics, faults []types.Error) (replaced bool) {
	for _, file := range generics.Files {
		for _, declaration := range file.Decls {
			fn, ok := declaration.(*ast.FuncDecl)
			if !ok || fn.Body == nil {
				continue
			}
			if reason := faultIn(fn.Body, generics.Info, faults); reason != "" {
				message := fmt.Sprintf("%s.%s cannot be interpreted, but runs in %%mode native: %s",
					file.Name, fn.Name, reason)
				text := &ast.BasicLit{ValuePos: fn.Body.Pos(), Kind: token.STRING, Value: strconv.Quote(message)}
				call := &ast.CallExpr{Fun: &ast.Ident{NamePos: fn.Body.Pos(), Name: "panic"}, Args: []ast.Expr{text}}
				fn.Body.List = []ast.Stmt{&ast.ExprStmt{X: call}}
				replaced = true
			}
		}
	}
	return replaced
}

func faultIn(body *ast.BlockStmt, info *types.Info, faults []types.Error) string {
	for _, fault := range faults {
		if body.Pos() <= fault.Pos && fault.Pos < body.End() && !fault.Soft {
			return fault.Msg
		}
	}
	// The checker says nothing more of a package once it has failed to import it.
	for node := range ast.Preorder(body) {
		if selector, ok := node.(*ast.SelectorExpr); ok && info.Uses[selector.Sel] == nil {
			return "cells lack " + types.ExprString(selector)
		}
	}
	return ""
}

// BehaviourOf returns what a function or method may do, if it is a required package's.
func BehaviourOf(fn *types.Func) (behaviour required.Behaviour, ok bool) {
	if fn.Pkg() == nil {
		return behaviour, false
	}
	p := required.Lookup(fn.Pkg().Path())
	if p == nil {
		return behaviour, false
	}
	return p.Behaviours[MemberName(fn)], true
}

// MemberName returns a function's name, or a method's as "Type.Name".
func MemberName(fn *types.Func) string {
	receiver := fn.Signature().Recv()
	if receiver == nil {
		return fn.Name()
	}
	t := types.Unalias(receiver.Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	named, ok := t.(*types.Named)
	if !ok {
		return "." + fn.Name()
	}
	name, _, _ := strings.Cut(named.Obj().Name(), "[")
	return name + "." + fn.Name()
}

// IsOwn reports whether a path is in the standard library or in Renoir, whether or not cells have it.
func IsOwn(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	for standard := range standardTables {
		if strings.HasPrefix(standard+"/", first+"/") {
			return true
		}
	}
	return slices.Contains(leftOut, first) || strings.HasPrefix(path, required.Product+"/")
}

// leftOut lists the standard folders of which cells have no package.
var leftOut = []string{"C", "embed", "expvar", "internal", "plugin", "testing", "unsafe"}

// WhyMissing says why cells cannot import a path, and what would let them.
func WhyMissing(path string) string {
	first, _, _ := strings.Cut(path, "/")
	switch {
	case strings.HasPrefix(path, required.Product+"/"):
		return "it is not among Renoir's packages for cells"
	case IsOwn(path):
		return "it is not among the standard packages that cells have"
	case !strings.Contains(first, "."):
		return "it is no standard package; if it is in a folder of yours, first say %require " + first + " => FOLDER"
	case required.IsInternal(path):
		return "it is internal to its module"
	}
	return "first say %require " + required.ModuleOf(path)
}

// An origin is the function of a required package that some func values are, or that stands for them.
type origin struct {
	path string
	required.Lifted
}

// origins is by the address of code. The runtime's name for that may be an inlined callee's.
var origins = sync.OnceValue(func() map[uintptr]origin {
	found := map[uintptr]origin{}
	for path, p := range required.Linked().Packages {
		if !p.Importable {
			continue
		}
		functions := map[string]any{}
		for _, s := range requiredTable(p).symbols() {
			if s.kind == function && token.IsExported(s.name) && token.IsIdentifier(s.name) {
				functions[s.name] = s.value
				found[reflect.ValueOf(s.value).Pointer()] = origin{path, required.Lifted{Name: s.name}}
			}
		}
		for _, lifted := range p.Lifted {
			sample := functions[lifted.Sample()].(func() any)()
			found[reflect.ValueOf(sample).Pointer()] = origin{path, lifted}
		}
	}
	return found
})

// RequiredFunc returns the exported function of a required package that a func value is or calls, or nil.
func RequiredFunc(fn reflect.Value) (*types.Func, required.Lifted) {
	o, ok := origins()[fn.Pointer()]
	if !ok {
		return nil, o.Lifted
	}
	pkg, err := Importer().Import(o.path)
	if err != nil {
		return nil, o.Lifted
	}
	found, _ := pkg.Scope().Lookup(o.Name).(*types.Func)
	return found, o.Lifted
}
