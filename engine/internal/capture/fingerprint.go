package capture

import (
	"hash/maphash"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Fingerprint holds a digest for each named part, such as "variable step" or
// "function weight". It means nothing outside the process that made it.
type Fingerprint map[string]uint64

// Fingerprint digests the code, and the captured values as they are now.
func (b *Bundle) Fingerprint() Fingerprint {
	f := Fingerprint{}
	if b.graph == nil {
		return f
	}
	// Parts of one name are added up, since their order may be a map's.
	for _, r := range b.roots {
		if r.behaviour != nil {
			for _, declaration := range r.behaviour.Declarations {
				f[declaration.Name] += maphash.String(seed, declaration.Text)
			}
		}
	}
	all := b.reach(everyRoot)
	digests := map[*variable]uint64{}
	for _, v := range all.variables {
		digests[v] = b.graph.digest(v.Address)
		if v.global {
			f["variable "+v.Name] += digests[v]
		}
	}
	for _, c := range all.closures {
		for _, v := range c.captured {
			f["variable "+v.Name] += mix(digests[v], uint64(uintptr(identity(c.fn))))
		}
	}
	return f
}

// Changed lists, in order, the parts that differ from an earlier fingerprint.
// Parts that came or went are listed only if no other change explains them.
func (f Fingerprint) Changed(earlier Fingerprint) []string {
	var changed, unmatched []string
	for name, digest := range f {
		if before, ok := earlier[name]; !ok {
			unmatched = append(unmatched, name)
		} else if before != digest {
			changed = append(changed, name)
		}
	}
	for name := range earlier {
		if _, ok := f[name]; !ok {
			unmatched = append(unmatched, name)
		}
	}
	if len(changed) == 0 {
		changed = unmatched
	}
	slices.Sort(changed)
	return changed
}

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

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
		sum += mix(uint64(p.Pointer()), d.value(p.Elem()))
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
		sum := uint64(0)
		for i := range v.NumField() {
			sum = mix(sum, d.value(v.Field(i)))
		}
		return sum
	case reflect.Interface:
		if v.IsNil() {
			return 0
		}
		return mix(maphash.Comparable(seed, v.Elem().Type()), d.value(addressable(v.Elem()).Elem()))
	case reflect.Func:
		if c := d.closures[identity(v)]; c != nil {
			return mix(uint64(uintptr(identity(v))), maphash.String(seed, c.Text))
		}
	case reflect.Pointer:
		if _, isState := d.stateOf(v); isState {
			return 1
		}
		if key := (variableKey{v.UnsafePointer(), t}); !v.IsNil() && !d.seen[key] && !isLive(t.Elem()) {
			d.seen[key] = true
			d.pending = append(d.pending, reflect.NewAt(t.Elem(), key.address))
		}
	}
	return bytesAt(address, t.Size())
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

// isLive reports whether a library may change a value of type t behind its
// user's back. Only its address is of interest then.
func isLive(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.PkgPath() == "sync/atomic" || t.PkgPath() == "net/url" || t.String() == "time.Time" {
		return false
	}
	switch top, _, _ := strings.Cut(t.PkgPath(), "/"); top {
	case "os", "net", "io", "sync", "time", "context", "regexp", "log", "database", "reflect", "runtime", "internal", "text", "html":
		return true
	}
	return belongsToEngine(t)
}
