package vm

import (
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// Yaegi lets compiled code carry out conversions, at a tenth of the cost of a call.
// So two operations that must be cheap are written as conversions to types that stand for them.

// pollPoint(frame) calls frame.poll.
type pollPoint unsafe.Pointer

// PollType is the type to convert a *Frame to on each round of a loop.
var PollType = reflect.TypeFor[pollPoint]()

var offsets struct {
	sync.Mutex
	types  map[uintptr]reflect.Type
	byType map[reflect.Type]uintptr
}

// OffsetType returns a type that stands for an addition: converting a pointer to it adds offset to the pointer.
// That is how lowered code reaches lower-case fields, which reflect guards.
func OffsetType(offset uintptr) reflect.Type {
	offsets.Lock()
	defer offsets.Unlock()
	if offsets.types == nil {
		offsets.types, offsets.byType = map[uintptr]reflect.Type{}, map[reflect.Type]uintptr{}
	}
	if offsets.types[offset] == nil {
		t := realtype.Named("vm", fmt.Sprint("vm.offset", offset), pointerType)
		offsets.types[offset], offsets.byType[t] = t, offset
	}
	return offsets.types[offset]
}

// conversion returns how to convert between two types, or nil to leave it to reflect.
func conversion(from, to reflect.Type) func(source, target reflect.Value) {
	offsets.Lock()
	offset, isOffset := offsets.byType[to]
	offsets.Unlock()
	switch source, target := reflect.Zero(from), reflect.Zero(to); {
	case to == PollType:
		return func(frame, _ reflect.Value) { (*Frame)(realtype.Word(frame)).poll() }
	case isOffset:
		return func(source, target reflect.Value) {
			realtype.SetWord(target, unsafe.Add(realtype.Word(source), offset))
		}
	case from.Kind() == to.Kind():
		return func(source, target reflect.Value) { target.Set(realtype.Recast(source, to)) }
	case from.Kind() == reflect.UnsafePointer && to.Kind() == reflect.Uintptr:
		// Not SetWord: the collector would take the target's old value for a pointer.
		return func(source, target reflect.Value) { target.SetUint(uint64(source.Pointer())) }
	case from.Kind() == reflect.UnsafePointer || to.Kind() == reflect.UnsafePointer:
		return func(source, target reflect.Value) { realtype.SetWord(target, realtype.Word(source)) }
	case source.CanInt():
		return numberConversion(reflect.Value.Int, target)
	case source.CanUint():
		return numberConversion(reflect.Value.Uint, target)
	case source.CanFloat():
		return numberConversion(reflect.Value.Float, target)
	}
	return nil
}

// Convert returns func(from) to, for what Go converts and reflect does not: between strings and slices
// of named bytes or runes, and between a compiled type and the same type as built for cells.
func Convert(from, to reflect.Type) reflect.Value {
	plain := func(t reflect.Type) reflect.Type {
		switch {
		case t.Kind() == reflect.String:
			return t
		case t.Elem().Kind() == reflect.Uint8:
			return reflect.TypeFor[[]byte]()
		}
		return reflect.TypeFor[[]rune]()
	}
	return operation(list(from), list(to), func(in []reflect.Value) []reflect.Value {
		if from.Kind() == to.Kind() {
			return list(realtype.Recast(in[0], to))
		}
		return list(realtype.Recast(realtype.Recast(in[0], plain(from)).Convert(plain(to)), to))
	})
}

// numberConversion converts in one step as the compiler does;
// reflect goes through the widest type, and may round twice.
func numberConversion[N int64 | uint64 | float64](
	read func(reflect.Value) N, zero reflect.Value,
) func(source, target reflect.Value) {
	switch zero.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32:
		return func(source, target reflect.Value) { target.SetInt(int64(int32(read(source)))) }
	case reflect.Int, reflect.Int64:
		return func(source, target reflect.Value) { target.SetInt(int64(read(source))) }
	case reflect.Uint8, reflect.Uint16:
		return func(source, target reflect.Value) { target.SetUint(uint64(uint16(read(source)))) }
	case reflect.Uint32:
		return func(source, target reflect.Value) { target.SetUint(uint64(uint32(read(source)))) }
	case reflect.Uint, reflect.Uint64, reflect.Uintptr:
		return func(source, target reflect.Value) { target.SetUint(uint64(read(source))) }
	case reflect.Float32:
		return func(source, target reflect.Value) { target.SetFloat(float64(float32(read(source)))) }
	case reflect.Float64:
		return func(source, target reflect.Value) { target.SetFloat(float64(read(source))) }
	}
	return nil
}
