package realtype

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

// Named types of each kind: the runtime finds their package path just behind the part that abi.go mirrors.
type (
	sampleBasic     int
	samplePointer   *int
	sampleArray     [1]int
	sampleChan      chan int
	sampleFunc      func()
	sampleMap       map[int]int
	sampleStruct    struct{ _ int }
	sampleInterface interface{ sample() }
)

// Verify reports an error if the Go runtime of this build lays its types out otherwise than this package assumes.
var Verify = sync.OnceValue(func() error {
	if !layoutsAgree() {
		return fmt.Errorf("the interpreter does not work when built with %s: build it with Go 1.26 or 1.27",
			runtime.Version())
	}
	return nil
})

func layoutsAgree() bool {
	reference := headerOf(reflect.TypeFor[sampleBasic]()).uncommon()
	for _, t := range []reflect.Type{
		reflect.TypeFor[samplePointer](), reflect.TypeFor[sampleArray](),
		reflect.TypeFor[sampleChan](), reflect.TypeFor[sampleFunc](),
		reflect.TypeFor[sampleMap](), reflect.TypeFor[sampleStruct](), reflect.TypeFor[sampleInterface](),
	} {
		h := headerOf(t)
		direct := t.Size() == unsafe.Sizeof(uintptr(0)) && h.ptrBytes != 0
		if reflect.Kind(h.kind) != t.Kind() || h.uncommon() == nil || h.uncommon().pkgPath != reference.pkgPath ||
			(h.flags&flagDirectIface != 0) != direct {
			return false
		}
	}
	made := reflect.MakeFunc(reflect.TypeFor[func(int)](), nil)
	return (*madeFunc)(Word(made)).typ == headerOf(made.Type()) &&
		unsafe.Sizeof(assertionError{}) == unsafe.Sizeof(runtime.TypeAssertionError{})
}
