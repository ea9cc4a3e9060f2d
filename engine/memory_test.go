package engine_test

import (
	"os"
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
