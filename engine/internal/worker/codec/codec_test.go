package codec

import (
	"bytes"
	"container/list"
	"database/sql"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"
	"unsafe"
)

type (
	padded struct {
		a byte
		B int64
		_ int32
		C bool
	}
	tree struct {
		Name     string
		children []*tree
		Tags     map[string][]int
	}
	stamped struct {
		time.Time // its marshaller must not stand for the whole struct
		Note      string
	}
	celsius  float64
	shape    interface{ area() float64 }
	square   struct{ Side float64 }
	ownTime  time.Time
	link     struct{ Next *link }
	onlyRefs struct{ P *int }
)

func (s square) area() float64 { return s.Side * s.Side }

func encode[T any](values []T, types Types) ([]byte, error) {
	return TypeOf(reflect.TypeFor[T]()).Append(nil, unsafe.Pointer(unsafe.SliceData(values)), len(values), types)
}

func decode[T any](data []byte, types Types) (values []T, err error) {
	rest, err := TypeOf(reflect.TypeFor[T]()).Decode(data, types, func(n int) unsafe.Pointer {
		values = make([]T, n)
		return unsafe.Pointer(unsafe.SliceData(values))
	})
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d bytes left over", len(rest))
	}
	return values, err
}

func travel[T any](t *testing.T, v T) T {
	t.Helper()
	data, err := encode([]T{v, v}, Local)
	if err != nil {
		t.Fatalf("encoding %T: %v", v, err)
	}
	got, err := decode[T](data, Local)
	if err != nil {
		t.Fatalf("decoding %T: %v", v, err)
	}
	return got[1]
}

func deepCopy[T any](v T) T {
	TypeOf(reflect.TypeFor[T]()).Detach(unsafe.Pointer(&v), 1)
	return v
}

// bothWays checks a value after travelling and after being copied.
func bothWays[T any](t *testing.T, v T, check func(t *testing.T, got T)) {
	t.Helper()
	t.Run("encoded", func(t *testing.T) { check(t, travel(t, v)) })
	t.Run("copied", func(t *testing.T) { check(t, deepCopy(v)) })
}

func arrivesEqual[T any](t *testing.T, v T) {
	t.Helper()
	for _, got := range []T{travel(t, v), deepCopy(v), travel[any](t, v).(T)} {
		if !reflect.DeepEqual(got, v) {
			t.Errorf("got %#v, want %#v", got, v)
		}
	}
}

func TestValuesArriveWhole(t *testing.T) {
	day := time.Date(2024, 3, 1, 10, 30, 0, 5, time.UTC)
	arrivesEqual(t, -7)
	arrivesEqual(t, "héllo\xff")
	arrivesEqual(t, complex(1, math.Inf(-1)))
	arrivesEqual(t, struct{}{})
	arrivesEqual(t, [2]padded{{a: 1, B: 2, C: true}})
	arrivesEqual(t, [][]int{nil, {}, {1}})
	arrivesEqual(t, []map[string]int{nil, {}, {"a": 1}})
	arrivesEqual(t, make([]struct{}, 3))
	arrivesEqual(t, onlyRefs{new(3)})
	arrivesEqual(t, [1]*string{new("x")})
	arrivesEqual(t, &tree{"a", []*tree{{Name: "b"}, nil}, map[string][]int{"k": {1}}})
	arrivesEqual(t, stamped{day, "kept"})
	arrivesEqual(t, []time.Time{{}, day, day.Local()})
	arrivesEqual(t, ownTime(day))
	arrivesEqual(t,
		[]any{nil, 1, int8(1), celsius(2), []any{"x"}, map[any]any{1: &square{2}}, [2]bool{}, struct{ a int }{1}})
	arrivesEqual(t, []shape{square{2}, &square{3}, nil})
	arrivesEqual(t, image.Pt(1, 2))
	arrivesEqual(t, sql.NullTime{Time: day, Valid: true})
	arrivesEqual(t, net.IP{10, 0, 0, 1})
	arrivesEqual(t, []netip.Addr{{}, netip.MustParseAddr("fe80::1%eth0")})
	arrivesEqual(t, &url.URL{Scheme: "x", User: url.UserPassword("a", "b"), Path: "no slash"})
	arrivesEqual(t, new(big.Float).SetPrec(200).SetMode(big.ToZero).SetInt64(3))
	arrivesEqual(t, big.NewRat(-2, 3))
	arrivesEqual(t, rand.NewPCG(1, 2))
}

func TestCopiesShareNothing(t *testing.T) {
	original := tree{children: []*tree{{Name: "b"}}, Tags: map[string][]int{"k": {1}}}
	bothWays[any](t, original, func(t *testing.T, got any) {
		got.(tree).children[0].Name = "changed"
		got.(tree).Tags["k"][0] = 2
		if original.children[0].Name != "b" || original.Tags["k"][0] != 1 {
			t.Errorf("the original changed: %+v", original)
		}
	})
	for typ, want := range map[reflect.Type]bool{
		reflect.TypeFor[stamped](): false, reflect.TypeFor[[3]string](): false,
		reflect.TypeFor[tree](): true, reflect.TypeFor[any](): true, reflect.TypeFor[big.Int](): true,
	} {
		if NeedsCopy(typ) != want {
			t.Errorf("NeedsCopy(%v) = %v", typ, !want)
		}
	}
}

func TestSharingIsKept(t *testing.T) {
	type graph struct {
		Best        *square
		Side        *float64
		Nodes       []square
		Left, Right []int
		Pair        *[2]int
		A, B        map[string]any
		Ring        *link
	}
	numbers := []int{0, 1, 2, 3, 4}
	g := graph{
		Nodes: []square{{1}, {2}, {3}},
		Left:  numbers[:3],
		Right: numbers[2:],
		Pair:  (*[2]int)(numbers[1:]),
		A:     map[string]any{},
		Ring:  &link{&link{}},
	}
	g.Best, g.Side, g.B, g.A["self"], g.Ring.Next.Next = &g.Nodes[1], &g.Nodes[0].Side, g.A, g.A, g.Ring
	bothWays(t, g, func(t *testing.T, got graph) {
		got.A["new"] = 1
		for what, ok := range map[string]bool{
			"pointer to an element": got.Best == &got.Nodes[1] && got.Best != g.Best && got.Best.Side == 2,
			"pointer to a field":    got.Side == &got.Nodes[0].Side,
			"overlapping slices":    &got.Left[2] == &got.Right[0] && got.Right[2] == 4 && &got.Left[0] != &numbers[0],
			"array in a slice":      &got.Pair[0] == &got.Left[1],
			"shared map": got.B["new"] == 1 &&
				got.A["self"].(map[string]any)["new"] == 1 && g.A["new"] == nil,
			"cycle": got.Ring.Next.Next == got.Ring && got.Ring.Next != got.Ring && got.Ring != g.Ring,
		} {
			if !ok {
				t.Errorf("%s was not kept", what)
			}
		}
	})
	loop := make([]any, 1)
	loop[0] = loop
	bothWays(t, loop, func(t *testing.T, got []any) {
		if inner := got[0].([]any); &inner[0] != &got[0] || &got[0] == &loop[0] {
			t.Error("a slice that holds itself was not kept")
		}
	})
}

func TestElementsOfABatchShareNothing(t *testing.T) {
	p := new(1)
	data, _ := encode([]*int{p, p}, nil)
	if got, err := decode[*int](data, nil); err != nil || got[0] == got[1] {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNeighboursInAnArenaStayApartAndAligned(t *testing.T) {
	type mixed struct {
		Text    string
		Bytes   []byte
		Numbers []int64
	}
	var values []mixed
	for n := range 700 {
		values = append(values, mixed{
			string(bytes.Repeat([]byte{'a'}, n)),
			bytes.Repeat([]byte{1}, n%5+1),
			slices.Repeat([]int64{int64(n)}, n%70+1),
		})
	}
	data, _ := encode(values, nil)
	got, err := decode[mixed](data, nil)
	for _, v := range got {
		_, _ = append(v.Bytes, 9), append(v.Numbers, 9)
		if uintptr(unsafe.Pointer(&v.Numbers[0]))%8 != 0 {
			t.Fatal("a slice is not aligned")
		}
	}
	if err != nil || !reflect.DeepEqual(got, values) {
		t.Errorf("the values have changed, or %v", err)
	}
}

func TestLongChain(t *testing.T) {
	const length = 50_000
	var head *link
	for range length {
		head = &link{head}
	}
	bothWays(t, head, func(t *testing.T, got *link) {
		n := 0
		for old := head; got != nil && got != old; got, old = got.Next, old.Next {
			n++
		}
		if n != length {
			t.Errorf("%d fresh links, want %d", n, length)
		}
	})
}

func TestTimesKeepTheirLocation(t *testing.T) {
	for _, name := range []string{
		"Europe/Rome", "America/Sao_Paulo", "Asia/Kolkata", "Etc/GMT+3", "Australia/Lord_Howe",
	} {
		loc, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		if at := time.Date(2024, 1, 1, 0, 0, 0, 0, loc); travel(t, at) != at {
			t.Errorf("%v is not == after its journey", at)
		}
		elsewhere := locationFrom([]byte(rulesOf(loc)))
		for at := time.Date(1850, 1, 1, 0, 0, 0, 0, loc); at.Year() < 2100; at = at.Add(2000 * time.Hour) {
			got := at.In(elsewhere)
			if got.String() != at.String() || got.IsDST() != at.IsDST() || elsewhere.String() != name {
				t.Fatalf("another process would see %v as %v", at, got)
			}
		}
	}
	fixed := time.Date(2024, 1, 1, 0, 0, 0, 0, time.FixedZone("X", -19800))
	if got := fixed.In(locationFrom([]byte(rulesOf(fixed.Location())))); got.String() != fixed.String() {
		t.Errorf("got %v, want %v", got, fixed)
	}
	if now := time.Now(); now.In(locationFrom(LocalZone())).String() != now.Round(0).String() {
		t.Error("the local zone does not travel")
	}
}

func TestRegexpsKeepTheirMode(t *testing.T) {
	longest := regexp.MustCompile(`a|ab`)
	longest.Longest()
	for _, re := range []*regexp.Regexp{
		regexp.MustCompile(`a|ab`), longest, regexp.MustCompilePOSIX(`^a[^x]*`), regexp.MustCompile(`^(?P<n>\pL+)\n`),
	} {
		bothWays(t, re, func(t *testing.T, got *regexp.Regexp) {
			const text = "ab\nab"
			a, b := got.FindAllStringSubmatch(text, -1), re.FindAllStringSubmatch(text, -1)
			if !reflect.DeepEqual(a, b) || got.String() != re.String() {
				t.Errorf("%v finds %q, want %q", re, a, b)
			}
		})
	}
}

func TestReplacersTravel(t *testing.T) {
	for _, pairs := range [][]string{{"a", "b"}, {"a", "bb"}, {"aa", "b"}, {"aa", "b", "ac", "d", "c", ""}} {
		replacer := strings.NewReplacer(pairs...)
		for range 2 { // before and after its first use
			data, err := encode([]*strings.Replacer{replacer}, nil)
			got, decodeErr := decode[*strings.Replacer](data, nil)
			if err != nil || decodeErr != nil || got[0].Replace("aaacc") != replacer.Replace("aaacc") {
				t.Fatalf("%q: %v, %v", pairs, err, decodeErr)
			}
		}
	}
}

func TestErrorsKeepTheirIdentity(t *testing.T) {
	mine, twin := errors.New("bad"), errors.New("bad")
	_, parsing := strconv.Atoi("x")
	wrapped := fmt.Errorf("row 3: %w", errors.Join(mine, io.EOF))
	bothWays(t, []error{mine, twin, io.EOF, parsing, wrapped, nil}, func(t *testing.T, got []error) {
		if !reflect.DeepEqual(got, []error{mine, twin, io.EOF, parsing, wrapped, nil}) {
			t.Errorf("got %v", got)
		}
		if !errors.Is(got[0], mine) || errors.Is(got[1], mine) || !errors.Is(got[2], io.EOF) ||
			!errors.Is(got[3], strconv.ErrSyntax) || !errors.Is(got[4], wrapped) {
			t.Errorf("an error lost its identity: %v", got)
		}
	})

	// Renaming stands in for an error that was made in another process.
	data, _ := encode([]error{wrapped}, nil)
	name := errorNames().nameOf(nil, reflect.ValueOf(wrapped).UnsafePointer())
	data = bytes.Replace(data, []byte(name), bytes.Repeat([]byte("#"), len(name)), 1)
	first, _ := decode[error](data, nil)
	second, _ := decode[error](data, nil)
	if errors.Is(first[0], wrapped) || !errors.Is(first[0], second[0]) || !errors.Is(first[0], mine) ||
		first[0].Error() != wrapped.Error() {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestEqualValuesGiveEqualBytes(t *testing.T) {
	clean, dirty := padded{a: 1}, padded{a: 1}
	(*[8]byte)(unsafe.Pointer(&dirty))[3] = 9
	a, _ := encode([]padded{clean, clean}, nil)
	b, _ := encode([]padded{dirty, dirty}, nil)
	if !bytes.Equal(a, b) {
		t.Errorf("padding shows: %v and %v", a, b)
	}
}

func TestRefusals(t *testing.T) {
	type job struct{ Inner struct{ done chan int } }
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[job]():                    "its field Inner.done holds a channel",
		reflect.TypeFor[func()]():                 "it is a function",
		reflect.TypeFor[[]*os.File]():             "it holds a file",
		reflect.TypeFor[struct{ sync.Mutex }]():   "a mutex",
		reflect.TypeFor[map[string]*rand.Rand]():  "a *rand.Rand",
		reflect.TypeFor[struct{ L *list.List }](): "a list.List",
		reflect.TypeFor[struct{ B *io.Reader }](): "",
		reflect.TypeFor[tree]():                   "",
		reflect.TypeFor[map[time.Time]*big.Int](): "",
	} {
		checkMessage(t, CheckElement(typ), want)
	}
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[struct{ P *[]int }](): "its field P holds a slice",
		reflect.TypeFor[*int]():               "",
		reflect.TypeFor[[]int]():              "it is a slice",
		reflect.TypeFor[stamped]():            "",
		reflect.TypeFor[netip.Addr]():         "",
	} {
		checkMessage(t, CheckKey(typ), want)
	}
	for want, v := range map[string]any{
		"a channel": make(chan int), "a function": func() {}, "a file": os.Stdin,
		"celsius inside an interface": celsius(1),
	} {
		types := Local
		if want == "celsius inside an interface" {
			types = nil
		}
		_, err := encode([]any{v}, types)
		checkMessage(t, err, want)
	}
}

func checkMessage(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

type fuzzed struct {
	Flat  []padded
	Tree  *tree
	Again *tree
	When  time.Time
	Any   any
	Shape shape
	Err   error
	Addr  netip.Addr
	Set   map[any]struct{}
}

func FuzzDecode(f *testing.F) {
	types := new(Table)
	types.Add("square", reflect.TypeFor[square]())
	rome, _ := time.LoadLocation("Europe/Rome")
	shared := &tree{Name: "a", Tags: map[string][]int{"k": {1, 2}}}
	shared.children = []*tree{shared}
	for _, seed := range []fuzzed{
		{},
		{
			Flat:  make([]padded, 2),
			Tree:  shared,
			Again: shared,
			Any:   &shared.Name,
			Shape: square{1},
			Err:   fmt.Errorf("a: %w", io.EOF),
		},
		{
			When: time.Unix(1, 2).In(rome),
			Any:  []any{[2]int{}, struct{ A string }{"x"}, shared.Tags, shared.Tags},
			Set:  map[any]struct{}{1: {}},
			Addr: netip.IPv6Loopback(),
		},
	} {
		data, err := encode([]fuzzed{seed}, types)
		if err != nil {
			f.Fatal(err)
		}
		for end := range data {
			if _, err := decode[fuzzed](data[:end], types); err == nil {
				f.Fatalf("%d of %d bytes decoded", end, len(data))
			}
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values, err := decode[fuzzed](data, types)
		if err != nil {
			return
		}
		again, err := encode(deepCopy(values), Local)
		if err != nil {
			t.Skip() // such as a nil channel in an interface
		}
		if _, err := decode[fuzzed](again, Local); err != nil {
			t.Fatalf("what was decoded cannot travel on: %v", err)
		}
	})
}
