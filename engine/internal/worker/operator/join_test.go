package operator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func showPair(l, r *int) string {
	numbers := [2]int{-1, -1}
	for side, n := range []*int{l, r} {
		if n != nil {
			numbers[side] = *n
		}
	}
	return fmt.Sprint(numbers)
}

func joinByNestedLoops(lefts, rights []string, unmatched [2]bool) (pairs []string) {
	for l, key := range lefts {
		for r := range rights {
			if rights[r] == key {
				pairs = append(pairs, showPair(&l, &r))
			}
		}
		if unmatched[left] && !slices.Contains(rights, key) {
			pairs = append(pairs, showPair(&l, nil))
		}
	}
	for r, key := range rights {
		if unmatched[right] && !slices.Contains(lefts, key) {
			pairs = append(pairs, showPair(nil, &r))
		}
	}
	return pairs
}

var joinKinds = map[[2]bool]stage{
	{false, false}: {typed: Join[int, int, string], funcs: []any{func(l, r int) string { return showPair(&l, &r) }}},
	{true, false}:  {typed: Join[int, *int, string], funcs: []any{func(l int, r *int) string { return showPair(&l, r) }}},
	{true, true}:   {typed: Join[*int, *int, string], funcs: []any{showPair}},
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	lefts, leftRows := randomRows(3, 500, 400)
	repeated, rightRows := randomRows(4, 600, 500)
	unique := slices.Compact(slices.Sorted(slices.Values(repeated)))
	for _, rights := range [][]string{repeated, unique, nil} {
		inputs := []stream{keyed(lefts, leftRows), keyed(rights, rightRows[:len(rights)])}
		for unmatched, join := range joinKinds {
			for _, params := range []JoinParams{{}, {SortMerge: true}, {Endless: [2]bool{false, true}}, {Endless: [2]bool{true, true}}} {
				params.Unmatched = unmatched
				join.boxed, join.like, join.params = Join[any, any, any], of[string](), flow.Encode(params)
				expectInAnyOrder(t, joinByNestedLoops(lefts, rights, unmatched), inputs, join)
			}
		}
	}
}

func TestIntervalJoinIncludesBothBounds(t *testing.T) {
	lefts := keyed([]string{"a", "b", "a"}, []int{0, 1, 2}).at(20, 10, 10)
	rights := keyed([]string{"a", "a", "a", "a", "c"}, []int{0, 1, 2, 3, 4}).at(13, 8, 7, 14, 10)
	expect(t, []string{"[2 1] @10", "[2 0] @10"}, []stream{lefts, rights}, stage{
		typed: IntervalJoin[int, int, string], boxed: IntervalJoin[any, any, any], like: of[string]().at(),
		funcs: joinKinds[[2]bool{}].funcs, params: flow.Encode(IntervalParams{2 * time.Nanosecond, 3 * time.Nanosecond}),
	})
}

func TestZipEndsWithTheShorterInput(t *testing.T) {
	expect(t, []string{"[1 7]", "[2 8]"}, []stream{of(1, 2, 3, 4), of(7, 8)}, stage{
		typed: Zip[int, int, string], boxed: Zip[any, any, any], like: of[string](), funcs: joinKinds[[2]bool{}].funcs,
	})
}
