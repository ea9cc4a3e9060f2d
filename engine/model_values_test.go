package engine_test

import (
	"fmt"
	"slices"
)

// The steps here take ints through values whose equality or sum might depend on where they have been.
func init() {
	stepMakers = append(stepMakers, (*generator).keying, (*generator).keying,
		(*generator).pointing, (*generator).overflowing)
}

// valuesPrelude has pairs of functions. The first makes a key for an int's remainder by 5, in a form that
// varies with the int, and the second gives that remainder back. A NaN or a nil stands for 0.
const valuesPrelude = `
var zones = []*time.Location{time.UTC, time.FixedZone("", 19800), time.FixedZone("West", -3600), time.Local}

func toTime(n int) time.Time   { return time.Unix(int64(mod(n, 5)), 0).In(zones[mod(n, 4)]) }
func fromTime(t time.Time) int { return int(t.Unix()) }

func toFloat(n int) float64 {
	if mod(n, 5) == 0 {
		return math.Float64frombits(math.Float64bits(math.NaN()) + uint64(mod(n, 3)) + uint64(mod(n, 2))<<63)
	}
	return float64(mod(n, 5))
}

func fromFloat(x float64) int {
	if math.IsNaN(x) {
		return 0
	}
	return int(x)
}

func toPointer(n int) *uint8 {
	if mod(n, 5) == 0 {
		return nil
	}
	return new(uint8(mod(n, 5)))
}

func fromPointer(p *uint8) int { return int(*cmp.Or(p, new(uint8))) }

type Mixed struct {
	At    time.Time
	Level float64
	Code  *uint8
}

func toMixed(n int) Mixed   { return Mixed{toTime(n), toFloat(n), toPointer(n)} }
func fromMixed(m Mixed) int { return max(fromTime(m.At), fromFloat(m.Level), fromPointer(m.Code)) }

func toAny(n int) any   { return toMixed(n) }
func fromAny(x any) int { return fromMixed(x.(Mixed)) }

type Token struct{ Name string }

func (t *Token) Error() string { return t.Name }

var tokens = make([]Token, 3)
var weights = map[*Token]int{&tokens[0]: 1, &tokens[1]: 20, &tokens[2]: 300}
`

func (g *generator) keying(bool) step {
	kind := pick(g.Rand, "Time", "Float", "Pointer", "Mixed", "Any")
	keyType := map[string]string{
		"Time": "time.Time", "Float": "float64", "Pointer": "*uint8", "Mixed": "Mixed", "Any": "any",
	}[kind]
	byRemainder := func(result func(key int, values []int) []int) func([]int) []int {
		return func(in []int) (out []int) {
			for key, values := range groups(in, func(n int) int { return mod(n, 5) }) {
				out = append(out, result(key, values)...)
			}
			return out
		}
	}
	count := pick(g.Rand, "GroupByCount(to%[1]s)", "GroupBy(to%[1]s).Fold(0, func(count *int, _ int) { *count++ })")
	const join = "func(s *renoir.Stream) *renoir.Stream { return s.Join(s.UniqueBy(func(n int) int { return mod(n, 10) }), " +
		"to%s, to%[1]s, func(l, _ int) int { return mod(l, 1009) }%s) }(§)"
	return pick(g.Rand,
		step{
			fmt.Sprintf("§."+count+".Unkey(func(key %[2]s, count int) int { return from%[1]s(key) + 5*count })",
				kind, keyType),
			byRemainder(func(key int, values []int) []int { return []int{key + 5*len(values)} }), false,
		},
		step{
			fmt.Sprintf("§.Map(to%s).Shuffle().Unique().Map(from%[1]s)", kind),
			byRemainder(func(key int, _ []int) []int { return []int{key} }), false,
		},
		step{
			fmt.Sprintf(join, kind, pick(g.Rand, "", ", renoir.BroadcastRight", ", renoir.SortMerge")),
			byRemainder(func(key int, values []int) []int {
				if key == 0 && kind == "Pointer" {
					return nil
				}
				matches := len(groups(values, func(n int) int { return mod(n, 10) }))
				return flatMapping(func(n int) []int { return slices.Repeat([]int{mod(n, 1009)}, matches) })(values)
			}), false,
		}.then(sumsByRemainder),
	)
}

// pointing looks pointers up by their addresses, after an exchange.
func (g *generator) pointing(bool) step {
	code := pick(g.Rand,
		"§.Map(func(n int) *Token { return &tokens[mod(n, 3)] }).%s.Map(func(t *Token) int { return weights[t] })",
		"§.FlatMap(func(n int, emit func(error)) { emit(&tokens[mod(n, 3)]) }).%s.Map(func(err error) int { return weights[err.(*Token)] })",
	)
	exchange := pick(g.Rand, "Shuffle()", "Replication(renoir.One)", "Shuffle().Replication(renoir.Host)")
	return step{
		fmt.Sprintf(code, exchange),
		flatMapping(func(n int) []int { return []int{[]int{1, 20, 300}[mod(n, 3)]} }),
		false,
	}
}

// overflowing has sums that fit, though those of a replica or a batch may not.
func (g *generator) overflowing(bool) step {
	const code = "§.FlatMap(func(n int) [][2]%s { k := %[1]s(mod(n, 3)); return [][2]%[1]s{{k, %s}, {k, 1}, {k, -%[2]s}} }).Shuffle()." +
		"GroupBySum(func(x [2]%[1]s) int { return int(x[0]) }, func(x [2]%[1]s) %[1]s { return x[1] })." +
		"Unkey(func(key int, sum %[1]s) int { return key + 3*int(sum) })"
	extreme := pick(g.Rand, []any{"int", "math.MaxInt"}, []any{"int32", "math.MaxInt32"}, []any{"float32", "(1<<24)"})
	return step{fmt.Sprintf(code, extreme...), func(in []int) (out []int) {
		for key, values := range groups(in, func(n int) int { return mod(n, 3) }) {
			out = append(out, key+3*len(values))
		}
		return out
	}, false}
}
