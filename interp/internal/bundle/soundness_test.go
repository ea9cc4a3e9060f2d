package bundle

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/program"
)

const aliasingPrelude = `
type S struct { x, y []int; in struct{ z []int } }
func (s S) get() []int { return s.x }
func (s *S) set(v []int) { s.y = v }
func fresh() []int { return make([]int, 1, 4) }
func newS() (s S) { s.x, s.y, s.in.z = fresh(), fresh(), fresh(); return }
func either[T any](first bool, a, b T) T { if first { return a }; return b }
func call(f func()) { f() }
g0, g1, g2 := fresh(), fresh(), fresh()
f := func(bits int) {
	coin := func() bool { bits /= 2; return bits%2 == 1 }
	a, b, s, t, m := fresh(), fresh(), newS(), newS(), map[int][]int{0: fresh()}
	p, q, rows, pair, box := new(newS()), new(fresh()), [][]int{fresh()}, [2][]int{fresh(), fresh()}, any(fresh())
	later := func() {}
`

// aliasingGrammar makes statements that pass slices around and write to a few.
var aliasingGrammar = map[string][]string{
	"PLACE": {"a", "b", "s.x", "s.y", "s.in.z", "t.x", "t.y", "p.x", "p.y", "(*q)", "rows[0]", "pair[0]", "pair[1]"},
	"SLICE": {"PLACE", "PLACE", "PLACE", "g0", "g1", "g2", "fresh()", "m[0]", "box.([]int)", "slices.Clone(PLACE)", "STRUCT.get()",
		"either(coin(), SLICE, SLICE)", "append(SLICE, 1)[:1]",
		"slices.MaxFunc(rows, slices.Compare)", "slices.Collect(maps.Values(m))[0]"},
	"STRUCT": {"s", "t", "(*p)"},
	"STEP": {"PLACE = SLICE", "PLACE = SLICE", "PLACE = SLICE", "PLACE = SLICE", "PLACE[0]++", "SLICE[0]++", "STRUCT = STRUCT", "STRUCT = newS()",
		"p = &STRUCT", "q = &PLACE", "m[0] = SLICE", "box = SLICE",
		"STRUCT.set(SLICE)", "rows = slices.Insert(rows, 0, SLICE)", "copy(pair[:], rows)",
		"if coin() { STEP; STEP } else { STEP }", "for range 2 { STEP; STEP }",
		"call(func() { STEP })", "defer func() { STEP }()",
		"{ before := later; later = func() { before(); PLACE[0]++ } }", "later()", "for _, b = range rows { STEP }"},
}

var nonterminal = regexp.MustCompile(`[A-Z]{4,}`)

func generate(random *rand.Rand, text string) string {
	return nonterminal.ReplaceAllStringFunc(text, func(name string) string {
		choices := aliasingGrammar[name]
		return generate(random, choices[random.IntN(len(choices))])
	})
}

// Whatever a random closure is seen to write, the analysis must have foretold.
func TestNoWriteIsMissed(t *testing.T) {
	writes := 0
	for seed := range uint64(60) {
		body := generate(rand.New(rand.NewPCG(seed, 0)), strings.Repeat("STEP\n", 12))
		p := program.New(program.Options{})
		l := linked(t, p, "cell", fmt.Sprintf("%s%s}\nfor bits := range 16 { f(bits) }", aliasingPrelude, body))
		behaviours, err := l.Analyze(linkage.Question{Roots: []int{0}})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i, global := range l.Globals() {
			if slices.Max(global.Address.Elem().Interface().([]int)[:4]) == 0 {
				continue
			}
			writes++
			if !slices.ContainsFunc(behaviours[0].Accesses, func(a linkage.Access) bool { return a.Slot.Index == i }) {
				t.Errorf("seed %d: the write to %s was missed in\n%s", seed, global.Name, body)
			}
		}
		p.Close()
	}
	if writes < 10 {
		t.Errorf("only %d closures wrote anything", writes)
	}
}
