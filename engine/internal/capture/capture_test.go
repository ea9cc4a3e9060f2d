package capture

import (
	"errors"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/linkage"
)

const indirect = linkage.Indirect

type pair struct{ left, right []int }

func TestAliasesBindAndShareALock(t *testing.T) {
	c := new(fakeCode)
	written, beside, events := make([]int, 2, 4), []int{1}, make(chan int)
	b := c.capture(t, Request{Funcs: values(
		writer(c, "writer", map[string]*pair{"k": {left: written, right: beside}}, indirect, 1, indirect, 0, indirect),
		holder(c, "spare", written[3:4]),
		holder(c, "beside", beside),
		holder(c, "nested", []any{holder(c, "inner", &written[1]).Interface()}),
		writer(c, "apart", 0),
		holder(c, "sender", events),
		holder(c, "receiver", events),
	)})
	var bound []bool
	var locks []int
	for _, facts := range b.Facts {
		bound, locks = append(bound, facts.Bound), append(locks, facts.Lock)
	}
	if want := []bool{true, true, false, true, true, true, true}; !slices.Equal(bound, want) {
		t.Errorf("bound %v, want %v", bound, want)
	}
	if want := []int{0, 0, 2, 0, 4, 5, 6}; !slices.Equal(locks, want) {
		t.Errorf("locks %v, want %v", locks, want)
	}
	notes := strings.Join(b.Notes, "\n")
	if !strings.Contains(notes, "spare shares memory with writer") || strings.Contains(notes, "beside") {
		t.Errorf("notes:\n%s", notes)
	}
}

func TestStateIsOnlyRead(t *testing.T) {
	type carrier struct{ state, other *pair }
	c, state := new(fakeCode), &pair{left: []int{1}}
	states := values(reflect.ValueOf(state))
	for _, refused := range []struct {
		fn   reflect.Value
		want string
	}{
		{writer(c, "state", state, indirect), "writes to the loop's state"},
		{writer(c, "both", carrier{state, new(pair)}, 0, indirect, 0, indirect), "writes to the loop's state"},
		{holder(c, "left", &state.left), "left points into"},
	} {
		_, err := Capture(c, Request{Funcs: values(refused.fn), States: states})
		if refusal, ok := errors.AsType[*Error](err); !ok || !strings.Contains(refusal.Message, refused.want) {
			t.Errorf("got %v, want %q", err, refused.want)
		}
	}
	beside := values(writer(c, "both", carrier{state, new(pair)}, 1, indirect))
	facts := c.capture(t, Request{Funcs: beside, States: states}).Facts[0]
	if !facts.Bound || !slices.Equal(facts.States, []int{0}) {
		t.Errorf("a write beside the state gives %+v", facts)
	}
}

func TestPackAndLoad(t *testing.T) {
	type step func() *[]int
	c, state, shared := new(fakeCode), &pair{}, []int{1, 2}
	b := c.capture(t, Request{States: values(reflect.ValueOf(state)), Funcs: values(
		holder(c, "mixed",
			[]any{step(holder(c, "inner", shared).Interface().(func() *[]int)), pair{left: shared[1:]}, state}),
		writer(c, "total", 0),
	)})
	packed, err := b.Pack()
	if err != nil {
		t.Fatal(err)
	}
	shared[1] = 9
	table, _ := c.Load(packed.Source)
	loaded, err := unpack.Load(table, packed.Values)
	if err != nil {
		t.Fatal(err)
	}
	mixed := *loaded.Funcs[0].(func() *[]any)()
	inner := *mixed[0].(step)()
	if !slices.Equal(inner, []int{1, 2}) || &inner[1] != &mixed[1].(pair).left[0] {
		t.Errorf("inner is %v, and must share memory with %v", inner, mixed[1])
	}
	if mixed[2] != loaded.States[0].Interface() || mixed[2] == any(state) {
		t.Error("the state is not the host's own")
	}
	if loaded.Funcs[1] != nil {
		t.Error("a session-bound closure travelled")
	}
	for n := range packed.Values {
		if _, err := unpack.Load(table, packed.Values[:n]); err == nil {
			t.Errorf("the first %d bytes loaded", n)
		}
	}
}

func TestFingerprintNamesWhatChanged(t *testing.T) {
	type node struct {
		sync.Mutex
		weight float64
		links  map[int]*node
	}
	c, nodes, rng, cycle := new(fakeCode), map[int]*node{}, rand.New(rand.NewSource(1)), []any{nil, "a"}
	cycle[0] = cycle
	for i := range 20 {
		nodes[i] = &node{links: nodes}
	}
	step := holder(c, "step", 1)
	funcs := values(holder(c, "nodes", nodes), holder(c, "rng", rng), holder(c, "cycle", cycle), step)
	before := c.capture(t, Request{Funcs: funcs}).Fingerprint()
	for _, change := range []struct {
		want string
		do   func()
	}{
		{"", func() { cycle[1] = strings.Clone("a") }},
		{"variable step", func() { *step.Interface().(func() *int)() = 2 }},
		{"variable nodes", func() { nodes[7].weight++ }},
		{"variable rng", func() { rng.Int() }},
		{"variable cycle", func() { cycle[1] = 1 }},
		{"function f", func() { c.behaviours[0].Declarations = []linkage.Declaration{{Name: "function f"}} }},
	} {
		change.do()
		now := c.capture(t, Request{Funcs: funcs}).Fingerprint()
		if got := strings.Join(now.Changed(before), ", "); got != change.want {
			t.Errorf("changed %q, want %q", got, change.want)
		}
		before = now
	}
}

func TestCompiledClosuresStayPut(t *testing.T) {
	b, err := Capture(nil, Request{Funcs: values(reflect.ValueOf(slices.Sort[[]int]))})
	if err != nil || b.Facts[0].Bound || !b.Facts[0].WritesArgument[0] {
		t.Fatalf("got %+v, %v", b, err)
	}
	if _, err := b.Pack(); !errors.Is(err, ErrNoCode) {
		t.Errorf("Pack: %v", err)
	}
}
