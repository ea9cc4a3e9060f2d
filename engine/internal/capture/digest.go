package capture

import (
	"hash/maphash"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// A digester hashes a value, also one that the codec refuses, such as a
// *rand.Rand or a struct with a mutex. A pointer counts as its address, and its
// target is hashed once, by itself: so cycles end, and the order of a map's
// entries does not matter.
type digester struct {
	*graph
	seen    map[variableKey]bool
	pending []reflect.Value // pointers
	open    []variableKey   // the slices and maps being hashed
}

func (g *graph) digest(variable reflect.Value) uint64 {
	d := digester{graph: g, seen: map[variableKey]bool{}}
	sum := d.value(variable.Elem())
	for len(d.pending) > 0 {
		last := len(d.pending) - 1
		p := d.pending[last]
		d.pending = d.pending[:last]
		sum += mix(uint64(p.Pointer()), d.target(p.Elem()))
	}
	return sum
}

// value takes an addressable value.
func (d *digester) value(v reflect.Value) uint64 {
	t, address := v.Type(), v.Addr().UnsafePointer()
	v = reflect.NewAt(t, address).Elem() // lower-case fields too
	switch v.Kind() {
	case reflect.String:
		return maphash.String(seed, v.String())
	case reflect.Array:
		return d.elements(v, address)
	case reflect.Slice, reflect.Map:
		return d.collection(v)
	case reflect.Struct:
		return d.fields(v, false)
	case reflect.Interface:
		if v.IsNil() {
			return 0
		}
		return mix(maphash.Comparable(seed, v.Elem().Type()), d.value(reflection.Copy(v.Elem())))
	case reflect.Func:
		if c := d.closures[identity(v)]; c != nil {
			return mix(uint64(uintptr(identity(v))), maphash.String(seed, c.Text))
		}
	case reflect.Pointer:
		if _, isState := d.stateOf(v); isState {
			return 1
		}
		if key := (variableKey{v.UnsafePointer(), t}); !v.IsNil() && !d.seen[key] && !belongsToEngine(t.Elem()) {
			d.seen[key] = true
			d.pending = append(d.pending, reflect.NewAt(t.Elem(), key.address))
		}
	}
	return bytesAt(address, t.Size())
}

// target hashes what a pointer leads to.
func (d *digester) target(v reflect.Value) uint64 {
	if isLive(v.Type()) {
		return d.fields(v, true)
	}
	return d.value(v)
}

// fields hashes no more of a live struct than what its user has put into it.
func (d *digester) fields(v reflect.Value, live bool) (sum uint64) {
	t, pointer := v.Type(), v.Addr()
	switch {
	case t == reflect.TypeFor[sync.Map]():
		for key, value := range pointer.Interface().(*sync.Map).Range {
			sum += d.value(reflect.ValueOf(&[2]any{key, value}).Elem())
		}
		return sum
	case t.PkgPath() == "sync/atomic" && strings.HasPrefix(t.Name(), "Pointer["):
		load, _ := pointer.Type().MethodByName("Load") // only for its type: calling it would run interpreted code
		loaded := atomic.LoadPointer((*unsafe.Pointer)(v.FieldByName("v").Addr().UnsafePointer()))
		return d.value(reflect.NewAt(load.Type.Out(0), unsafe.Pointer(&loaded)).Elem())
	case strings.HasSuffix(t.PkgPath(), "/template") && t.Name() == "Template" && isLive(t):
		for _, template := range pointer.MethodByName("Templates").Call(nil)[0].Seq2() {
			sum += d.value(template.Elem().FieldByName("Tree"))
		}
		return sum
	}
	for i := range v.NumField() {
		if !live || t.Field(i).IsExported() {
			sum = mix(sum, d.value(v.Field(i)))
		}
	}
	return sum
}

func bytesAt(address unsafe.Pointer, size uintptr) uint64 {
	return maphash.Bytes(seed, unsafe.Slice((*byte)(address), size))
}

func (d *digester) collection(v reflect.Value) (sum uint64) {
	key := variableKey{v.UnsafePointer(), v.Type()}
	if v.IsNil() || slices.Contains(d.open, key) {
		return 0
	}
	d.open = append(d.open, key)
	if v.Kind() == reflect.Slice {
		sum = d.elements(v, key.address)
	} else {
		k, e := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for entries := v.MapRange(); entries.Next(); {
			k.SetIterKey(entries)
			e.SetIterValue(entries)
			sum += mix(d.value(k), d.value(e))
		}
	}
	d.open = d.open[:len(d.open)-1]
	return mix(sum, uint64(v.Len()))
}

func (d *digester) elements(v reflect.Value, first unsafe.Pointer) (sum uint64) {
	if element := v.Type().Elem(); codec.Flat(element) {
		return bytesAt(first, uintptr(v.Len())*element.Size())
	}
	for i := range v.Len() {
		sum = mix(sum, d.value(v.Index(i)))
	}
	return sum
}

// isLive reports whether a library may change the private fields of a struct behind its user's back.
func isLive(t reflect.Type) bool {
	plain := []string{"sync/atomic", "net/url", "net/netip"}
	if t.Kind() != reflect.Struct || slices.Contains(plain, t.PkgPath()) || t.String() == "time.Time" {
		return false
	}
	switch top, _, _ := strings.Cut(t.PkgPath(), "/"); top {
	case "os", "net", "io", "sync", "time", "context", "regexp", "log", "database",
		"reflect", "runtime", "internal", "text", "html":
		return true
	}
	return false
}
