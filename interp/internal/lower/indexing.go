package lower

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/vm"
)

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

// length returns a register that holds the len or cap of a collection, until length is called again.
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
