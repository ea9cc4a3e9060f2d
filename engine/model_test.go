package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// modelPrelude declares what the steps' code refers to.
const modelPrelude = `
func add(sum *int, n int) { *sum += n }
func mod(n, m int) int    { return (n%m + m) % m }
func statesOf(states, _ *renoir.Stream) *renoir.Stream { return states }
func itemsOf(_, items *renoir.Stream) *renoir.Stream   { return items }
`

func mod(n, m int) int { return (n%m + m) % m }

// A step takes a stream of int to another, as code and as a sequential model.
type step struct {
	// code is an expression, in which input stands for the stream that the step takes.
	code  string
	model func([]int) []int
	// ordered says that the output must be in the model's order.
	ordered bool
}

const input = "§"

// on returns the step's code for the stream that an expression gives.
func (a step) on(stream string) string { return strings.Replace(a.code, input, stream, 1) }

func (a step) then(b step) step {
	return step{b.on(a.code), func(in []int) []int { return b.model(a.model(in)) }, b.ordered}
}

// A generator makes random steps.
type generator struct {
	*rand.Rand
	// replicas is set before a model runs.
	replicas int
	// states has the model's state of each loop around the step that is being made.
	states []*int
	// growth counts the steps that multiply their input, of which a job gets only a few.
	growth int
}

// stepMakers lists the kinds of steps. Each is told whether its input has an order.
var stepMakers []func(g *generator, ordered bool) step

func init() {
	stepMakers = append(stepMakers,
		(*generator).mapping, (*generator).filtering, (*generator).growing, (*generator).editing,
		(*generator).moving, (*generator).moving, (*generator).limiting, (*generator).folding,
		(*generator).grouping, (*generator).looping, (*generator).looping,
	)
}

func (g *generator) source() step {
	n := pick(g.Rand, 0, 1, 5, 60, 200)
	model := func([]int) (out []int) {
		for i := range n {
			out = append(out, i)
		}
		return out
	}
	code := pick(g.Rand,
		"renoir.Range(0, %d)",
		"renoir.Slice(func() (xs []int) { for i := range %d { xs = append(xs, i) }; return xs }())",
		"renoir.Generate(func(r renoir.Replica, emit func(int)) { for i := %d * r.Index / r.Count; i < %[1]d*(r.Index+1)/r.Count; i++ { emit(i) } })",
	)
	return step{fmt.Sprintf(code, n), model, true}
}

// pipeline returns a chain of at most that many steps.
func (g *generator) pipeline(ordered bool, most int) step {
	chain := step{input, func(in []int) []int { return in }, ordered}
	for range 1 + g.IntN(most) {
		chain = chain.then(pick(g.Rand, stepMakers...)(g, chain.ordered))
	}
	return chain
}

func flatMapping(f func(int) []int) func([]int) []int {
	return func(in []int) (out []int) {
		for _, n := range in {
			out = append(out, f(n)...)
		}
		return out
	}
}

// operand returns a constant, or the state of a loop around the step.
func (g *generator) operand() (code string, value *int) {
	if depth := g.IntN(len(g.states) + 1); depth < len(g.states) {
		return fmt.Sprintf("*state%d", depth), g.states[depth]
	}
	n := g.IntN(100)
	return fmt.Sprint(n), &n
}

func (g *generator) mapping(ordered bool) step {
	code, operand := g.operand()
	model := flatMapping(func(n int) []int { return []int{mod(3*n+*operand, 1009)} })
	return step{fmt.Sprintf("§.Map(func(n int) int { return mod(3*n+%s, 1009) })", code), model, ordered}
}

func (g *generator) filtering(ordered bool) step {
	code, operand := g.operand()
	model := func(in []int) []int {
		return slices.DeleteFunc(slices.Clone(in), func(n int) bool { return mod(n+*operand, 4) == 0 })
	}
	return step{fmt.Sprintf(pick(g.Rand,
		"§.Filter(func(n int) bool { return mod(n+%s, 4) != 0 })",
		"§.FilterMap(func(n int) (int, bool) { return n, mod(n+%s, 4) != 0 })",
	), code), model, ordered}
}

func (g *generator) growing(ordered bool) step {
	g.growth++
	if g.growth > 1 || len(g.states) > 1 {
		return g.mapping(ordered)
	}
	if len(g.states) == 0 && g.IntN(2) == 0 {
		return step{"§.Broadcast()", func(in []int) []int { return slices.Repeat(in, g.replicas) }, false}
	}
	return step{pick(g.Rand,
		"§.FlatMap(func(n int) []int { return []int{n, n + 1, n + 2}[:mod(n, 4)] })",
		"§.FlatMap(func(n int, emit func(int)) { for i := range mod(n, 4) { emit(n + i) } })",
	), flatMapping(func(n int) []int { return []int{n, n + 1, n + 2}[:mod(n, 4)] }), ordered}
}

// editing changes, in place, slices that are emitted twice.
func (g *generator) editing(bool) step {
	code := "§.FlatMap(func(n int) [][]int { row := []int{n}; return [][]int{row, row} })" + pick(g.Rand,
		"", ".Shuffle()") +
		".Map(func(row []int) []int { row[0]++; return row }).GroupBySum(func(row []int) int { return row[0] }, func([]int) int { return 1 })" +
		".Unkey(func(n, count int) int { return n + count })"
	return step{code, func(in []int) (out []int) {
		for n, values := range groups(in, func(n int) int { return n + 1 }) {
			out = append(out, n+2*len(values))
		}
		return out
	}, false}
}

func (g *generator) moving(ordered bool) step {
	replication := pick(g.Rand, "renoir.Unlimited", "renoir.One", "renoir.Host", "renoir.Limited(2)")
	same := func(in []int) []int { return in }
	return pick(g.Rand,
		step{"§.Shuffle()", same, false},
		step{"§.Replication(" + replication + ")", same, false},
		step{"§.RepartitionBy(" + replication + ", renoir.GroupByHash)", same, false},
		step{"§.RepartitionBy(" + replication + ", func(n int) uint64 { return uint64(n / 10) })", same, false},
		step{fmt.Sprintf("§.BatchMode(%d, time.Millisecond)", 1+g.IntN(5)), same, ordered},
	)
}

func (g *generator) limiting(ordered bool) step {
	n := pick(g.Rand, 0, 1, 10, 50)
	if !ordered { // only the count is then certain
		return step{fmt.Sprintf("§.Limit(%d).Map(func(int) int { return 7 })",
			n), func(in []int) []int { return slices.Repeat([]int{7}, min(n, len(in))) }, true}
	}
	return step{fmt.Sprintf("§.Limit(%d)", n), func(in []int) []int { return in[:min(n, len(in))] }, true}
}

func reducing(f func(a, b int) int) func([]int) []int {
	return func(in []int) []int {
		if len(in) == 0 {
			return nil
		}
		acc := in[0]
		for _, n := range in[1:] {
			acc = f(acc, n)
		}
		return []int{acc}
	}
}

var summing = reducing(func(a, b int) int { return a + b })

func (g *generator) folding(ordered bool) step {
	if ordered && g.IntN(2) == 0 {
		return step{pick(g.Rand,
			"§.Fold(0, func(h *int, n int) { *h = *h*31 + n })",
			"§.Reduce(func(h, n int) int { return h*31 + n })",
		), reducing(func(h, n int) int { return h*31 + n }), true}
	}
	return step{pick(g.Rand, "§.Fold(0, add)", "§.FoldAssoc(0, add, add)", "§.ReduceAssoc(func(a, b int) int { return a + b })"), summing, true}
}

func groups(in []int, key func(int) int) map[int][]int {
	byKey := map[int][]int{}
	for _, n := range in {
		byKey[key(n)] = append(byKey[key(n)], n)
	}
	return byKey
}

func (g *generator) grouping(bool) step {
	keys := pick(g.Rand, 1, 7, 500)
	key, unkey := "func(n int) int { return mod(n, %d) }", "func(key, sum int) int { return key + 2*sum }"
	if g.IntN(2) == 0 {
		key, unkey = "func(n int) string { return strconv.Itoa(mod(n, %d)) }", "func(text string, sum int) int { key, _ := strconv.Atoi(text); return key + 2*sum }"
	}
	code := fmt.Sprintf(pick(g.Rand,
		"§.GroupBy(%s).Fold(0, add)", "§.GroupBy(%s).Reduce(func(a, b int) int { return a + b })",
		"§.GroupByFold(%s, 0, add, add)", "§.GroupBySum(%s, func(n int) int { return n })",
	), fmt.Sprintf(key, keys))
	return step{code + ".Unkey(" + unkey + ")", func(in []int) (out []int) {
		byKey := groups(in, func(n int) int { return mod(n, keys) })
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			out = append(out, key+2*summing(byKey[key])[0])
		}
		return out
	}, false}
}

func (g *generator) looping(ordered bool) step {
	depth := len(g.states)
	if depth == 3 {
		return g.mapping(ordered)
	}
	feeds, wantsStates := g.IntN(2) == 0, g.IntN(2) == 0
	rounds, init, state := pick(g.Rand, 0, 1, 2, 3, 3), g.IntN(10), new(int)
	g.states = append(g.states, state)
	body := g.pipeline(ordered && !feeds, 3)
	g.states = g.states[:depth]

	method, result := "Replay", "itemsOf"
	if feeds {
		method = "Iterate"
	}
	if wantsStates {
		result = "statesOf"
	}
	code := fmt.Sprintf("§.%s(%d, %d,\nfunc(s *renoir.Stream, state%d *int) *renoir.Stream { return %s },\n"+
		"add, add, func(state *int) bool { *state = mod(*state, 1009); return *state%%7 != 0 })",
		method, rounds, init, depth, body.on("s"))
	model := func(in []int) []int {
		var states, items []int
		*state = init
		if feeds {
			items = in
		}
		for more := true; more && len(states) < rounds; more = *state%7 != 0 {
			items = body.model(in)
			if feeds {
				in = items
			}
			*state = mod(summing(append([]int{*state}, items...))[0], 1009)
			states = append(states, *state)
		}
		if wantsStates {
			return states
		}
		return items
	}
	return step{result + "(" + code + ")", model, wantsStates || body.ordered && (!feeds || rounds > 0)}
}
