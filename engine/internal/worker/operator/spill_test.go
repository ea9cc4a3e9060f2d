package operator

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

var partial = flow.Leeway{Partial: true}

func TestPartialResultsAddUp(t *testing.T) {
	keys, positions := randomRows(6, 3000, 900)
	counts, ints := map[string]int{}, keyedLike[string, int]()
	for _, key := range keys {
		counts[key]++
	}
	expectInAnyOrder(t, linesOf(counts), []stream{keyed(keys, positions)},
		stage{typed: CountByKey, like: ints, leeway: partial}, stage{typed: SumByKey, params: flow.Encode(true), like: ints})
}

func TestAggregatingStopsWhereItReducesNothing(t *testing.T) {
	const repeated = 1000
	keys := make([]int, trialKeys+2*repeated)
	for i := range trialKeys + repeated {
		keys[i] = -i
	}
	for _, s := range []stage{
		{typed: CountByKey, like: keyedLike[int, int](), leeway: partial},
		{typed: SumByKey, params: flow.Encode(false), like: keyedLike[int, int64](), leeway: partial},
	} {
		lines, failure := settings[0].run(t, []stream{keyed(keys, slices.Repeat([]int{1}, len(keys)))}, s)
		if len(lines) != len(keys) || lines[len(lines)-1] != "0: 1" {
			t.Errorf("%d rows give %d results: %s", len(keys), len(lines), failure)
		}
	}
}

func TestWindowsOfManyKeysSpill(t *testing.T) {
	keys, positions := randomRows(7, 3000, 900)
	var stamps []int64
	groups := map[string][]int{}
	for i, key := range keys {
		stamps = append(stamps, int64(i))
		window := fmt.Sprint(key, ": %v @", i/2000*2000+1999)
		groups[window] = append(groups[window], i)
	}
	var want []string
	for window, values := range groups {
		want = append(want, fmt.Sprintf(window, values))
	}
	expectInAnyOrder(t, want, []stream{keyed(keys, positions).at(stamps...)},
		listing(WindowParams{Kind: TimeWindows, Size: 2000, Slide: 2000}))
}

func TestOnlyWhatCannotSpillFails(t *testing.T) {
	const rows, size = 80, hostBudget / 32
	keys, positions := randomRows(8, rows, 1e9)
	growing := stage{
		typed: FoldByKey[string, int], like: keyedLike[string, string](), inits: []any{""},
		funcs: []any{func(text *string, _ int) { *text += strings.Repeat("x", size) }},
	}
	measuring := stage{typed: Map[string, int], funcs: []any{func(s string) int { return len(s) }}, like: of[int]()}
	tight := setting{batchSize: 1, memory: hostBudget}
	if lines, failure := tight.run(t, []stream{keyed(keys, positions)}, growing, measuring); len(lines) != rows {
		t.Errorf("%d keys give %d results: %s", rows, len(lines), failure)
	}

	large, same := slices.Repeat([]string{strings.Repeat("x", size)}, rows), make([]string, rows)
	expectFailure(t, "memory budget of 4MB", []stream{keyed(same, positions)}, growing)
	join := stage{
		typed: Join[int, string, int], funcs: []any{func(int, string) int { return 0 }}, like: of[int](),
		params: flow.Encode(JoinParams{Endless: [2]bool{true, false}}),
	}
	expectFailure(t, "add the option SortMerge", []stream{keyed(keys, positions), keyed(keys, large)}, join)
}

func TestATableThatIsDividedForSpeedNeedsNoDisk(t *testing.T) {
	const distinct, rounds = trialKeys + 5000, 8
	var keys []int
	for range rounds {
		for key := range distinct {
			keys = append(keys, -key)
		}
	}
	t.Setenv(flow.TempFolderVariable, filepath.Join(t.TempDir(), "missing"))
	input, ints := []stream{keyed(keys, slices.Repeat([]int{1}, len(keys)))}, keyedLike[int, int]()
	stages := []stage{
		{typed: SumByKey, params: flow.Encode(true), like: ints},
		{typed: Filter[int], funcs: []any{func(sum int) bool { return sum == rounds }}, like: ints},
		{typed: Count, like: of[int]()},
	}
	for _, memory := range []int64{1 << 30, 150 << 20} { // the second holds the table, but not the input
		if got, failure := (setting{batchSize: 1024, memory: memory}).run(t, input, stages...); !slices.Equal(got, []string{fmt.Sprint(distinct)}) {
			t.Errorf("with %d bytes, %v keys have the right sum: %s", memory, got, failure)
		}
	}
}
