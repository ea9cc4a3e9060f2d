package lower

import (
	"reflect"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/vm"
)

func (e *emitter) emitValue(value ssa.Value) {
	switch v := value.(type) {
	case *ssa.BinOp:
		e.binary(v)
	case *ssa.UnOp:
		e.unary(v)
	case *ssa.Extract:
		e.values[v] = e.members[v.Tuple][v.Index]
	case *ssa.Alloc:
		e.allocate(v)
	case *ssa.FieldAddr:
		e.fieldAddress(v)
	case *ssa.Field:
		e.field(v)
	case *ssa.IndexAddr:
		e.indexAddress(v)
	case *ssa.Index:
		collection := e.variable(v.X)
		e.line("%s = %s[%s]", e.result(v), collection, e.checkedIndex(v.X, collection, v.Index))
	case *ssa.Slice:
		e.slice(v)
	case *ssa.Lookup:
		e.lookup(v)
	case *ssa.Range:
		e.startRange(v)
	case *ssa.Next:
		e.next(v)
	case *ssa.Select:
		e.selectCase(v)
	case *ssa.ChangeType:
		e.convert(v, v.X)
	case *ssa.Convert:
		e.convert(v, v.X)
	case *ssa.ChangeInterface:
		e.convert(v, v.X)
	case *ssa.MakeInterface:
		e.convert(v, v.X)
	case *ssa.SliceToArrayPointer:
		length, wanted := e.length("len", e.variable(v.X)), strconv.Itoa(e.typeOf(v).Elem().Len())
		e.failIf(length+" < "+wanted, vm.SliceTooShort, length, wanted)
		e.convert(v, v.X)
	case *ssa.TypeAssert:
		e.callOperation(v, vm.Assert(e.typeOf(v.X), e.RealType(v.AssertedType), v.CommaOk), e.operand(v.X))
	case *ssa.MakeClosure:
		closure := vm.MakeClosure(e.function(v.Fn.(*ssa.Function)), e.typesOf(v.Bindings))
		e.callOperation(v, closure, e.operands(v.Bindings)...)
	case *ssa.MakeMap:
		e.line("%s = make(%s)", e.result(v), e.typeName(e.typeOf(v)))
	case *ssa.MakeChan:
		e.callOperation(v, vm.MakeChannel(e.typeOf(v)), e.as(intType, v.Size))
	case *ssa.MakeSlice:
		e.callOperation(v, vm.MakeSlice(e.typeOf(v)), e.as(intType, v.Len), e.as(intType, v.Cap))
	default:
		panic(e.position().Errorf("the interpreter cannot translate %s", v))
	}
}

func (e *emitter) convert(v, from ssa.Value) { e.convertInto(e.result(v), e.typeOf(v), from) }

func (e *emitter) convertInto(register string, target reflect.Type, from ssa.Value) {
	source := e.typeOf(from)
	isUnsafe := source.Kind() == reflect.UnsafePointer || target.Kind() == reflect.UnsafePointer
	switch {
	case source == target || target.Kind() == reflect.Interface && !mayGainMethods(source):
		e.line("%s = %s", register, e.operand(from))
	case target.Kind() == reflect.Interface:
		e.callGo([]string{register}, e.symbol(vm.Box(source, target)), e.operand(from))
	case !source.ConvertibleTo(target) && !isUnsafe:
		e.callGo([]string{register}, e.symbol(vm.Convert(source, target)), e.operand(from))
	default:
		e.line("%s = %s(%s)", register, e.typeName(target), e.variable(from))
	}
}

// mayGainMethods reports whether values of t may hold a type that a cell declares.
func mayGainMethods(t reflect.Type) bool {
	switch kind := t.Kind(); {
	case kind == reflect.Interface:
		return false
	case t.Name() != "":
		return t.PkgPath() == "main"
	case kind == reflect.Map:
		return mayGainMethods(t.Key()) || mayGainMethods(t.Elem())
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array:
		return mayGainMethods(t.Elem())
	}
	return t.Kind() == reflect.Struct
}

func (e *emitter) lookup(v *ssa.Lookup) {
	m, element := e.variable(v.X), e.typeOf(v.X).Elem()
	key := e.mapKey(v.X, v.Index)
	if !v.CommaOk {
		e.line("%s = %s[%s]", e.result(v), m, key)
		return
	}
	members := e.tupleRegisters(v, element, boolType)
	e.line("%s = %s", members[0], e.zero(element)) // Yaegi leaves it alone if the key is missing
	e.line("%s, %s = %s[%s]", members[0], members[1], m, key)
}

// mapKey returns the operand with which to index m.
func (e *emitter) mapKey(m, key ssa.Value) string {
	t := e.typeOf(m)
	e.mayFail() // another goroutine may be writing
	if !holdsInterface(t.Key()) {
		return e.operand(key)
	}
	stored := e.register(t.Key())
	e.callGo([]string{stored}, e.symbol(vm.StoredKey(t)), e.operand(m), e.operand(key))
	return stored
}

func (e *emitter) mapUpdate(u *ssa.MapUpdate) {
	if t := e.typeOf(u.Map); holdsInterface(t.Key()) {
		e.callGo(nil, e.symbol(vm.SetEntry(t)), e.operand(u.Map), e.operand(u.Key), e.operand(u.Value))
		return
	}
	m := e.variable(u.Map)
	e.mayFail()
	e.line("%s[%s] = %s", m, e.operand(u.Key), e.operand(u.Value))
}

func (e *emitter) tupleRegisters(v ssa.Value, members ...reflect.Type) []string {
	for _, t := range members {
		e.members[v] = append(e.members[v], e.register(t))
	}
	return e.members[v]
}

// startRange keeps a map's iterator and its entry, or a string and how far it has been read.
func (e *emitter) startRange(v *ssa.Range) {
	if m := e.typeOf(v.X); m.Kind() == reflect.Map {
		state := e.tupleRegisters(v, reflect.TypeFor[func()](), boolType, m.Key(), m.Elem())
		e.callGo(state[:1], e.goFunc(vm.RangeMap), e.operand(v.X), "&"+state[1], "&"+state[2], "&"+state[3])
		return
	}
	state := e.tupleRegisters(v, stringType, intType)
	e.line("%s = %s\n%s = 0", state[0], e.as(stringType, v.X), state[1])
}

func (e *emitter) next(v *ssa.Next) {
	state := e.members[v.Iter]
	if !v.IsString {
		e.members[v] = state[1:]
		e.callGo(nil, state[0])
		return
	}
	members := e.tupleRegisters(v, boolType, intType, reflect.TypeFor[rune]())
	text, at := state[0], state[1]
	e.line("%s = %s\n%s = %s < %s", members[1], at, members[0], at, e.length("len", text))
	e.line("%s, %s = %s(%s, %s)", members[2], at, e.goFunc(vm.NextRune), text, at)
}

func (e *emitter) selectCase(v *ssa.Select) {
	var cases []vm.Case
	var arguments []string
	for _, state := range v.States {
		cases = append(cases, vm.Case{Channel: e.typeOf(state.Chan), Sends: state.Send != nil})
		arguments = append(arguments, e.operand(state.Chan))
		if state.Send != nil {
			arguments = append(arguments, e.operand(state.Send))
		}
	}
	e.callOperation(v, vm.Select(cases, v.Blocking), arguments...)
}
