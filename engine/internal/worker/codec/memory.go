package codec

import (
	"reflect"
	"unsafe"
)

// This file holds what the package assumes about the runtime's layouts.

type emptyInterface struct{ typ, data unsafe.Pointer }

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// noElements is where empty slices and pointers to nothing point. It is the runtime's own
// address for those, so that a pointer to an empty struct compares as it did before its journey.
var noElements = reflect.New(reflect.TypeFor[struct{}]()).UnsafePointer()

func isDirect(t reflect.Type) bool {
	if t.Kind() == reflect.Interface || t.Size() != unsafe.Sizeof(uintptr(0)) {
		return false
	}
	zero := reflect.Zero(t).Interface()
	return (*emptyInterface)(unsafe.Pointer(&zero)).data == nil
}

// unbox returns the address of the value inside the interface at iface, which
// may have methods. The value must not be changed.
func (p *plan) unbox(iface unsafe.Pointer) unsafe.Pointer {
	words := (*emptyInterface)(iface)
	if p.direct {
		return unsafe.Pointer(&words.data)
	}
	return words.data
}

// box returns an interface that takes over the value at ptr.
func (p *plan) box(ptr unsafe.Pointer) (boxed any) {
	words := (*emptyInterface)(unsafe.Pointer(&boxed))
	words.typ = (*emptyInterface)(unsafe.Pointer(&p.typ)).data
	words.data = ptr
	if p.direct {
		words.data = *(*unsafe.Pointer)(ptr)
	}
	return boxed
}

// dynamic returns the plan of the value inside the interface of plan p at
// ptr, or nil if there is none.
func (p *plan) dynamic(ptr unsafe.Pointer) *plan {
	if (*emptyInterface)(ptr).typ == nil {
		return nil
	}
	if p.typ.NumMethod() == 0 {
		return planOf(reflect.TypeOf(*(*any)(ptr)))
	}
	return planOf(p.at(ptr).Elem().Type())
}

func bytesAt(ptr unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(ptr), size) }

// word reads a pointer, map, func or channel.
func word(ptr unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(ptr) }

// eachEntry calls visit with the addresses of a copy of each key and value of
// the map at ptr. The copies are overwritten after each call.
func (p *plan) eachEntry(ptr unsafe.Pointer, visit func(key, value unsafe.Pointer)) {
	keyAt, valueAt := p.key.alloc(1), p.elem.alloc(1)
	key, value := p.key.at(keyAt), p.elem.at(valueAt)
	for entries := p.at(ptr).MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		visit(keyAt, valueAt)
	}
}

// A backlog keeps long chains of references, such as linked lists, from
// overflowing the stack: work that lies too deep waits until the stack has
// unwound. The encoder and the decoder postpone at the same places, so they
// agree on the order of the bytes.
type backlog struct {
	depth   int
	waiting []func()
}

const (
	maxInlineDepth = 500
	// Values nested directly in interfaces cannot be postponed, only limited.
	maxNesting = 200_000
)

func (b *backlog) tooDeep() bool { return b.depth >= maxInlineDepth }

func (b *backlog) postpone(work func()) { b.waiting = append(b.waiting, work) }

func (b *backlog) drain() {
	for len(b.waiting) > 0 {
		work := b.waiting[len(b.waiting)-1]
		b.waiting = b.waiting[:len(b.waiting)-1]
		work()
	}
}
