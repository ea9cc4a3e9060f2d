// Package atomic holds the generic members of sync/atomic, for the interpreter.
package atomic

import (
	"sync/atomic"
	"unsafe"
)

type Pointer[T any] struct{ v unsafe.Pointer }

func (p *Pointer[T]) Load() *T { return (*T)(atomic.LoadPointer(&p.v)) }

func (p *Pointer[T]) Store(next *T) { p.Swap(next) }

func (p *Pointer[T]) Swap(next *T) *T { return (*T)(atomic.SwapPointer(&p.v, unsafe.Pointer(next))) }

func (p *Pointer[T]) CompareAndSwap(expected, next *T) bool {
	return atomic.CompareAndSwapPointer(&p.v, unsafe.Pointer(expected), unsafe.Pointer(next))
}
