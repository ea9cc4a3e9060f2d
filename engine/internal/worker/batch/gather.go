package batch

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

const wordSize = unsafe.Sizeof(uintptr(0))

// A gatherFunc overwrites the values of to with those of from that picks lists.
type gatherFunc func(to, from Column, picks []int32)

// gatherFor picks a way to copy values that the garbage collector can follow,
// without compiling one for each of the users' types.
func gatherFor(t reflect.Type, knownPointers bool) gatherFunc {
	gatherMemory := memoryGatherer(t)
	switch {
	case t.Kind() == reflect.String:
		return gatherAs[string]
	case codec.Flat(t):
		return gatherMemory
	case knownPointers:
		return func(to, from Column, picks []int32) {
			gatherPointers(to, from, picks)
			gatherMemory(to, from, picks)
		}
	}
	return gatherReflected
}

// byWords goes by a value's size. A loop without a call has the processor overlap more cache misses.
var byWords = [...]gatherFunc{
	1: gatherAs[uint64], 2: gatherAs[[2]uint64], 3: gatherAs[[3]uint64], 4: gatherAs[[4]uint64],
	5: gatherAs[[5]uint64], 6: gatherAs[[6]uint64], 7: gatherAs[[7]uint64], 8: gatherAs[[8]uint64],
}

// memoryGatherer copies values' bytes, unseen by the collector.
func memoryGatherer(t reflect.Type) gatherFunc {
	switch words := int(t.Size() / 8); {
	case t.Align() == 4 && t.Size() == 4:
		return gatherAs[uint32]
	case t.Align() == 8 && 0 < words && words < len(byWords):
		return byWords[words]
	}
	return gatherBytes
}

func gatherAs[T any](to, from Column, picks []int32) {
	dst, src := Underlying[T](&to), Underlying[T](&from)
	for i, pick := range picks {
		dst[i] = src[pick]
	}
}

func gatherBytes(to, from Column, picks []int32) {
	size := int(to.typ.size)
	dst, src := unsafe.Slice((*byte)(to.data), to.len*size), unsafe.Slice((*byte)(from.data), from.len*size)
	for i, pick := range picks {
		copy(dst[i*size:(i+1)*size], src[int(pick)*size:])
	}
}

// gatherPointers assigns the values' pointers, so that the collector learns of them.
// Copying bytes changes none after that.
func gatherPointers(to, from Column, picks []int32) {
	size := to.typ.size
	for _, target := range to.typ.targets {
		dst, src := unsafe.Add(to.data, target.offset), unsafe.Add(from.data, target.offset)
		for i, pick := range picks {
			pointer := *(*unsafe.Pointer)(unsafe.Add(src, uintptr(pick)*size))
			*(*unsafe.Pointer)(unsafe.Add(dst, uintptr(i)*size)) = pointer
		}
	}
}

func gatherReflected(to, from Column, picks []int32) {
	dst, src := to.Reflect(), from.Reflect()
	for i, pick := range picks {
		dst.Index(i).Set(src.Index(int(pick)))
	}
}
