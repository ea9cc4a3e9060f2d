package lower

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

var (
	boolType    = reflect.TypeFor[bool]()
	intType     = reflect.TypeFor[int]()
	stringType  = reflect.TypeFor[string]()
	anyType     = reflect.TypeFor[any]()
	errorType   = reflect.TypeFor[error]()
	pointerType = reflect.TypeFor[unsafe.Pointer]()
)

var basicTypes = map[types.BasicKind]reflect.Type{
	types.Bool: boolType, types.String: stringType, types.UnsafePointer: pointerType, types.UntypedNil: anyType,
	types.Int: intType, types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
	types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](),
	types.Uint: reflect.TypeFor[uint](), types.Uint8: reflect.TypeFor[uint8](), types.Uint16: reflect.TypeFor[uint16](),
	types.Uint32: reflect.TypeFor[uint32](), types.Uint64: reflect.TypeFor[uint64](),
	types.Uintptr: reflect.TypeFor[uintptr](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
	types.Complex64: reflect.TypeFor[complex64](), types.Complex128: reflect.TypeFor[complex128](),
}

var channelDirections = [...]reflect.ChanDir{
	types.SendRecv: reflect.BothDir,
	types.SendOnly: reflect.SendDir,
	types.RecvOnly: reflect.RecvDir,
}

// RealType returns the run-time type for t, which is the same for identical types in any unit.
func (b *Batch) RealType(t types.Type) reflect.Type {
	t = types.Unalias(t)
	real, known := b.realized[t]
	if known {
		return real
	}
	if named, ok := t.(*types.Named); ok {
		real = b.namedType(named)
	} else if hasOwnDescriptor(t) {
		real = b.uniqueStructure(t)
	} else {
		real = b.structure(t)
	}
	b.realized[t] = real
	return real
}

// hasOwnDescriptor reports whether t is an unnamed type that reflect cannot make, and so does not keep unique.
func hasOwnDescriptor(t types.Type) bool {
	switch t := t.(type) {
	case *types.Interface:
		return t.NumMethods() > 0
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), (*types.Var).Embedded)
	}
	return false
}

// uniqueStructure builds such a type only once in a session.
func (b *Batch) uniqueStructure(t types.Type) reflect.Type {
	if earlier := b.builtEarlier(t); earlier != nil {
		return earlier
	}
	built := b.structure(t)
	if meanwhile := b.builtEarlier(t); meanwhile != nil { // its parts have led back to it
		return meanwhile
	}
	b.remember(t, built)
	return built
}

func (b *Batch) builtEarlier(t types.Type) reflect.Type {
	key := b.unit.Key(t)
	return cmp.Or(b.added.types[key], b.linker.types[key])
}

func (b *Batch) remember(t types.Type, real reflect.Type) {
	b.added.types[b.unit.Key(t)] = real
	b.added.origins[real] = Origin{t, b.unit}
	b.pending = append(b.pending, func() { b.linkMethods(t, real) })
}

func (b *Batch) namedType(t *types.Named) reflect.Type {
	if compiled, ok := library.Compiled(t); ok {
		return compiled
	}
	if t.Obj().Name() == "error" && t.Obj().Pkg() == nil {
		return errorType
	}
	if t.Obj().Pkg() == nil || t.Obj().Name() == "deferStack" && !t.Obj().Pos().IsValid() { // package ssa's own
		return b.RealType(t.Underlying())
	}
	name := b.qualifiedName(t)
	if real := b.builtEarlier(t); real != nil {
		return real
	}
	_, bare, _ := strings.Cut(name, ".")
	if compiled := library.CompiledInstance(t.Obj().Pkg().Path(), bare); compiled != nil && !check.IsLocal(t.Obj()) {
		return compiled
	}
	real := realtype.Named(t.Obj().Pkg().Path(), name, b.layout(t))
	b.remember(t, real)
	realtype.SetUnderlying(real, b.structure(t.Underlying()))
	return real
}

// layout returns a type with the size, pointers and equality of t that refers to no type of a cell,
// as t itself may be one of its parts.
func (b *Batch) layout(t types.Type) reflect.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if compiled, ok := library.Compiled(named); ok {
			return compiled
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		return reflect.TypeFor[*byte]()
	case *types.Slice:
		return reflect.TypeFor[[]byte]()
	case *types.Map:
		return reflect.TypeFor[map[int]int]()
	case *types.Chan:
		return reflect.TypeFor[chan int]()
	case *types.Signature:
		return reflect.TypeFor[func()]()
	case *types.Interface:
		if t.NumMethods() > 0 {
			return errorType
		}
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), b.layout(t.Elem()))
	case *types.Struct:
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: b.layout(t.Field(i).Type())}
			if t.Field(i).Name() == "_" {
				fields[i].Name, fields[i].PkgPath = "_", "main"
			}
		}
		return realtype.Struct(fields)
	}
	return b.structure(t.Underlying())
}

func (b *Batch) structure(t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		return basicTypes[types.Default(t).(*types.Basic).Kind()]
	case *types.Pointer:
		return reflect.PointerTo(b.RealType(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(b.RealType(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), b.RealType(t.Elem()))
	case *types.Map:
		return reflect.MapOf(b.RealType(t.Key()), b.RealType(t.Elem()))
	case *types.Chan:
		return reflect.ChanOf(channelDirections[t.Dir()], b.RealType(t.Elem()))
	case *types.Signature:
		return b.funcType(nil, t)
	case *types.Struct:
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			field := t.Field(i)
			fields[i] = reflect.StructField{
				Name: catalog.Plain(field.Name()), PkgPath: ownerPath(field), Anonymous: field.Embedded(),
				Type: b.RealType(field.Type()), Tag: reflect.StructTag(t.Tag(i)),
			}
		}
		return realtype.Struct(fields)
	case *types.Interface:
		if t.NumMethods() == 0 {
			return anyType
		}
		var methods []realtype.Method
		for method := range t.Methods() {
			methods = append(methods, b.method(method))
		}
		return realtype.Interface(methods)
	}
	panic("no run-time type for " + t.String())
}

func ownerPath(member types.Object) string {
	if member.Exported() {
		return ""
	}
	return member.Pkg().Path()
}

func (b *Batch) funcType(receiver []reflect.Type, s *types.Signature) reflect.Type {
	return reflect.FuncOf(append(receiver, b.tuple(s.Params())...), b.tuple(s.Results()), s.Variadic())
}

func (b *Batch) tuple(t *types.Tuple) []reflect.Type {
	var reals []reflect.Type
	for member := range t.Variables() {
		reals = append(reals, b.RealType(member.Type()))
	}
	return reals
}
