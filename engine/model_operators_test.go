package engine_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The steps here take two inputs, or hold elements back, which is where a job might deadlock.
func init() {
	stepMakers = append(stepMakers,
		(*generator).joining, (*generator).joining, (*generator).zipping, (*generator).merging, (*generator).scanning,
		(*generator).sorting, (*generator).numbering, (*generator).counting,
		(*generator).timing, (*generator).propagating,
	)
}

var unchanged = step{input, func(in []int) []int { return in }, false}

// fork returns two branches of one input, as the code of a diamond calls them: a and b.
// The second may instead come from outside all loops.
func (g *generator) fork(ordered bool) (a, b step, diamond func(code string) string) {
	branch := func() step {
		return pick(g.Rand, (*generator).mapping, (*generator).filtering,
			(*generator).moving, (*generator).folding)(g, ordered)
	}
	a, b = branch(), branch()
	if g.IntN(3) == 0 {
		b = g.source()
	}
	if g.IntN(2) == 0 {
		a, b = b, a
	}
	return a, b, func(code string) string {
		return fmt.Sprintf("func(in *renoir.Stream) *renoir.Stream {\na, b := %s, %s\nreturn %s\n}(§)",
			a.on("in"), b.on("in"), code)
	}
}

// sumsByRemainder keeps a step's output small, however many pairs it has made.
var sumsByRemainder = step{
	"§.GroupBySum(func(n int) int { return mod(n, 40) }, func(n int) int { return n }).DropKey()",
	func(in []int) (out []int) {
		for _, values := range groups(in, func(n int) int { return mod(n, 40) }) {
			out = append(out, summing(values)...)
		}
		return out
	}, false,
}

func (g *generator) joining(ordered bool) step {
	a, b, diamond := g.fork(ordered)
	keys, kind := pick(g.Rand, 31, 500), g.IntN(3)
	call := []string{
		"Join(b, %s, %[1]s, func(l, r int) int { return l + 3*r }",
		"LeftJoin(b, %s, %[1]s, func(l int, r *int) int { return l + 3**cmp.Or(r, new(-1)) }",
		"OuterJoin(b, %s, %[1]s, func(l, r *int) int { return *cmp.Or(l, new(-1)) + 3**cmp.Or(r, new(-1)) }",
	}[kind]
	options := pick(g.Rand, "", "", ", renoir.BroadcastRight", ", renoir.SortMerge",
		", renoir.BroadcastRight, renoir.SortMerge")
	code := diamond("a." + fmt.Sprintf(call, fmt.Sprintf("func(n int) int { return mod(n, %d) }",
		keys)) + options + ")")
	return step{code, func(in []int) (out []int) {
		key := func(n int) int { return mod(n, keys) }
		lefts, rights := groups(a.model(in), key), groups(b.model(in), key)
		for k := range keys {
			ls, rs := lefts[k], rights[k]
			if rs == nil && kind >= 1 {
				rs = []int{-1}
			} else if ls == nil && kind == 2 {
				ls = []int{-1}
			}
			for _, l := range ls {
				for _, r := range rs {
					out = append(out, l+3*r)
				}
			}
		}
		return out
	}, false}.then(sumsByRemainder)
}

func (g *generator) zipping(ordered bool) step {
	a, b, diamond := g.fork(ordered)
	a, b = a.inSomeOrder(), b.inSomeOrder()
	return step{diamond(fmt.Sprintf("a%s.Zip(b%s, func(l, r int) int { return l - r })",
		sortUnless(a), sortUnless(b))), func(in []int) (out []int) {
		ls, rs := a.model(in), b.model(in)
		for i := range min(len(ls), len(rs)) {
			out = append(out, ls[i]-rs[i])
		}
		return out
	}, true}
}

const sortCode = ".SortedBy(cmp.Compare[int])"

func sorted(in []int) []int { return slices.Sorted(slices.Values(in)) }

// inSomeOrder sorts the model of a step that has no order, to go with sortUnless.
func (a step) inSomeOrder() step {
	if model := a.model; !a.ordered {
		a.model = func(in []int) []int { return sorted(model(in)) }
	}
	return a
}

func sortUnless(a step) string {
	if a.ordered {
		return ""
	}
	return sortCode
}

// ordering returns a step whose output has an order.
func ordering(ordered bool) step {
	if ordered {
		return unchanged
	}
	return step{input + sortCode, sorted, true}
}

func (g *generator) merging(ordered bool) step {
	if g.IntN(2) == 0 {
		code := "func(routes []*renoir.Stream) *renoir.Stream { return routes[1].Merge(routes[0]) }" +
			"(§.Route(func(n int) bool { return n%2 == 0 }, func(n int) bool { return n%3 == 0 }))"
		return step{code, func(in []int) []int {
			return slices.DeleteFunc(slices.Clone(in), func(n int) bool { return n%2 != 0 && n%3 != 0 })
		}, false}
	}
	a, b, diamond := g.fork(ordered)
	both := func(in []int) []int { return slices.Concat(a.model(in), b.model(in)) }
	return step{diamond("a.Merge(b)"), both, false}.then(sumsByRemainder)
}

func (g *generator) scanning(ordered bool) step {
	if g.IntN(3) == 0 {
		return step{"§.MapAsync(3, func(n int) int { return n / 2 }).MapMemo(2, func(n int) int { return -n })",
			flatMapping(func(n int) []int { return []int{-(n / 2)} }), ordered}
	}
	return step{"§.FoldScan(0, add, add, func(n, sum int) int { return mod(sum-n, 1009) })", func(in []int) []int {
		sum := summing(in)
		return flatMapping(func(n int) []int { return []int{mod(sum[0]-n, 1009)} })(in)
	}, ordered}
}

// sorting shows ties, which go by the input's order.
func (g *generator) sorting(ordered bool) step {
	const compare = "func(a, b int) int { return mod(a, 5) - mod(b, 5) }"
	stably := func(in []int) []int {
		return slices.SortedStableFunc(slices.Values(in), func(a, b int) int { return mod(a, 5) - mod(b, 5) })
	}
	return ordering(ordered).then(pick(g.Rand,
		step{"§.SortedBy(" + compare + ")", stably, true},
		step{"§.SortedLimitBy(" + compare + ", 9)", func(in []int) []int { return stably(in)[:min(9, len(in))] }, true},
		step{
			"§.SortedBy(" + compare + ").Limit(4)", func(in []int) []int { return stably(in)[:min(4, len(in))] }, true,
		},
		step{"§.GroupBy(func(n int) int { return mod(n, 7) }).SortedLimitBy(" + compare + ", 3).DropKey()", func(in []int) (out []int) {
			for _, values := range groups(in, func(n int) int { return mod(n, 7) }) {
				out = append(out, stably(values)[:min(3, len(values))]...)
			}
			return out
		}, false},
		step{"§.Shuffle().Unique()", func(in []int) []int { return slices.Compact(sorted(in)) }, false},
		step{"§.UniqueBy(func(n int) int { return mod(n, 5) })", func(in []int) (out []int) {
			for _, n := range in {
				if !slices.ContainsFunc(out, func(kept int) bool { return mod(kept, 5) == mod(n, 5) }) {
					out = append(out, n)
				}
			}
			return out
		}, true},
	))
}

const digestCode = "func(%sxs []int) (h int) { for _, n := range xs { h = mod(h*31+n, 1009) }; return h }"

// digest depends on the order of its values.
func digest(values []int) (h int) {
	for _, n := range values {
		h = mod(h*31+n, 1009)
	}
	return h
}

func (g *generator) numbering(ordered bool) step {
	size := pick(g.Rand, 1, 3, 50)
	return ordering(ordered).then(pick(g.Rand,
		step{"§.Enumerate(func(i, n int) int { return n - 2*i })", func(in []int) (out []int) {
			for i, n := range in {
				out = append(out, n-2*i)
			}
			return out
		}, true},
		step{fmt.Sprintf("§.Batch(%d).Map(%s)", size, fmt.Sprintf(digestCode, "")), func(in []int) (out []int) {
			for values := range slices.Chunk(in, size) {
				out = append(out, digest(values))
			}
			return out
		}, true},
	))
}

type windowResult struct {
	code string
	of   func([]int) int
}

// windowResult shows ties, as sorting does.
func (g *generator) windowResult() windowResult {
	const compare = "(func(a, b int) int { return mod(a, 4) - mod(b, 4) })"
	byRemainder := func(a, b int) int { return mod(a, 4) - mod(b, 4) }
	return pick(g.Rand,
		windowResult{"Map(" + fmt.Sprintf(digestCode, "_ renoir.Span, ") + ")", digest},
		windowResult{"Fold(0, func(h *int, n int) { *h = mod(*h*31+n, 1009) })", digest},
		windowResult{"Count()", func(values []int) int { return len(values) }},
		windowResult{"Sum(func(n int) int { return n })", func(values []int) int { return summing(values)[0] }},
		windowResult{"First()", func(values []int) int { return values[0] }},
		windowResult{"Last()", func(values []int) int { return values[len(values)-1] }},
		windowResult{"Min" + compare, func(values []int) int { return slices.MinFunc(values, byRemainder) }},
		windowResult{"Max" + compare, func(values []int) int { return slices.MaxFunc(values, byRemainder) }},
	)
}

// windowing returns a step with a result for each window, with or without keys. The model cuts one key's values.
func (g *generator) windowing(window string, cut func([]int) [][]int) step {
	keys, start := 1, "§.WindowAll("
	if g.IntN(2) == 0 {
		keys, start = 3, "§."+pick(g.Rand, "GroupBy", "KeyBy")+"(func(n int) int { return mod(n, 3) }).Window("
	}
	result := g.windowResult()
	return step{start + window + ")." + result.code + ".DropKey()", func(in []int) (out []int) {
		for _, values := range groups(in, func(n int) int { return mod(n, keys) }) {
			for _, window := range cut(values) {
				out = append(out, result.of(window))
			}
		}
		return out
	}, keys == 1}
}

func (g *generator) counting(ordered bool) step {
	size, slide := 1+g.IntN(4), 1+g.IntN(4)
	// 4 commits, 5 discards
	const decide = "func(n int) renoir.WindowOp { return renoir.WindowOp(mod(n, 7) % 3 * (mod(n, 7) / 4)) }"
	return ordering(ordered).then(pick(g.Rand,
		g.windowing(fmt.Sprintf("renoir.CountWindow(%d, %d)", size, slide), func(in []int) (windows [][]int) {
			for lo := 0; lo+size <= len(in); lo += slide {
				windows = append(windows, in[lo:lo+size])
			}
			return windows
		}),
		g.windowing(fmt.Sprintf("renoir.LastKWindow(%d)", size), func(in []int) (windows [][]int) {
			for i := range in {
				windows = append(windows, in[max(0, i+1-size):i+1])
			}
			return windows
		}),
		g.windowing("renoir.TransactionWindow("+decide+")", func(in []int) (windows [][]int) {
			lo := 0
			for i, n := range in {
				if mod(n, 7) == 4 {
					windows = append(windows, in[lo:i+1])
				}
				if mod(n, 7) == 4 || mod(n, 7) == 5 {
					lo = i + 1
				}
			}
			return windows
		}),
	))
}

// timing stamps each element with its own value. The source may be one that could go on for ever, with real watermarks.
func (g *generator) timing(ordered bool) step {
	if len(g.states) > 0 {
		return g.counting(ordered)
	}
	const stamp = ".AddTimestamps(func(n int) time.Time { return time.Unix(0, int64(n)) }, %d)"
	stamped := step{
		"§.Map(func(n int) int { return mod(n, 1009) - 300 })" + fmt.Sprintf(stamp, 1009),
		flatMapping(func(n int) []int { return []int{mod(n, 1009) - 300} }),
		false,
	}
	if g.IntN(2) == 0 {
		const seq = "renoir.Seq(func(yield func(int) bool) { for i := 0; i < 300 && yield(i*7%40+i-100); i++ {} })"
		stamped = step{stamped.code + ".Merge(" + seq + fmt.Sprintf(stamp, 40) + ")", withLive(stamped.model), false}
	}
	size, slide := 1+g.IntN(30), 4+g.IntN(30)
	return stamped.then(pick(g.Rand,
		step{"§.Shuffle().Reorder().DropTimestamps()", sorted, true},
		g.windowing(fmt.Sprintf("renoir.EventTimeWindow(%d, %d)", size, slide), func(in []int) (windows [][]int) {
			for start := -400 * slide; start < 800; start += slide {
				window := slices.DeleteFunc(sorted(in), func(n int) bool { return n < start || n >= start+size })
				if len(window) > 0 {
					windows = append(windows, window)
				}
			}
			return windows
		}),
		g.windowing(fmt.Sprintf("renoir.SessionWindow(%d)", size), func(in []int) (windows [][]int) {
			in = sorted(in)
			for i, n := range in {
				if i == 0 || n-in[i-1] >= size {
					windows = append(windows, nil)
				}
				windows[len(windows)-1] = append(windows[len(windows)-1], n)
			}
			return windows
		}),
		intervalJoining(size/3-2, slide/2),
	)).withoutStamps()
}

// withLive adds what the Seq of timing yields. It is out of order, but within its lateness.
func withLive(model func([]int) []int) func([]int) []int {
	return func(in []int) []int {
		out := model(in)
		for i := range 300 {
			out = append(out, i*7%40+i-100)
		}
		return out
	}
}

func (a step) withoutStamps() step { return step{a.code + ".DropTimestamps()", a.model, a.ordered} }

func intervalJoining(before, after int) step {
	const key = "func(n int) int { return mod(n, 3) }"
	code := fmt.Sprintf("func(s *renoir.Stream) *renoir.Stream { return s.IntervalJoin(s, %s, %[1]s, %d, %d, func(l, r int) int { return l + 3*r }) }(§)", key, before, after)
	return step{code, func(in []int) (out []int) {
		for _, l := range in {
			for _, r := range in {
				if mod(l, 3) == mod(r, 3) && l-before <= r && r <= l+after {
					out = append(out, l+3*r)
				}
			}
		}
		return out
	}, false}.then(sumsByRemainder)
}

// propagating is a delta loop in which each key keeps the greatest number that it has been sent.
func (g *generator) propagating(ordered bool) step {
	if len(g.states) >= 2 {
		return g.mapping(ordered)
	}
	const key = "func(n int) int { return mod(n, 23) }"
	rounds, wantsStates := pick(g.Rand, 1, 2, 4), g.IntN(2) == 0
	g.states = append(g.states, new(int)) // the body can read it, as a constant 0
	body := g.pipeline(false, 2)
	g.states = g.states[:len(g.states)-1]
	code := fmt.Sprintf("func(states *renoir.Stream, values *renoir.Keyed) *renoir.Stream { return %s }(§.GroupByReduce(%s, func(a, b int) int { return max(a, b) }).DeltaIterate(%d,\n"+
		"func(changed *renoir.Keyed) *renoir.Keyed { state%d := new(int); _ = state%[4]d; return %s.KeyBy(%[2]s) },\n"+
		"func(value *int, n int, known bool) bool { if known && n <= *value { return false }; *value = n; return true }))",
		map[bool]string{true: "states", false: "values.DropKey()"}[wantsStates],
		key, rounds, len(g.states), body.on("changed.DropKey()"))
	return step{code, func(in []int) (states []int) {
		values := map[int]int{}
		raise := func(messages []int) []int {
			changed := map[int]int{}
			for _, n := range messages {
				if value, known := values[mod(n, 23)]; !known || n > value {
					values[mod(n, 23)], changed[mod(n, 23)] = n, n
				}
			}
			return slices.SortedFunc(maps.Values(changed), cmp.Compare)
		}
		changed := raise(in)
		for ; len(states) < rounds && !slices.Contains(states, 0); states = append(states, len(changed)) {
			changed = raise(body.model(changed))
		}
		if wantsStates {
			return states
		}
		return slices.Collect(maps.Values(values))
	}, wantsStates}
}
