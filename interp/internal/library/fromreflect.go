package library

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

var channelDirections = map[reflect.ChanDir]types.ChanDir{
	reflect.BothDir: types.SendRecv, reflect.SendDir: types.SendOnly, reflect.RecvDir: types.RecvOnly,
}

func (u *universe) typeOf(t reflect.Type) types.Type {
	if known, ok := u.checked[t]; ok {
		return known
	}
	var checked types.Type
	switch {
	case t == reflect.TypeFor[error]():
		checked = types.Universe.Lookup("error").Type()
	case t == reflect.TypeFor[any]():
		checked = types.Universe.Lookup("any").Type()
	case t.PkgPath() == "iter":
		checked = u.sequence(t)
	case t.PkgPath() != "" && t.PkgPath() != "unsafe":
		return u.named(t)
	default:
		checked = u.structure(t)
	}
	u.checked[t] = checked
	return checked
}

// sequence returns iter.Seq or iter.Seq2 at the types that t yields.
func (u *universe) sequence(t reflect.Type) types.Type {
	iter, err := u.load("iter")
	if err != nil {
		panic(err) // its source is embedded
	}
	var yielded []types.Type
	for element := range t.In(0).Ins() {
		yielded = append(yielded, u.typeOf(element))
	}
	name, _, _ := strings.Cut(t.Name(), "[")
	instance, _ := types.Instantiate(nil, iter.Scope().Lookup(name).Type(), yielded, false)
	return instance
}

func (u *universe) named(t reflect.Type) types.Type {
	if p := required.Lookup(t.PkgPath()); p != nil {
		_, _ = u.loadRequired(p) // its source may declare the type; an import reports a failure
		if known := u.checked[t]; known != nil {
			return known
		}
		if instance := u.instance(t); instance != nil {
			return instance
		}
	}
	pkgName, _, _ := strings.Cut(t.String(), ".")
	pkg := u.packageAt(t.PkgPath(), pkgName)
	named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, t.Name(), nil), nil, nil)
	u.checked[t], u.compiled[named] = named, t
	named.SetUnderlying(u.structure(t))
	if t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer {
		return named
	}
	ofValue := realtype.MethodsOf(t)
	for _, m := range realtype.MethodsOf(reflect.PointerTo(t)) {
		receiver := types.Type(named)
		if !slices.ContainsFunc(ofValue, func(v realtype.Method) bool { return v.Name == m.Name }) {
			receiver = types.NewPointer(named)
		}
		signature := u.signature(types.NewParam(token.NoPos, pkg, "", receiver), m.Type)
		named.AddMethod(types.NewFunc(token.NoPos, pkg, m.Name, signature))
	}
	return named
}

func (u *universe) structure(t reflect.Type) types.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return types.NewPointer(u.typeOf(t.Elem()))
	case reflect.Slice:
		return types.NewSlice(u.typeOf(t.Elem()))
	case reflect.Array:
		return types.NewArray(u.typeOf(t.Elem()), int64(t.Len()))
	case reflect.Map:
		return types.NewMap(u.typeOf(t.Key()), u.typeOf(t.Elem()))
	case reflect.Chan:
		return types.NewChan(channelDirections[t.ChanDir()], u.typeOf(t.Elem()))
	case reflect.Func:
		return u.signature(nil, t)
	case reflect.Struct:
		var fields []*types.Var
		var tags []string
		for f := range t.Fields() {
			field := types.NewField(token.NoPos, u.owner(f.PkgPath), f.Name, u.typeOf(f.Type), f.Anonymous)
			fields = append(fields, field)
			tags = append(tags, string(f.Tag))
		}
		return types.NewStruct(fields, tags)
	case reflect.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(token.NoPos, u.owner(m.PkgPath), m.Name, u.signature(nil, m.Type)))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	case reflect.UnsafePointer:
		return types.Typ[types.UnsafePointer]
	case reflect.Uint8:
		return types.Universe.Lookup("byte").Type()
	}
	return types.Universe.Lookup(t.Kind().String()).Type()
}

// owner returns the package that a lower-case field or method belongs to. Exported ones need none.
func (u *universe) owner(path string) *types.Package {
	if path == "" {
		return nil
	}
	return u.packageAt(path, "")
}

func (u *universe) signature(receiver *types.Var, t reflect.Type) *types.Signature {
	var in, out []*types.Var
	for parameter := range t.Ins() {
		in = append(in, types.NewParam(token.NoPos, nil, "", u.typeOf(parameter)))
	}
	for result := range t.Outs() {
		out = append(out, types.NewParam(token.NoPos, nil, "", u.typeOf(result)))
	}
	return types.NewSignatureType(receiver, nil, nil, types.NewTuple(in...), types.NewTuple(out...), t.IsVariadic())
}
