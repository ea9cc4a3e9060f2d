package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/vm"
)

// An address that is only loaded from, stored to or selected from never becomes a pointer:
// its uses spell out the place, such as t3[t5].X. The registers in a place cannot change
// before those uses, since the address dominates them.

// largestSelected bounds the fields that Yaegi selects itself: on each call it allocates a value for each selection.
const largestSelected = 512

// place returns what an address points to.
func (e *emitter) place(address ssa.Value) string {
	if place, ok := e.places[address]; ok {
		return place
	}
	return "*" + e.nonNil(address)
}

// pointer returns an address that is not nil as an operand.
func (e *emitter) pointer(address ssa.Value) string {
	place, ok := e.places[address]
	if !ok || e.values[address] != "" {
		return e.nonNil(address)
	}
	register := e.register(e.typeOf(address))
	e.line("%s = &%s", register, place)
	return register
}

func (e *emitter) nonNil(v ssa.Value) string {
	switch v.(type) {
	case *ssa.Alloc, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.Global, *ssa.Function, *ssa.MakeClosure:
		return e.operand(v)
	case *ssa.FreeVar:
		if !isWrapper(e.fn) {
			return e.operand(v)
		}
	}
	register := e.variable(v)
	if checked := e.nilChecked[v]; checked == nil || !checked.Dominates(e.block) {
		e.failIf(register+" == nil", vm.NilDereference)
		e.nilChecked[v] = e.block
	}
	return register
}

// setPlace records what address points to, and takes the pointer too if some use needs it.
func (e *emitter) setPlace(address ssa.Value, place string) {
	e.places[address] = place
	needsPointer := slices.ContainsFunc(*address.Referrers(), func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.Store:
			return use.Val == address
		case *ssa.UnOp, *ssa.FieldAddr, *ssa.IndexAddr, *ssa.DebugRef:
			return false
		}
		return true
	})
	if needsPointer {
		e.line("%s = &%s", e.result(address), place)
	}
}

// isSliceStorage reports whether alloc is the array behind a slice literal, a constant make or variadic arguments.
// It is made as a slice in the first place.
func isSliceStorage(alloc *ssa.Alloc) bool {
	return !slices.ContainsFunc(*alloc.Referrers(), func(use ssa.Instruction) bool {
		switch use.(type) {
		case *ssa.IndexAddr, *ssa.Slice:
			return false
		}
		return true
	}) && alloc.Heap && len(*alloc.Referrers()) > 0
}

func (e *emitter) allocate(v *ssa.Alloc) {
	t := e.typeOf(v).Elem()
	result := e.resultIndex(v)
	switch {
	case isSliceStorage(v):
		e.values[v], e.heldAsSlice[v] = e.register(reflect.SliceOf(t.Elem())), true
		e.mayFail() // memory may run out
		e.line("%s = make(%s, %d)", e.values[v], e.typeName(reflect.SliceOf(t.Elem())), t.Len())
	case v.Heap || result >= 0 || t.Size() > largestSelected:
		if t.Size() > largestSelected {
			e.mayFail()
		}
		e.line("%s = new(%s)", e.result(v), e.typeName(t))
	default:
		variable := e.register(t)
		if e.block.Index > 0 {
			e.line("%s = %s", variable, e.zero(t))
		}
		e.setPlace(v, variable)
	}
	if result >= 0 {
		e.callGo(nil, e.goFunc((*vm.Frame).KeepResult), "frame", strconv.Itoa(result), e.result(v))
	}
}

// resultIndex returns which result v holds after a recovered panic, or -1.
func (e *emitter) resultIndex(v *ssa.Alloc) int {
	if e.fn.Recover == nil {
		if !defersInRangeBody(e.fn) {
			return -1
		}
		results := slices.Collect(e.fn.Signature.Results().Variables())
		return slices.IndexFunc(results, func(result *types.Var) bool {
			return result.Pos() == v.Pos() && result.Name() == v.Comment
		})
	}
	last := e.fn.Recover.Instrs[len(e.fn.Recover.Instrs)-1].(*ssa.Return)
	return slices.IndexFunc(last.Results, func(result ssa.Value) bool {
		load, ok := result.(*ssa.UnOp)
		return ok && load.X == v
	})
}

// defersInRangeBody reports whether the body of a range over a function defers a call on fn's behalf.
// If fn has no defer of its own, package ssa forgets to run it, and the frame makes up for that.
func defersInRangeBody(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.AnonFuncs, func(body *ssa.Function) bool {
		_, isRangeBody := body.Syntax().(*ast.RangeStmt)
		return isRangeBody && (body.Recover != nil || defersInRangeBody(body))
	})
}

func isInBlankField(address ssa.Value) bool {
	switch v := address.(type) {
	case *ssa.FieldAddr:
		whole := v.X.Type().Underlying().(*types.Pointer).Elem().Underlying().(*types.Struct)
		return whole.Field(v.Field).Name() == "_" || isInBlankField(v.X)
	case *ssa.IndexAddr:
		return isInBlankField(v.X)
	}
	return false
}

func isSelectable(field reflect.StructField) bool {
	return field.IsExported() && field.Type.Size() <= largestSelected
}

func (e *emitter) fieldAddress(v *ssa.FieldAddr) {
	field := e.typeOf(v.X).Elem().Field(v.Field)
	if !isSelectable(field) {
		e.offset(e.result(v), e.typeOf(v), e.pointer(v.X), field.Offset)
	} else if place, ok := e.places[v.X]; ok {
		e.setPlace(v, place+"."+field.Name)
	} else {
		e.setPlace(v, e.nonNil(v.X)+"."+field.Name)
	}
}

func (e *emitter) field(v *ssa.Field) {
	whole, field := e.variable(v.X), e.typeOf(v.X).Field(v.Field)
	if isSelectable(field) {
		e.line("%s = %s.%s", e.result(v), whole, field.Name)
		return
	}
	wholePointer, fieldPointer := reflect.PointerTo(e.typeOf(v.X)), reflect.PointerTo(field.Type)
	from, to := e.scratch("whole", wholePointer), e.scratch("field", fieldPointer)
	e.line("%s = &%s", from, whole)
	e.offset(to, fieldPointer, from, field.Offset)
	e.line("%s = *%s", e.result(v), to)
}

// offset assigns to target, of type t, the pointer that lies some bytes after another.
func (e *emitter) offset(target string, t reflect.Type, pointer string, bytes uintptr) {
	adding := vm.OffsetType(bytes)
	moved := e.scratch("moved", adding)
	e.line("%s = %s(%s)\n%s = %s(%s)", moved, e.typeName(adding), pointer, target, e.typeName(t), moved)
}

func (e *emitter) indexAddress(v *ssa.IndexAddr) {
	collection, isPlace := e.places[v.X]
	if t := e.typeOf(v.X); t.Kind() == reflect.Slice || e.heldAsSlice[v.X] {
		collection = e.variable(v.X)
	} else if !isPlace {
		collection = e.pointedArray(v.X)
	}
	e.setPlace(v, fmt.Sprintf("%s[%s]", collection, e.checkedIndex(v.X, collection, v.Index)))
}

// pointedArray returns something to index, without making Yaegi allocate a large array on each call.
func (e *emitter) pointedArray(pointer ssa.Value) string {
	array := e.typeOf(pointer).Elem()
	if array.Size() <= largestSelected {
		return "(*" + e.nonNil(pointer) + ")"
	}
	return e.wholeArray(pointer)
}

// wholeArray returns a register that holds a slice of the array that pointer points to.
func (e *emitter) wholeArray(pointer ssa.Value) string {
	t := e.typeOf(pointer)
	slice := e.register(reflect.SliceOf(t.Elem().Elem()))
	if global, ok := pointer.(*ssa.Global); ok {
		e.line("%s = %s", slice, e.symbol(e.global(global).Elem().Slice(0, t.Elem().Len())))
	} else {
		e.callGo([]string{slice}, e.symbol(vm.WholeArray(t)), e.pointer(pointer))
	}
	return slice
}

// length returns a register that holds the len or cap of a collection until the next call.
func (e *emitter) length(builtin, collection string) string {
	register := e.scratch(builtin, intType)
	e.line("%s = %s(%s)", register, builtin, collection)
	return register
}

func (e *emitter) checkedIndex(of ssa.Value, collection string, index ssa.Value) string {
	t := e.typeOf(of)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	c, isConst := index.(*ssa.Const)
	if isConst && t.Kind() == reflect.Array && 0 <= c.Int64() && c.Int64() < int64(t.Len()) {
		return strconv.FormatInt(c.Int64(), 10)
	}
	if e.isRangeIndex(index, of) {
		return e.operand(index)
	}
	at := e.as(intType, index)
	if isConst && e.typeOf(index) == intType {
		at = e.variable(index)
	}
	var length string
	if t.Kind() == reflect.Array {
		length = strconv.Itoa(t.Len())
	} else {
		length = e.length("len", collection)
	}
	e.failIf(fmt.Sprintf("%s < 0 || %[1]s >= %s", at, length), vm.IndexOutOfRange, at, length)
	return at
}

// isRangeIndex reports whether index is the counter of an enclosing range over that very slice.
func (e *emitter) isRangeIndex(index, slice ssa.Value) bool {
	step, ok := index.(*ssa.BinOp)
	if !ok || step.Block().Comment != "rangeindex.loop" || !step.Block().Succs[0].Dominates(e.block) {
		return false
	}
	return slices.ContainsFunc(*step.Referrers(), func(use ssa.Instruction) bool {
		test, ok := use.(*ssa.BinOp)
		if !ok || test.Block() != step.Block() || test.Op != token.LSS {
			return false
		}
		length, ok := test.Y.(*ssa.Call)
		return ok && len(length.Call.Args) == 1 && length.Call.Args[0] == slice
	})
}

func (e *emitter) slice(v *ssa.Slice) {
	t := e.typeOf(v.X)
	var collection string
	if t.Kind() == reflect.Pointer && !e.heldAsSlice[v.X] {
		collection = e.wholeArray(v.X)
	} else {
		collection = e.variable(v.X)
	}
	if v.Low == nil && v.High == nil {
		e.line("%s = %s", e.result(v), collection)
		return
	}
	bound := func(name string, value ssa.Value, otherwise string) string {
		register := e.scratch(name, intType)
		if value != nil {
			otherwise = e.as(intType, value)
		}
		e.line("%s = %s", register, otherwise)
		return register
	}
	low, high := bound("low", v.Low, "0"), bound("high", v.High, "len("+collection+")")
	measure, fail := "cap", vm.SliceOutOfRange
	if t.Kind() != reflect.Slice {
		measure, fail = "len", vm.SubstringOutOfRange
	}
	if array, ok := v.X.(*ssa.Alloc); ok && array.Comment == "makeslice" { // make, with a constant capacity
		fail = vm.LengthOutOfRange
	}
	room := e.length(measure, collection)
	if v.Max == nil {
		e.failIf(fmt.Sprintf("%s < 0 || %[1]s > %s || %[2]s > %s", low, high, room), fail, low, high, room)
		e.line("%s = %s[%s:%s]", e.result(v), collection, low, high)
		if t.Kind() == reflect.String && v.Low != nil { // reflect gives an empty tail no address, which unsafe can see
			e.line("if %s == %s {\n%s = %s[0:0]\n}", low, room, e.result(v), collection)
		}
		return
	}
	limit := bound("limit", v.Max, "")
	outOfRange := fmt.Sprintf("%s < 0 || %[1]s > %s || %[2]s > %s || %[3]s > %s", low, high, limit, room)
	e.failIf(outOfRange, vm.FullSliceOutOfRange, low, high, limit, room)
	e.line("%s = %s[%s:%s:%s]", e.result(v), collection, low, high, limit)
}
