package codec

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
)

func addresses(pointers ...any) (vars []reflect.Value) {
	for _, p := range pointers {
		vars = append(vars, reflect.ValueOf(p))
	}
	return vars
}

func TestVariablesKeepWhatTheyShare(t *testing.T) {
	type variables struct {
		alias *[3]int
		tail  []int
		array *[3]int
		state *int
		steps []func() int
	}
	array, state := [3]int{1, 2, 3}, new(5)
	from := variables{&array, array[1:], &array, state, []func() int{nil, func() int { return 1 }}}
	data, _, err := AppendVars(nil, addresses(&from.alias, &from.tail, from.array, &from.state, &from.steps), Hooks{
		Extern: func(v reflect.Value) (int, bool) {
			return int(v.Kind()), v.Kind() == reflect.Func || v.Interface() == any(state)
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	to, ownState := variables{array: new([3]int)}, new(6)
	_, err = DecodeVars(data, addresses(&to.alias, &to.tail, to.array, &to.state, &to.steps), Hooks{
		Resolve: func(id int, _ reflect.Type) (reflect.Value, error) {
			if id == int(reflect.Func) {
				return reflect.ValueOf(func() int { return 2 }), nil
			}
			return reflect.ValueOf(ownState), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if *to.array != array || to.alias != to.array || &to.tail[0] != &to.array[1] || to.state != ownState ||
		to.steps[0] != nil || to.steps[1]() != 2 {
		t.Errorf("got %+v", to)
	}
}

func TestVariablesGiveTheSameBytesEachTime(t *testing.T) {
	m := map[any][]int{}
	for i := range 50 {
		m[i], m[square{float64(i)}] = []int{i}, nil
	}
	first, _, err := AppendVars(nil, addresses(&m), Hooks{Types: Local})
	twin := deepCopy(m)
	second, _, _ := AppendVars(nil, addresses(&twin), Hooks{Types: Local})
	if err != nil || !bytes.Equal(first, second) {
		t.Errorf("equal maps differ (%v)", err)
	}
}

func TestWalk(t *testing.T) {
	type holder struct {
		self    *holder
		idle    chan int
		busy    chan int
		mu      sync.Mutex
		byName  map[string]any
		compute func()
	}
	h := &holder{idle: nil, busy: make(chan int), byName: map[string]any{"out": os.Stdout}, compute: func() {}}
	h.self = h
	h.mu.Lock()
	defer h.mu.Unlock()
	var got []string
	Walk(reflect.ValueOf(&h), Visitor{
		Func:       func(reflect.Value) { got = append(got, "func") },
		Dynamic:    func(t reflect.Type) { got = append(got, t.String()) },
		Uncopyable: func(_ reflect.Type, what string) { got = append(got, what) },
	})
	if want := []string{"a channel", "a mutex", "*os.File", "a file", "func"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
