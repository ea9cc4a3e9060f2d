package realtype

import "unsafe"

// StackUsed returns how many bytes of its stack the calling goroutine is using.
func StackUsed() uintptr

// A Label is a value that a goroutine carries and passes on to the goroutines that it starts.
// It sits where the profiler keeps its labels, and to the profiler it looks like an empty list of them.
type Label[T any] struct {
	_     [][2]string
	Value T
}

//go:linkname setLabel runtime/pprof.runtime_setProfLabel
func setLabel(unsafe.Pointer)

//go:linkname getLabel runtime/pprof.runtime_getProfLabel
func getLabel() unsafe.Pointer

// Wear makes l the calling goroutine's label. A program may use labels of one type only.
func (l *Label[T]) Wear() { setLabel(unsafe.Pointer(l)) }

// CurrentLabel returns the calling goroutine's label, or nil.
func CurrentLabel[T any]() *Label[T] {
	label := getLabel()
	if label == nil || len(*(*[][2]string)(label)) > 0 { // the profiler's own
		return nil
	}
	return (*Label[T])(label)
}
