package operator

import (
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

	expect(t, []string{"a: [1 2] @3", "a: [4 5] @30"}, input, listing(WindowParams{Kind: CountWindows, Size: 2, Slide: 2}))
	expect(t, []string{"a: [1 2 4] @9", "a: [2 4 5] @30"}, input, listing(WindowParams{Kind: CountWindows, Size: 3, Slide: 1}))
	expect(t, []string{"a: [1] @12", "a: [1 2] @3", "b: [3] @4", "a: [2 4] @9", "a: [4 5] @30"}, input,
		listing(WindowParams{Kind: LastKWindows, Size: 2}))
	expect(t, []string{"a: [2 4] @9", "b: [3] @9", "a: [1] @19", "a: [5] @39"}, input,
		inTime, listing(WindowParams{Kind: TimeWindows, Size: 10, Slide: 10}))
	expect(t, []string{"a: [2 4] @9", "b: [3] @9", "a: [2 4 1] @19", "b: [3] @19", "a: [1] @29", "a: [5] @39", "a: [5] @49"}, input,
		inTime, listing(WindowParams{Kind: TimeWindows, Size: 20, Slide: 10}))
	expect(t, []string{"a: [2] @3", "a: [5] @33"}, input, inTime, listing(WindowParams{Kind: TimeWindows, Size: 4, Slide: 30}))
	expect(t, []string{"a: [2] @8", "b: [3] @9", "a: [4 1] @17", "a: [5] @35"}, input,
		inTime, listing(WindowParams{Kind: SessionWindows, Size: 6}))
}
