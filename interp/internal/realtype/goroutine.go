package realtype

import "unsafe"

// StackUsed returns how many bytes of its stack the calling goroutine is using.
func StackUsed() uintptr

// Goroutine tells the calling goroutine from all others that are alive.
func Goroutine() uintptr

// A Label is a value that a goroutine carries and passes on to the goroutines that it starts.
// It sits where the profiler keeps its labels, and to the runtime it looks like a slice of one of them.
type Label[Pair, T any] struct {
	// At must point to something that starts with two strings. A crash report shows them as they are then.
	At *Pair
	// The length exceeds the capacity, which tells a Label from the profiler's own.
	length, capacity int
	Value            T
}

// NewLabel returns a label that no goroutine has yet.
func NewLabel[Pair, T any](at *Pair, value T) Label[Pair, T] {
	return Label[Pair, T]{At: at, length: 1, capacity: 0, Value: value}
}

//go:linkname setLabel runtime/pprof.runtime_setProfLabel
func setLabel(unsafe.Pointer)

//go:linkname getLabel runtime/pprof.runtime_getProfLabel
func getLabel() unsafe.Pointer

// Attach makes l the calling goroutine's label. A program may use labels of one type only.
func (l *Label[Pair, T]) Attach() { setLabel(unsafe.Pointer(l)) }

// CurrentLabel returns the calling goroutine's label, or nil.
func CurrentLabel[Pair, T any]() *Label[Pair, T] {
	label := getLabel()
	if label == nil {
		return nil
	}
	if slice := (*[3]int)(label); slice[1] <= slice[2] {
		return nil
	}
	return (*Label[Pair, T])(label)
}
