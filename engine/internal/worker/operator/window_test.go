package operator

import (
	"fmt"
	"math"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// listing emits each window's values.
func listing(params WindowParams) stage {
	return stage{
		typed: WindowMap[int, []int], boxed: WindowMap[any, any], like: keyedLike[string, []int]().at(),
		funcs: []any{func(_ renoir.Span, values []int) []int { return values }}, params: flow.Encode(params),
	}
}

func TestKindsOfWindow(t *testing.T) {
	input := []stream{keyed([]string{"a", "a", "b", "a", "a"}, []int{1, 2, 3, 4, 5}).at(12, 3, 4, 9, 30)}
	inTime := stage{typed: Reorder, params: flow.Encode(ReorderParams{}), like: keyedLike[string, int]().at()}

	expect(t, []string{"a: [1 2] @3", "a: [4 5] @30"}, input,
		listing(WindowParams{Kind: CountWindows, Size: 2, Slide: 2}))
	expect(t, []string{"a: [1 2 4] @9", "a: [2 4 5] @30"}, input,
		listing(WindowParams{Kind: CountWindows, Size: 3, Slide: 1}))
	expect(t, []string{"a: [1] @12", "a: [1 2] @3", "b: [3] @4", "a: [2 4] @9", "a: [4 5] @30"}, input,
		listing(WindowParams{Kind: LastKWindows, Size: 2}))
	expect(t, []string{"a: [2 4] @9", "b: [3] @9", "a: [1] @19", "a: [5] @39"}, input,
		inTime, listing(WindowParams{Kind: TimeWindows, Size: 10, Slide: 10}))
	expect(t, []string{
		"a: [2 4] @9", "b: [3] @9", "a: [2 4 1] @19", "b: [3] @19", "a: [1] @29", "a: [5] @39", "a: [5] @49",
	}, input,
		inTime, listing(WindowParams{Kind: TimeWindows, Size: 20, Slide: 10}))
	expect(t, []string{"a: [2] @3", "a: [5] @33"}, input, inTime,
		listing(WindowParams{Kind: TimeWindows, Size: 4, Slide: 30}))
	expect(t, []string{"a: [2] @8", "b: [3] @9", "a: [4 1] @17", "a: [5] @35"}, input,
		inTime, listing(WindowParams{Kind: SessionWindows, Size: 6}))
}

func TestPanesAddUpToTheirWindows(t *testing.T) {
	keys, _ := randomRows(9, 2000, 30)
	var stamps []int64
	var terms []int
	sums := map[string]int{}
	for i, key := range keys {
		stamp := int64(i*37%500 - 250)
		stamps, terms = append(stamps, stamp), append(terms, i)
		for end := int64(-260); end < 300; end += 20 {
			if end+10 > stamp && end-20 <= stamp {
				sums[fmt.Sprint(key, ": %d @", end+9)] += i
			}
		}
	}
	for _, term := range []int{math.MaxInt, math.MaxInt, -math.MaxInt, -math.MaxInt} {
		keys, stamps, terms = append(keys, keys[0]), append(stamps, stamps[0]), append(terms, term)
	}
	var want []string
	for window, sum := range sums {
		want = append(want, fmt.Sprintf(window, sum))
	}
	wide := keyedLike[string, int64]().at()
	expectInAnyOrder(t, want, []stream{keyed(keys, terms).at(stamps...)},
		stage{typed: SumByPane, params: flow.Encode(PaneParams{Length: 10}), like: wide},
		stage{typed: Reorder, params: flow.Encode(ReorderParams{ForWindows: true}), like: wide},
		stage{
			typed: WindowTotal, like: keyedLike[string, int]().at(),
			params: flow.Encode(WindowParams{Kind: TimeWindows, Size: 30, Slide: 20}),
		})
}
