package codec

import "unsafe"

// An arena hands out zeroed memory without pointers, for decoded strings and slices. Neighbours
// share an allocation, so they lie in order; it is small, since one that is kept holds on to all of it.
type arena struct{ free []byte }

const chunkSize, largestInChunk = 4 << 10, 512

// take returns size bytes, where 0 < size <= largestInChunk. A new chunk need not hold more than most.
func (a *arena) take(size, align, most int) unsafe.Pointer {
	padding := int(-uintptr(unsafe.Pointer(unsafe.SliceData(a.free)))) & (align - 1)
	if padding+size > len(a.free) {
		words := make([]uint64, (min(max(size, most), chunkSize)+7)/8)
		a.free, padding = bytesAt(unsafe.Pointer(&words[0]), uintptr(8*len(words))), 0
	}
	start := unsafe.Pointer(&a.free[padding])
	a.free = a.free[padding+size:]
	return start
}
