package operator

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
	"github.com/renoir-go/renoir/internal/common/tempdir"
)

var partial = flow.Leeway{Partial: true}

func TestPartialResultsAddUp(t *testing.T) {
	keys, positions := randomRows(6, 3000, 900)
	counts, ints := map[string]int{}, keyedLike[string, int]()
	for _, key := range keys {
		counts[key]++
	}
	expectInAnyOrder(t, linesOf(counts), []stream{keyed(keys, positions)},
		stage{typed: CountByKey, like: ints, leeway: partial},
		stage{typed: SumByKey, params: flow.Encode(true), like: ints})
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

// All keys come before memory is short, and their states then grow to three times the host's budget.
func TestStatesThatKeepGrowingSpill(t *testing.T) {
	const rows, size = 3000, 4 << 10
	keys, _ := randomRows(9, rows, 40)
	texts, stamps := make([]string, rows), make([]int64, rows)
	for i := range rows {
		texts[i], stamps[i] = fmt.Sprint(i, strings.Repeat(" ", size)), int64(i)
	}
	numbers := func(_ renoir.Span, texts []string) []string { return strings.Fields(strings.Join(texts, "")) }
	var stages []stage
	for _, params := range []WindowParams{
		{Kind: CountWindows, Size: 70, Slide: 70}, {Kind: TimeWindows, Size: 2900, Slide: 2900},
		{Kind: TimeWindows, Size: 2800, Slide: 700}, {Kind: SessionWindows, Size: 200},
	} {
		stages = append(stages, stage{
			typed: WindowMap[string, []string], like: keyedLike[string, []string]().at(),
			funcs: []any{numbers}, params: flow.Encode(params),
		})
	}
	stages = append(stages, stage{
		typed: RichMapKeyed[*[]string, string, string, string],
		like:  keyedLike[string, string](), inits: []any{[]string(nil)},
		funcs: []any{func(seen *[]string, _, text string) string {
			*seen = append(*seen, text)
			return strings.TrimSpace((*seen)[len(*seen)/2])
		}},
	})
	input := []stream{keyed(keys, texts).at(stamps...)}
	for i, s := range stages {
		want, _ := setting{batchSize: 50, memory: 1 << 30}.run(t, input, s)
		got, failure := setting{batchSize: 50, memory: hostBudget / 2}.run(t, input, s)
		slices.Sort(want)
		slices.Sort(got)
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("stage %d gives %d results, which differ from the %d with ample memory: %s",
				i, len(got), len(want), failure)
		}
	}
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
	t.Setenv(tempdir.Variable, filepath.Join(t.TempDir(), "missing"))
	input, ints := []stream{keyed(keys, slices.Repeat([]int{1}, len(keys)))}, keyedLike[int, int]()
	stages := []stage{
		{typed: SumByKey, params: flow.Encode(true), like: ints},
		{typed: Filter[int], funcs: []any{func(sum int) bool { return sum == rounds }}, like: ints},
		{typed: Count, like: of[int]()},
	}
	for _, memory := range []int64{1 << 30, 150 << 20} { // the second holds the table, but not the input
		got, failure := (setting{batchSize: 1024, memory: memory}).run(t, input, stages...)
		if !slices.Equal(got, []string{fmt.Sprint(distinct)}) {
			t.Errorf("with %d bytes, %v keys have the right sum: %s", memory, got, failure)
		}
	}
}
