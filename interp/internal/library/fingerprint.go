package library

import (
	"hash/maphash"
	"math"
	"reflect"
	"sync"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/required"
)

// fingerprint changes when anything does that a package's variable leads to. It leaves out
// the private fields of standard types, and the internal types of published modules, since caches are kept there.
func fingerprint(address reflect.Value) uint64 {
	f := &fingerprinting{seen: map[reference]bool{}}
	f.hash(address)
	return f.sum
}

// A fingerprinting adds up a hash for each piece of memory, so the order in which it meets them does not count.
type fingerprinting struct {
	sum  uint64
	seen map[reference]bool
}

type reference struct {
	target unsafe.Pointer
	typ    reflect.Type
	length int
}

var seed = maphash.MakeSeed()

func mix[T comparable](h uint64, more T) uint64 {
	return maphash.Comparable(seed, [2]uint64{h, maphash.Comparable(seed, more)})
}

// hash covers a value's own bytes. What it refers to goes into the sum.
func (f *fingerprinting) hash(v reflect.Value) uint64 {
	switch v.Kind() {
	case reflect.Invalid:
		return 0
	case reflect.Pointer, reflect.Map, reflect.Slice:
		return f.follow(v)
	case reflect.Interface:
		if v.IsNil() {
			return 0
		}
		return mix(f.hash(v.Elem()), v.Elem().Type())
	case reflect.Struct:
		return f.fields(v)
	case reflect.Array:
		return f.elements(v)
	case reflect.String:
		return maphash.String(seed, v.String())
	case reflect.Bool:
		return mix(0, v.Bool())
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return uint64(v.Pointer())
	}
	switch {
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return math.Float64bits(v.Float()) // a NaN must equal itself
	}
	return mix(math.Float64bits(real(v.Complex())), math.Float64bits(imag(v.Complex())))
}

func (f *fingerprinting) follow(v reflect.Value) uint64 {
	r := reference{target: v.UnsafePointer(), typ: v.Type()}
	if v.Kind() != reflect.Pointer {
		r.length = v.Len()
	}
	h := mix(0, r)
	if v.IsNil() || f.seen[r] {
		return h
	}
	f.seen[r] = true
	var contents uint64
	switch v.Kind() {
	case reflect.Pointer:
		contents = f.hash(v.Elem())
	case reflect.Slice:
		contents = f.elements(v)
	default:
		for key, value := range v.Seq2() {
			contents += mix(f.hash(key), f.hash(value))
		}
	}
	f.sum += mix(h, contents)
	return h
}

func (f *fingerprinting) elements(v reflect.Value) (h uint64) {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		return maphash.Bytes(seed, v.Bytes())
	}
	for i := range v.Len() {
		h = mix(h, f.hash(v.Index(i)))
	}
	return h
}

func (f *fingerprinting) fields(v reflect.Value) (h uint64) {
	if path := v.Type().PkgPath(); required.IsInternal(path) && !isInFolder(path) {
		return 0
	}
	if v.Type() == reflect.TypeFor[sync.Map]() && v.CanAddr() {
		return f.entries((*sync.Map)(v.Addr().UnsafePointer()))
	}
	lock := lockOf(v)
	if lock != nil { // a goroutine of the package may be writing to a map
		if !acquire(lock) {
			return 0
		}
		defer lock.Unlock()
	}
	for field, value := range v.Fields() {
		if field.IsExported() || required.Lookup(field.PkgPath) != nil || field.PkgPath == "sync/atomic" {
			h = mix(h, f.hash(value))
		}
	}
	return h
}

func (f *fingerprinting) entries(m *sync.Map) (h uint64) {
	for key, value := range m.Range {
		h += mix(f.hash(reflect.ValueOf(key)), f.hash(reflect.ValueOf(value)))
	}
	return h
}

func isInFolder(path string) bool {
	p := required.Lookup(path)
	return p != nil && p.InFolder
}

type mutex interface {
	TryLock() bool
	Unlock()
}

// lockOf returns the first mutex among a struct's fields, or nil.
func lockOf(v reflect.Value) mutex {
	for field, value := range v.Fields() {
		isMutex := field.Type == reflect.TypeFor[sync.Mutex]() || field.Type == reflect.TypeFor[sync.RWMutex]()
		if isMutex && value.CanAddr() {
			return reflect.NewAt(field.Type, value.Addr().UnsafePointer()).Interface().(mutex)
		}
	}
	return nil
}

// acquire gives up after a while, since a cell may hold the lock for good.
func acquire(lock mutex) bool {
	for range 20 {
		if lock.TryLock() {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}
