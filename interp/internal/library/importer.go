package library

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"math/big"
	"reflect"
	"sync"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/required"
)

// universe is all that has been imported. Every check in the process shares it.
type universe struct {
	sync.Mutex
	packages map[string]*types.Package
	generics map[string]*Generics
	values   map[types.Object]reflect.Value
	checked  map[reflect.Type]types.Type
	compiled map[types.Type]reflect.Type
	aliases  map[types.Type]*types.TypeName
	settings map[string][]setting // by path
	watched  map[string]bool      // the paths of the required packages among those
	// configured holds, by path, a function by which cells have changed a required package.
	configured map[string]string
	// keptUp holds, for each of a required.Behaviour's KeepsUp, a function by which cells have made that store.
	keptUp map[int]string
	// requiredGenerics lists the paths of the required packages among generics.
	requiredGenerics []string
}

var shared = &universe{
	packages: map[string]*types.Package{"unsafe": types.Unsafe},
	generics: map[string]*Generics{},
	values:   map[types.Object]reflect.Value{},
	checked:  map[reflect.Type]types.Type{},
	compiled: map[types.Type]reflect.Type{},
	aliases:  map[types.Type]*types.TypeName{},

	settings:   map[string][]setting{},
	watched:    map[string]bool{},
	configured: map[string]string{},
	keptUp:     map[int]string{},
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// Importer returns an importer of the library's packages. Their functions have no parameter names.
func Importer() types.Importer {
	return importerFunc(func(path string) (*types.Package, error) {
		shared.Lock()
		defer shared.Unlock()
		if Name(path) == "" {
			return nil, fmt.Errorf("cells cannot import %q", path)
		}
		return shared.load(path)
	})
}

// TypeOf returns the checker's form of a compiled type.
func TypeOf(t reflect.Type) types.Type {
	shared.Lock()
	defer shared.Unlock()
	return shared.typeOf(t)
}

// packageAt returns a package that may still be empty: its types can be met before it is imported.
func (u *universe) packageAt(path, name string) *types.Package {
	if u.packages[path] == nil {
		u.packages[path] = types.NewPackage(path, "")
	}
	pkg := u.packages[path]
	if pkg.Name() == "" {
		pkg.SetName(name)
	}
	return pkg
}

func (u *universe) load(path string) (*types.Package, error) {
	if pkg := u.packages[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	if p := required.Lookup(path); p != nil {
		return u.loadRequired(p)
	}
	t, ok := tableAt(path)
	if !ok {
		return nil, fmt.Errorf("cells cannot import %q", path)
	}
	pkg := u.packageAt(path, t.name)
	for _, s := range t.symbols() {
		if s.kind != generic {
			pkg.Scope().Insert(u.declare(pkg, s))
		}
	}
	pkg.MarkComplete()
	return pkg, u.addGenerics(pkg)
}

func (u *universe) declare(pkg *types.Package, s symbol) types.Object {
	value := reflect.ValueOf(s.value)
	var object types.Object
	switch s.kind {
	case function:
		object = types.NewFunc(token.NoPos, pkg, s.name, u.signature(nil, value.Type()))
	case variable:
		object = types.NewVar(token.NoPos, pkg, s.name, u.typeOf(value.Type().Elem()))
		u.addVariable(pkg.Path(), pkg.Name()+"."+s.name, value)
	case typeName:
		return u.declareType(pkg, s.name, u.typeOf(value.Type().Elem()))
	case typedConstant:
		return types.NewConst(token.NoPos, pkg, s.name, u.typeOf(value.Type()), constantOf(value))
	case untypedConstant:
		return types.NewConst(token.NoPos, pkg, s.name, types.Typ[untypedKinds[value.Kind()]], constantOf(value))
	case untypedFloat:
		exact, _ := new(big.Rat).SetString(value.String())
		return types.NewConst(token.NoPos, pkg, s.name, types.Typ[types.UntypedFloat], constant.Make(exact))
	}
	u.values[object] = value
	return object
}

func (u *universe) addVariable(path, name string, address reflect.Value) {
	u.watch(path, name, address)
	if err, ok := reflect.TypeAssert[*error](address); ok && *err != nil && required.Lookup(path) == nil {
		engine.AddSentinel(*err)
	}
}

func (u *universe) declareType(pkg *types.Package, name string, t types.Type) types.Object {
	if named, ok := t.(*types.Named); ok && named.Obj().Pkg() == pkg && named.Obj().Name() == name {
		return named.Obj()
	}
	object := types.NewTypeName(token.NoPos, pkg, name, nil)
	types.NewAlias(object, t)
	u.aliases[t] = object
	return object
}

var untypedKinds = map[reflect.Kind]types.BasicKind{
	reflect.Bool: types.UntypedBool, reflect.Int: types.UntypedInt, reflect.Uint64: types.UntypedInt,
	reflect.Int32: types.UntypedRune, reflect.String: types.UntypedString, reflect.Complex128: types.UntypedComplex,
}

func constantOf(v reflect.Value) constant.Value {
	switch {
	case v.CanInt():
		return constant.MakeInt64(v.Int())
	case v.CanUint():
		return constant.MakeUint64(v.Uint())
	case v.CanFloat():
		return constant.MakeFloat64(v.Float())
	case v.CanComplex():
		re, im := constant.MakeFloat64(real(v.Complex())), constant.MakeFloat64(imag(v.Complex()))
		return constant.BinaryOp(re, token.ADD, constant.MakeImag(im))
	case v.Kind() == reflect.Bool:
		return constant.MakeBool(v.Bool())
	}
	return constant.MakeString(v.String())
}
