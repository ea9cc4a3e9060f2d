package operator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// randomRows returns keys, of which most come several times, and the rows' positions.
func randomRows(seed uint64, rows, distinct int) (keys []string, positions []int) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range rows {
		keys, positions = append(keys, "key "+strconv.Itoa(random.IntN(distinct))), append(positions, i)
	}
	return keys, positions
}

func summary[A any](groups map[string][]int, summarize func([]int) A) []string {
	summaries := map[string]A{}
	for key, values := range groups {
		summaries[key] = summarize(values)
	}
	return linesOf(summaries)
}

func sumOf(values []int) (sum int) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func TestAggregatesAgreeWithAMap(t *testing.T) {
	keys, positions := randomRows(1, 3000, 900)
	input, groups := []stream{keyed(keys, positions)}, map[string][]int{}
	for i, key := range keys {
		groups[key] = append(groups[key], i)
	}
	ints, last := keyedLike[string, int](), func(values []int) int { return values[len(values)-1] }

	expectInAnyOrder(t, summary(groups, func(values []int) []int { return append([]int{-1}, values...) }), input, stage{
		typed: FoldByKey[[]int, int], boxed: FoldByKey[any, any], like: keyedLike[string, []int](),
		funcs: []any{func(list *[]int, n int) { *list = append(*list, n) }}, inits: []any{[]int{-1}},
	})
	expectInAnyOrder(t, summary(groups, last), input, stage{
		typed: ReduceByKey[int], boxed: ReduceByKey[any], like: ints,
		funcs: []any{func(_, later int) int { return later }},
	})
	expectInAnyOrder(t, summary(groups, sumOf), input, stage{
		typed: CombineByKey[int], boxed: CombineByKey[any], like: ints,
		funcs: []any{func(sum *int, n int) { *sum += n }},
	})
	expectInAnyOrder(t, summary(groups, func(values []int) int { return len(values) }), input,
		stage{typed: CountByKey, like: ints})
	expectInAnyOrder(t, summary(groups, sumOf), input, stage{typed: SumByKey, params: flow.Encode(true), like: ints})
	mean := func(values []int) float64 { return float64(sumOf(values)) / float64(len(values)) }
	expectInAnyOrder(t, summary(groups, mean), input,
		stage{typed: TallyByKey, like: keyedLike[string, Tally]()},
		stage{typed: TallyByKey, like: keyedLike[string, Tally]()},
		stage{typed: Mean, like: keyedLike[string, float64]()})
	firstGreatest := func(values []int) int { return slices.MaxFunc(values, func(a, b int) int { return a%3 - b%3 }) }
	expectInAnyOrder(t, summary(groups, firstGreatest), input, stage{
		typed: ExtremeByKey[int, int], boxed: ExtremeByKey[any, any], like: ints,
		funcs: []any{func(n int) int { return n % 3 }}, params: flow.Encode(true),
	})
}

func TestStatesByKeyKeepTheOrder(t *testing.T) {
	keys, positions := randomRows(2, 3000, 900)
	var firsts, counted []string
	counts := map[string]int{}
	for i, key := range keys {
		counts[key]++
		counted = append(counted, fmt.Sprint(key, ": ", 10+counts[key]))
		if counts[key] == 1 {
			firsts = append(firsts, fmt.Sprint(key, ": ", i))
		}
	}
	input, ints := []stream{keyed(keys, positions)}, keyedLike[string, int]()
	expect(t, firsts, input, stage{typed: FirstByKey, like: ints, leeway: flow.Leeway{Ordered: true}})
	counting := stage{
		typed: RichMapKeyed[*int, string, int, int], boxed: RichMapKeyed[any, any, any, any], like: ints,
		funcs: []any{func(count *int, _ string, _ int) int { *count++; return *count }}, inits: []any{10},
	}
	counting.leeway.Ordered = true
	expect(t, counted, input, counting)

	counting.leeway.Ordered = false
	expectInAnyOrder(t, counted, input, counting)
	expectInAnyOrder(t, firsts, input, stage{typed: FirstByKey, like: ints})
}
