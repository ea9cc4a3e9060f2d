package build

import (
	"reflect"
	"strings"
	"testing"
)

func TestLoopsCopyOnlyTheFieldsThatAreUsed(t *testing.T) {
	type row struct{ A, B, C, D, E int }
	loop := Loop{Instance: "Map[Row,int]", Closure: reflect.TypeFor[func(row) int](), Arguments: map[int]string{0: "In"}}
	for value, want := range map[string]int{
		"func(r Row) int { return r.A + r.B*r.A }": 2,
		"named": 1,
		"func(r Row) int { return r.A + named(r) }":    0,
		"func(r Row) int { return r.A + r.Method() }":  0,
		"func(r Row) int { type T int; return r.A }":   0,
		"func(r Row) int { return u.Offsetof(r.B) }":   0,
		"func(r Row) int { { r := r.A; return r.B } }": 1,
	} {
		bundle := "package main\nimport u \"unsafe\"\nfunc named(r Row) int { return r.C }\n" +
			"func renoir_closure0() (any, []any) { return " + value + ", nil }\n"
		compiled := Program{Bundle: []byte(bundle), Loops: map[int]Loop{0: loop}}.compiledBundle()
		if got := strings.Count(string(compiled), "_loop.In["); got != want {
			t.Errorf("%s copies %d fields, not %d:\n%s", value, got, want, compiled)
		}
	}
}
