package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

// largeJobs has 48 MB of rows, and jobs that each hold them all.
const largeJobs = `
type Row struct {
	N    int
	Text string
}
const count = 3000
rows := renoir.Range(0, count).BatchMode(32, time.Second).Map(func(n int) Row { return Row{n * 7 % count, strings.Repeat("x", 16<<10)} })
number := func(r Row) int { return r.N }
jobs := func() {
	var sorted, unique []int
	var lengths map[int]int
	var pairs int
	joined, _ := renoir.Range(0, count).Replay(2, 0,
		func(s *renoir.Stream, _ *int) *renoir.Stream {
			return s.Join(rows, func(n int) int { return n }, number, func(int, Row) int { return 1 })
		},
		func(d *int, n int) { *d += n }, func(s *int, d int) { *s += d }, func(*int) bool { return true })
	joined.Last(&pairs)
	renoir.Execute(func() {
		rows.SortedBy(func(a, b Row) int { return a.N - b.N }).Map(number).Collect(&sorted)
		rows.Unique().Enumerate(func(i int, r Row) int { return r.N - i*7%count }).Collect(&unique)
		rows.GroupBy(func(r Row) int { return r.N % 500 }).Fold("", func(all *string, r Row) { *all += r.Text }).
			Map(func(_ int, all string) int { return len(all) }).Collect(&lengths)
	})
	fmt.Println(pairs, len(sorted), slices.IsSorted(sorted), len(unique), slices.Compact(unique), len(lengths), lengths[499]>>10)
}`

func TestJobsSpillUnderTheBudget(t *testing.T) {
	for name, config := range map[string]interp.Config{
		"interpret": {Mode: engine.Interpret, Cores: 2},
		"peers":     {Mode: engine.Native, Cores: 1, Cluster: cluster.Config{LocalPeers: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			config.Memory = 16 << 20
			s := startSession(t, config)
			s.run(largeJobs)
			got := s.run("jobs()")
			if got.output != "6000 3000 true 3000 [0] 500 96" {
				t.Errorf("the jobs give %s", got.output)
			}
			for _, operator := range []string{"Join", "SortedBy", "Unique", "Fold"} {
				if !slices.Contains(got.notes, operator+" spills to disk, to stay within the memory budget of 16MB; %memory changes that") {
					t.Errorf("no note is about %s: %q", operator, got.notes)
				}
			}
			left, _ := os.ReadDir(os.Getenv("RENOIR_TMPDIR"))
			if slices.ContainsFunc(left, func(f os.DirEntry) bool { return strings.Contains(f.Name(), "spill") }) {
				t.Errorf("files are left: %v", left)
			}
		})
	}
}

func TestWhatCannotSpillFailsUntilTheBudgetIsRaised(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run("%memory 16MB")
	s.run(largeJobs)
	const job = "rows.Join(rows, number, number, func(a, b Row) int { return 1 }, renoir.BroadcastRight).Count()"
	err := s.try(job).err
	if err == nil || !strings.Contains(err.Error(), "Join") || !strings.Contains(err.Error(), "memory budget of 16MB") {
		t.Errorf("the job gives %v", err)
	}
	s.run("%memory 1GB")
	if got := s.run(job); got.output != "3000" || len(got.notes) > 0 {
		t.Errorf("with more memory the job gives %+v", got)
	}
}

// partsOfTexts has rows with a few bytes each of 64 MB of text. The last one notes by how much the heap has grown.
const partsOfTexts = `
type Row struct {
	N    int
	Word string
}
type Words struct {
	N        int
	Distinct int    ` + "`agg:\"distinct(Word)\"`" + `
	Last     string ` + "`agg:\"last(Word)\"`" + `
}
heapMB := func() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc >> 20)
}
const count = 8192
var before, grown int
rows := renoir.Range(0, count).BatchMode(128, time.Second).Map(func(n int) Row {
	switch n {
	case 0:
		before = heapMB()
	case count - 1:
		grown = heapMB() - before
	}
	return Row{n, strings.Repeat(fmt.Sprintf("%8d", n), 1<<10)[:8]}
})
number := func(r Row) int { return r.N }
byWord := func(a, b Row) int { return strings.Compare(a.Word, b.Word) }
stamped := rows.AddTimestamps(func(Row) time.Time { return time.Unix(0, 0) }, 0)
hourly := renoir.EventTimeWindow(time.Hour, time.Hour)`

func TestPartsOfTextsDoNotKeepTheRestAlive(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 1, Memory: 16 << 20})
	s.run(partsOfTexts)
	for _, job := range []string{
		"rows.SortedBy(byWord)",
		"rows.Unique()",
		"renoir.Range(0, count).Join(rows, func(n int) int { return n }, number, func(_ int, r Row) Row { return r })",
		"rows.GroupByReduce(number, func(a, _ Row) Row { return a })",
		"rows.GroupBy(number).Fold([]string(nil), func(words *[]string, r Row) { *words = append(*words, r.Word) })",
		"rows.GroupBy(number).RichMap(``, func(word *string, _ int, r Row) int { *word = r.Word; return 0 })",
		"rows.GroupBy(number).SortedLimitBy(byWord, 1)",
		"stamped.GroupBy(number).Window(hourly).Min(byWord)",
		"rows.GroupBy(number).Window(renoir.LastKWindow(2)).First()",
		"rows.Summarize(Words{})",
	} {
		var count, grown int
		if _, err := fmt.Sscan(s.run("fmt.Println("+job+".Count(), grown)").output, &count, &grown); err != nil {
			t.Fatal(err)
		}
		if count != 8192 || grown > 24 {
			t.Errorf("%s has %d results, and takes %d MB", job, count, grown)
		}
	}
}

func TestLoopsOfASweepShareTheirInputAndTable(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(`
table := make([]byte, 16<<20)
rand.NewChaCha8([32]byte{}).Read(table)
input := renoir.Range(0, 64).Map(func(n int) string { return strings.Repeat("x", n<<12) }) // 8 MB
sweep := func(rates ...int) []*renoir.Loop {
	return renoir.Sweep(rates, func(rate int) *renoir.Stream {
		states, _ := input.Replay(1, 0,
			func(s *renoir.Stream, _ *int) *renoir.Stream {
				return s.Map(func(text string) int { return rate*len(text) + int(table[len(text)]) })
			},
			func(d *int, n int) { *d += n }, func(sum *int, d int) { *sum += d }, func(*int) bool { return true })
		return states
	})
}
first := sweep(1)`)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	s.run("more := sweep(2, 3, 4, 5, 6, 7)")
	if grown := heap() - before; grown > 24<<20 {
		t.Errorf("six more loops take %d MB, where copies of the input alone would take 48", grown>>20)
	}
	const again = `
var recorded, sum int
more[5].State(1, &recorded)
clear(table)
more[5].Items(1).ReduceAssoc(func(a, b int) int { return a + b }).Last(&sum)
sum == recorded && sum > 7*8000000`
	if got := s.run(again); got.output != "true" {
		t.Errorf("running a round again gives %+v", got)
	}
}

func TestRowsThatWaitHoldOnlyTheFieldsThatAreRead(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(fmt.Sprintf("const path = %q", filepath.Join(t.TempDir(), "rows.parquet")))
	s.run(`
type Row struct {
	ID                                             int
	A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P string
	Small                                          int8
	Tip                                            *int
}
made := renoir.Range(0, 30000).Map(func(n int) Row { return Row{ID: n, A: fmt.Sprint(n % 7), Small: int8(n), Tip: &n} })
made.WriteParquet(path)
jobs := func(rows *renoir.Stream) (sums [2]int) {
	id, twice := func(r Row) int { return r.ID }, func(r Row) int { return 2 * r.ID }
	add := func(a, b int) int { return a + b }
	rows.LeftJoin(rows, twice, id, func(l Row, r *Row) int {
		if r == nil {
			return int(l.Small)
		}
		return *r.Tip
	}).ReduceAssoc(add).Last(&sums[0])
	rows.AddTimestamps(func(r Row) time.Time { return time.Unix(int64(r.ID*37%1000), 0) }, 0).
		GroupBy(func(r Row) string { return r.A }).Window(renoir.EventTimeWindow(time.Minute, time.Minute)).
		Fold(0, func(h *int, r Row) { *h = (*h*31 + r.ID + int(r.Small)) % 1009 }).DropKey().ReduceAssoc(add).Last(&sums[1])
	return sums
}`)
	s.run("%memory 16MB")
	whole, pruned := s.run("jobs(made)"), s.run("jobs(renoir.Parquet(path, Row{}))")
	if whole.output != pruned.output || len(whole.notes) == 0 || len(pruned.notes) > 0 {
		t.Errorf("whole rows, which should spill, give %+v; pruned ones give %+v", whole, pruned)
	}
}
