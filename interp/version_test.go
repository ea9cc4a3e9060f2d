package interp_test

import (
	"regexp"
	"testing"
)

// The words of a refusal are the toolchain's, so each case accepts those of Go 1.26 and of later versions.
func TestCellsAreGo126WithAnyToolchain(t *testing.T) {
	const tooNew = `requires go1\.27 or later, and cells are go1\.26`
	r := record(t)
	for cell, want := range map[string]string{
		"type Box struct{}\nfunc (Box) Keep[T any](v T) T { return v }": "method must have no type parameters|" +
			tooNew,
		"type A struct{ X int }\ntype B struct{ A }\nB{X: 1}":  "unknown field X|" + tooNew,
		"func() iter.Seq[int] { fmt.Print(1); return nil }();": "^1",
		"rand.New(rand.NewPCG(1, 2)).N(5)":                     "has no field or method N",
		`strings.CutLast("a.b", ".")`:                          "undefined: strings.CutLast",
		"type Ages map[string]int\nfunc (a Ages) String() string { return fmt.Sprint(len(a), \" ages\") }\n" +
			`fmt.Println(Ages{"a": 1, "b": 2})`: "^2 ages\n$",
	} {
		if got := r.run(t, cell); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s\nshows %q, want %q", cell, got, want)
		}
	}
}
