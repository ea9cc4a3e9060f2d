package vm

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"testing"
	"unsafe"
)

//go:noinline
func addressOfGarbage() uintptr {
	memory := reflect.MakeSlice(reflect.TypeFor[[]byte](), 8<<20, 8<<20)
	return memory.Index(4 << 20).UnsafeAddr()
}

// A register of type uintptr may still hold the address of what has been freed. If the store into it
// were one of a pointer, the collector would follow the old value, and end the process.
func TestStaleAddressIsHiddenFromTheCollector(t *testing.T) {
	stale := addressOfGarbage()
	debug.FreeOSMemory()
	collected := make(chan struct{})
	go func() {
		defer close(collected)
		for range 20 {
			runtime.GC()
		}
	}()

	var register uintptr
	source, target := reflect.ValueOf(unsafe.Pointer(t)), reflect.ValueOf(&register).Elem()
	convert := conversion(source.Type(), target.Type())
	for {
		register = stale
		convert(source, target)
		if register != uintptr(unsafe.Pointer(t)) {
			t.Fatalf("%p became %#x", t, register)
		}
		select {
		case <-collected:
			return
		default:
			runtime.Gosched()
		}
	}
}
