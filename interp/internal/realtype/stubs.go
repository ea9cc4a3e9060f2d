package realtype

import (
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A method table holds bare code addresses, but an interpreted function is a closure. So each method
// is given a stub: a few instructions that load stubClosures[i] and jump to its code.
const stubCount = 1 << 14

var stubClosures [stubCount]unsafe.Pointer

// stubRange returns the addresses of the first two stubs.
func stubRange() (first, second unsafe.Pointer)

// A slot is a method's place in a type. It keeps its stub when the method is declared again,
// since the runtime has copied the stub's address to where it cannot be changed.
type slot struct {
	receiver  *header
	name      string
	pkgPath   string
	signature reflect.Type
	// ofValue is set for a method with a value receiver. Interfaces that hold a value may call its stub,
	// so a method with a pointer receiver, which could write to that value, must get another.
	ofValue bool
}

var stubs struct {
	sync.Mutex
	funcs [stubCount]atomic.Pointer[reflect.Value]
	index map[slot]int
}

var errOutOfStubs = errors.New("this session has declared more methods than it can hold: start a new one")

// stubFor returns code that calls fn from now on. The caller holds the lock of stubs.
func stubFor(s slot, fn reflect.Value) (offset, error) {
	i, known := stubs.index[s]
	if !known {
		i = len(stubs.index)
		if i == stubCount {
			return 0, errOutOfStubs
		}
		if stubs.index == nil {
			stubs.index = map[slot]int{}
		}
		stubs.index[s] = i
	}
	stubs.funcs[i].Store(&fn)
	atomic.StorePointer(&stubClosures[i], FuncIdentity(fn))
	first, second := stubRange()
	return register(unsafe.Add(first, uintptr(i)*(uintptr(second)-uintptr(first)))), nil
}

// funcBehind returns what the stub at code calls, if it is a stub.
func funcBehind(code uintptr) (reflect.Value, bool) {
	first, second := stubRange()
	if i := (code - uintptr(first)) / (uintptr(second) - uintptr(first)); i < stubCount {
		return *stubs.funcs[i].Load(), true
	}
	return reflect.Value{}, false
}

// FuncsOf returns, by name, the funcs that SetMethods has last given to t. It has none for a compiled type.
func FuncsOf(t reflect.Type) map[string]reflect.Value {
	stubs.Lock()
	defer stubs.Unlock()
	has := func(t reflect.Type, s slot) bool {
		return slices.ContainsFunc(MethodsOf(t), func(m Method) bool {
			return m.Name == s.name && m.Type == s.signature
		})
	}
	funcs := map[string]reflect.Value{}
	for s, i := range stubs.index { // which also holds the methods that have since been replaced
		if s.receiver != headerOf(t) || !has(t, s) {
			continue
		}
		isOfValue := t.Kind() != reflect.Pointer || has(t.Elem(), s)
		if s.ofValue == isOfValue {
			funcs[s.name] = *stubs.funcs[i].Load()
		}
	}
	return funcs
}
