package codec

import (
	"math"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func columnHash[K any](key K) uint64 {
	var hash [1]uint64
	TypeOf(reflect.TypeFor[K]()).Hash(unsafe.Pointer(&key), hash[:])
	return hash[0]
}

func hashesAlike[K comparable](t *testing.T, a, b K) {
	t.Helper()
	if a != b {
		t.Fatalf("%v != %v", a, b)
	}
	if columnHash(a) != columnHash(b) || columnHash(a) != Hash(b) || Hash(a) != columnHash[any](b) {
		t.Errorf("equal keys %#v have different hashes", a)
	}
}

func TestEqualKeysHashAlike(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	dirty := padded{a: 1}
	(*[8]byte)(unsafe.Pointer(&dirty))[3] = 9
	hashesAlike(t, 7, 7)
	hashesAlike(t, "abc", strings.ToLower("ABC"))
	hashesAlike(t, 0, minusZero)
	hashesAlike(t, [2]complex64{}, [2]complex64{complex(0, float32(minusZero))})
	hashesAlike(t, padded{a: 1}, dirty)
	hashesAlike(t, struct{ V any }{0.0}, struct{ V any }{minusZero})
	hashesAlike(t, netip.MustParseAddr("::1"), netip.IPv6Loopback())
	hashesAlike(t, stamped{time.Unix(5, 0), "a"}, travel(t, stamped{time.Unix(5, 0), "a"}))
}

// Hosts that disagree on a hash would split a key's elements between replicas.
func TestHashesAreFixed(t *testing.T) {
	got := [...]uint64{Hash(42), Hash("renoir"), Hash(stamped{time.Unix(1, 2), "a long enough string to loop"})}
	if want := [...]uint64{0x20a0d93f1fe1d212, 0x5ef7b0d463e24716, 0x9faa3c2a4dbb0664}; got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func TestHashesSpread(t *testing.T) {
	const keys, buckets = 1 << 14, 16
	for name, key := range map[string]func(int) any{
		"consecutive": func(i int) any { return i },
		"strided":     func(i int) any { return i << 32 },
		"floats":      func(i int) any { return float64(i) },
		"short words": func(i int) any { return strconv.FormatInt(int64(i), 36) },
		"long words":  func(i int) any { return strconv.Itoa(i) + strings.Repeat("x", 40) },
		"pairs":       func(i int) any { return [2]int16{int16(i / 128), int16(i % 128)} },
	} {
		var low, high [buckets]int
		distinct := map[uint64]bool{}
		for i := range keys {
			h := Hash(key(i))
			low[h%buckets]++
			high[h>>60]++
			distinct[h] = true
		}
		for _, n := range append(low[:], high[:]...) {
			if math.Abs(float64(n)*buckets/keys-1) > 0.15 || len(distinct) != keys {
				t.Fatalf("%s: %d distinct; low bits %v, high bits %v", name, len(distinct), low, high)
			}
		}
	}
}

func TestNormalizedTimesCompareAsAfterAJourney(t *testing.T) {
	now := time.Now()
	keys := []any{now, now.In(time.FixedZone("", 19800)), stamped{Time: now.In(time.FixedZone("", 19800))}}
	arrived := travel(t, keys)
	TypeOf(reflect.TypeFor[any]()).NormalizeKeys(unsafe.Pointer(&keys[0]), len(keys))
	for i := range keys {
		if keys[i] != arrived[i] {
			t.Errorf("%v != %v", keys[i], arrived[i])
		}
	}
}

func TestIllegalKeyInAnInterface(t *testing.T) {
	defer func() {
		err, _ := recover().(error)
		checkMessage(t, err, "[]int cannot be a key")
	}()
	Hash([]int{1})
}

func contentHash[T any](value T) uint64 {
	return TypeOf(reflect.TypeFor[T]()).HashContent(unsafe.Pointer(&value))
}

func TestContentHashesGoByAllThatAnElementHolds(t *testing.T) {
	type row struct {
		tags map[int][]string
		sum  float64
		more any
	}
	fresh := func() row {
		return row{map[int][]string{1: {"a", "b"}, 2: nil, 3: {"c"}}, 0.3, new([]int{1})}
	}
	tenth, rounded := 0.1, fresh()
	rounded.sum = tenth + tenth + tenth
	if contentHash(fresh()) != contentHash(rounded) {
		t.Error("rounding changes the hash")
	}
	for i, change := range []func(*row){
		func(r *row) { r.tags[1][1] = "x" },
		func(r *row) { r.tags[2], r.tags[3] = r.tags[3], nil },
		func(r *row) { r.sum += 1e-8 },
		func(r *row) { r.more = new([]int{1, 0}) },
		func(r *row) { r.more = r },
	} {
		changed := fresh()
		change(&changed)
		if contentHash(changed) == contentHash(fresh()) {
			t.Errorf("change %d leaves the hash as it was", i)
		}
	}
}
