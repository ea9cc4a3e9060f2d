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
	{true, false}: {
		typed: Join[int, *int, string], funcs: []any{func(l int, r *int) string { return showPair(&l, r) }},
	},
	{true, true}: {typed: Join[*int, *int, string], funcs: []any{showPair}},
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	lefts, leftRows := randomRows(3, 500, 400)
	repeated, rightRows := randomRows(4, 600, 500)
	unique := slices.Compact(slices.Sorted(slices.Values(repeated)))
	for _, rights := range [][]string{repeated, unique, nil} {
		inputs := []stream{keyed(lefts, leftRows), keyed(rights, rightRows[:len(rights)])}
		for unmatched, join := range joinKinds {
			for _, params := range []JoinParams{
				{}, {SortMerge: true}, {Endless: [2]bool{false, true}}, {Endless: [2]bool{true, true}},
			} {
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
		funcs:  joinKinds[[2]bool{}].funcs,
		params: flow.Encode(IntervalParams{2 * time.Nanosecond, 3 * time.Nanosecond}),
	})
}

func TestZipEndsWithTheShorterInput(t *testing.T) {
	expect(t, []string{"[1 7]", "[2 8]"}, []stream{of(1, 2, 3, 4), of(7, 8)}, stage{
		typed: Zip[int, int, string], boxed: Zip[any, any, any], like: of[string](), funcs: joinKinds[[2]bool{}].funcs,
	})
}

// takingFirst makes an operator take one of its inputs whole before the other.
func takingFirst(side int, constructor flow.Constructor) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		op, ended := constructor(c), false
		op.Wants = func(input int) bool { return input == side || ended }
		op.InputEnd = func(int) { ended = true }
		return op
	}
}

func TestIntervalJoinPairsLateElementsWhileItCan(t *testing.T) {
	timed := func(live bool, times ...int) stream {
		s := keyed(make([]bool, len(times)), times)
		for _, time := range times {
			s.stamps = append(s.stamps, int64(time))
		}
		s.live = live
		return s
	}
	joining := func(first int) stage {
		return stage{
			typed: takingFirst(first, IntervalJoin[int, int, string]), like: of[string](),
			funcs: joinKinds[[2]bool{}].funcs, params: flow.Encode(IntervalParams{Before: 2, After: 5}),
		}
	}
	expectInAnyOrder(t, []string{"[10 11]", "[20 19]", "[17 19]", "[17 15]", "[10 15]"},
		[]stream{timed(true, 10, 20, 17, 12), timed(false, 11, 15, 19)}, joining(right))
	expectInAnyOrder(t, []string{"[10 11]", "[17 20]", "[17 21]", "[17 15]", "[18 20]", "[18 21]"},
		[]stream{timed(false, 10, 17, 18), timed(true, 11, 20, 21, 15, 9, 40)}, joining(left))
}
