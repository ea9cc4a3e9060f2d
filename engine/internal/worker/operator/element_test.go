package operator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func TestResultsKeepTheirElementsKeysAndStamps(t *testing.T) {
	input := []stream{keyed([]int{7, 8, 9}, []string{"a b", "", "c"}).at(1, 2, 3)}
	like := keyedLike[int, string]().at()
	expect(t, []string{"7: A B @1", "8:  @2", "9: C @3"}, input,
		stage{typed: Map[string, string], boxed: Map[any, any], funcs: []any{strings.ToUpper}, like: like})
	expect(t, []string{"7: a b @1", "9: c @3"}, input,
		stage{
			typed: Filter[string], boxed: Filter[any], funcs: []any{func(s string) bool { return s != "" }}, like: like,
		})
	words := []string{"7: a @1", "7: b @1", "9: c @3"}
	expect(t, words, input,
		stage{typed: FlatMap[string, string], boxed: FlatMap[any, any], funcs: []any{strings.Fields}, like: like})
	expect(t, words, input,
		stage{typed: Map[string, []string], funcs: []any{strings.Fields}, like: keyedLike[int, []string]().at()},
		stage{typed: Flatten, like: like})
}

func TestAnErrorFailsTheJob(t *testing.T) {
	expectFailure(t, `parsing "x"`, []stream{of("1", "x")},
		stage{typed: MapOrFail[string, int], boxed: MapOrFail[any, any], funcs: []any{strconv.Atoi}, like: of[int]()})
}

func TestFoldsGiveNothingForNoInput(t *testing.T) {
	fold := stage{
		typed: Fold[string, int], boxed: Fold[any, any], like: of[string](),
		funcs: []any{func(text *string, n int) { *text += strconv.Itoa(n) }}, inits: []any{">"},
	}
	expect(t, []string{">123"}, []stream{of(1, 2, 3)}, fold)
	expect(t, nil, []stream{of[int]()}, fold)
}

func TestBatchEndsWithTheRest(t *testing.T) {
	expect(t, []string{"[a b]", "[c d]", "[e]"}, []stream{of("a", "b", "c", "d", "e")},
		stage{typed: Number, like: keyedLike[int, string]()},
		stage{typed: Batch, params: flow.Encode(2), like: of[[]string]()})
}

func TestSortsAreStable(t *testing.T) {
	keys, positions := randomRows(5, 3000, 100)
	byKey := func(a, b int) int { return strings.Compare(keys[a], keys[b]) }
	var want []string
	for _, position := range slices.SortedStableFunc(slices.Values(positions), byKey) {
		want = append(want, fmt.Sprint(position))
	}
	input := []stream{of(positions...)}
	expect(t, want, input, stage{typed: Sort[int], boxed: Sort[any], funcs: []any{byKey}, like: of[int]()})
	expect(t, want[:50], input,
		stage{typed: Least[int], boxed: Least[any], funcs: []any{byKey}, params: flow.Encode(50), like: of[int]()})
}
