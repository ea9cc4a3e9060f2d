package parquet

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A windowFunc stores a cursor's whole window, at equal distances from first on.
// It reports false if the values must be read one by one after all.
type windowFunc func(first unsafe.Pointer, stride uintptr) bool

// storeWindow returns the windowFunc for a field of type t, with a place for each slot.
func (r *Rows) storeWindow(n *node, t reflect.Type, c *cursor) windowFunc {
	if t.Kind() == reflect.Pointer {
		return storePointers(t.Elem(), c, r.storeValues(n, t.Elem(), c))
	}
	store := r.storeValues(n, t, c)
	takesNulls := isVerbatim(n, t) && n.column.HasTexts()
	return func(first unsafe.Pointer, stride uintptr) bool {
		if len(c.Definitions) == 0 {
			return store(first, stride)
		}
		if takesNulls {
			for i, slot := range c.presentSlots() {
				*(*string)(unsafe.Add(first, uintptr(slot)*stride)) = c.Texts[i]
			}
		}
		return takesNulls
	}
}

// storePointers makes the targets of a window's pointers in one allocation.
func storePointers(target reflect.Type, c *cursor, store windowFunc) windowFunc {
	slice, size := reflect.SliceOf(target), target.Size()
	return func(first unsafe.Pointer, stride uintptr) bool {
		slots := c.presentSlots()
		targets := reflect.MakeSlice(slice, len(slots), len(slots)).UnsafePointer()
		if !store(targets, size) {
			return false
		}
		for i, slot := range slots {
			*(*unsafe.Pointer)(unsafe.Add(first, uintptr(slot)*stride)) = unsafe.Add(targets, uintptr(i)*size)
		}
		return true
	}
}

// presentSlots lists the window's slots that have a value. It has no branch to mispredict.
func (c *cursor) presentSlots() []int32 {
	slots, n := slices.Grow(c.present[:0], c.Slots)[:c.Slots], 0
	c.present = slots
	if len(c.Definitions) == 0 {
		for slot := range slots {
			slots[slot] = int32(slot)
		}
		return slots
	}
	for slot, level := range c.Definitions {
		slots[n] = int32(slot)
		n += int(uint32(c.MaxDefinition-1-level) >> 31)
	}
	return slots[:n]
}

// storeValues returns a windowFunc that leaves out the nulls, and so has a place for each value.
func (r *Rows) storeValues(n *node, t reflect.Type, c *cursor) windowFunc {
	switch l, kind := leafOf(n), scalar.KindOf(t); {
	case isVerbatim(n, t) && n.column.HasTexts():
		return func(first unsafe.Pointer, stride uintptr) bool { return scatter(first, stride, c.Texts) }
	case isVerbatim(n, t):
		return func(first unsafe.Pointer, stride uintptr) bool { return scatter(first, stride, c.Words) }
	case n.column.HasTexts() || kind == scalar.None || kind == scalar.Text:
		return func(unsafe.Pointer, uintptr) bool { return false }
	case l.time != nil && kind == scalar.Time:
		return func(first unsafe.Pointer, stride uintptr) bool {
			for i, word := range c.Words {
				*(*time.Time)(unsafe.Add(first, uintptr(i)*stride)) = l.time(value{word: word}).UTC()
			}
			return true
		}
	default:
		store := r.storeFor(l, n, t)
		return func(first unsafe.Pointer, stride uintptr) bool {
			for i, word := range c.Words {
				if store(unsafe.Add(first, uintptr(i)*stride), value{word: word}) != nil {
					return false
				}
			}
			return true
		}
	}
}

// Out of line, its loop keeps all in registers.
//
//go:noinline
func scatter[T any](first unsafe.Pointer, stride uintptr, values []T) bool {
	for i, v := range values {
		*(*T)(unsafe.Add(first, uintptr(i)*stride)) = v
	}
	return true
}
