package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// prelude keeps the programs' expressions free of panics and of results that Go leaves to the machine.
const prelude = `import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
)

type scorer interface{ score(int) int }

func id[T any](x T) T { return x }
func either[T any](c bool, a, b T) T {
	if c {
		return a
	}
	return b
}
func within(i, n int) int { return int(uint(i) % uint(n)) }
func clamp(x float64) float64 { return either(x == x, min(max(x, 0), 100), 0) }
func short[S ~string](s S) S { return s[:min(len(s), 12)] }
func grown[S ~[]E, E any](s S, e E) S { return append(slices.Clip(s[:min(len(s), 4)]), e) }
func keys[M ~map[K]V, K cmp.Ordered, V any](m M) []K { return slices.Sorted(maps.Keys(m)) }
func lookup[M ~map[K]V, K comparable, V any](m M, k K, otherwise V) V {
	v, ok := m[k]
	return either(ok, v, otherwise)
}
func as[T any](x any, otherwise T) T {
	if v, ok := x.(T); ok {
		return v
	}
	return otherwise
}
func pairs[T any](xs ...T) iter.Seq2[int, T] { return slices.Backward(xs) }
func attempt(name string, f func()) {
	defer func() { fmt.Println(name, recover()) }()
	f()
}
`

// A generator writes programs that are well typed, end soon, and print only what Go's specification settles.
// Expressions have no effects, so the order of their parts does not matter. Slices, maps, pointers,
// functions and interfaces are never nil, and slices never empty.
type generator struct {
	random *rand.Rand
	names  int
	cells  []string

	types, scorers []*goType
	procedures     []procedure
	scope          []variable

	// What follows describes the function being written.
	body    *strings.Builder
	results []variable
	loops   []string // their labels
	// cost estimates the statements that one call runs, and repeats how often the current one runs.
	cost, repeats int
}

type procedure struct {
	name                string
	parameters, results []variable
	cost                int
}

// Generate returns a random program without its package clause, cut into cells that can run in order.
func Generate(seed uint64) []string {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0)), cells: []string{prelude}}
	g.declareTypes()
	for range 8 {
		global := variable{name: g.fresh("g"), typ: pick(g, g.types)}
		g.cells = append(g.cells, fmt.Sprintf("var %s %s = %s\n",
			global.name, global.typ.name, g.expression(global.typ, 2)))
		g.scope = append(g.scope, global)
	}
	for range 12 {
		g.declareProcedure()
	}
	g.body = &strings.Builder{}
	for _, p := range g.procedures {
		g.line("attempt(%q, func() {", p.name)
		g.callProcedure(p)
		g.line("})")
	}
	g.show(g.scope)
	return append(g.cells, "func main() {\n"+g.body.String()+"}\n")
}

func (g *generator) declareProcedure() {
	p := procedure{name: g.fresh("proc"), parameters: g.variables(3), results: g.variables(2)}
	g.body, g.results, g.cost, g.repeats = &strings.Builder{}, p.results, 0, 1
	g.line("func %s(%s) (%s) {", p.name, declared(p.parameters), declared(p.results))
	g.inScope(p.parameters, func() {
		for _, result := range p.results {
			g.line("%s = %s", result.name, g.expression(result.typ, 1))
		}
		g.inScope(p.results, func() { g.block(10, 3) })
	})
	g.line("return\n}")
	p.cost = g.cost
	g.cells, g.procedures = append(g.cells, g.body.String()), append(g.procedures, p)
}

func (g *generator) variables(most int) []variable {
	list := make([]variable, g.random.IntN(most+1))
	for i := range list {
		list[i] = variable{name: g.fresh("v"), typ: pick(g, g.types)}
	}
	return list
}

func declared(variables []variable) string {
	return join(variables, func(v variable) string { return v.name + " " + v.typ.name })
}

func join[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

func (g *generator) inScope(added []variable, write func()) {
	outer := len(g.scope)
	g.scope = append(g.scope, added...)
	write()
	g.scope = g.scope[:outer]
}

func (g *generator) line(format string, arguments ...any) {
	fmt.Fprintf(g.body, format+"\n", arguments...)
}

func (g *generator) fresh(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func pick[T any](g *generator, choices []T) T { return choices[g.random.IntN(len(choices))] }
