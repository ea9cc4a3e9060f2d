package lower

import (
	"go/ast"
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
	uses := *alloc.Referrers()
	for _, use := range uses {
		switch use.(type) {
		case *ssa.IndexAddr, *ssa.Slice:
		default:
			return false
		}
	}
	return alloc.Heap && len(uses) > 0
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
