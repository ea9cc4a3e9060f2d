package engine_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/interp"
)

const rowsForFiles = 50_000

// convertCell writes a Parquet file, and then runs a job that turns it into CSV.
func convertCell(folder string) string {
	return fmt.Sprintf(`
type Row struct{ ID int; Text string }
in, out := %q, %q
renoir.Range(0, %d).Map(func(n int) Row { return Row{n, strconv.Itoa(n)} }).WriteParquet(in)
renoir.Parquet(in, Row{}).Filter(func(r Row) bool { return r.ID%%2 == 0 }).WriteCSV(out)`,
		filepath.Join(folder, "in.parquet"), filepath.Join(folder, "out.csv"), rowsForFiles)
}

func checkConverted(s *session) {
	s.t.Helper()
	got := s.run(`
var rows []Row
renoir.CSV(out, Row{}).Collect(&rows)
fmt.Println(len(rows), slices.IsSortedFunc(rows, func(a, b Row) int { return a.ID - b.ID }), rows[len(rows)-1])`).output
	if want := fmt.Sprintf("%d true {%d %[2]d}", rowsForFiles/2, rowsForFiles-2); got != want {
		s.t.Errorf("the file holds %s, want %s", got, want)
	}
}

func TestRowsAreDecodedAndEncodedOnTheirReplicas(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			s := startSession(t, c.Config)
			s.run(convertCell(t.TempDir()))
			blocks := lastStats().Blocks
			if got := blocks[0].Operators; !slices.Equal(got, []string{"Parquet", "Filter", "WriteCSV"}) {
				t.Errorf("the first block runs %v", got)
			}
			for _, block := range blocks[1:] {
				for _, replica := range block.Replicas {
					if replica.In > 2 {
						t.Errorf("%d elements went to %v, which is more than a part's chunks",
							replica.In, block.Operators)
					}
				}
			}
			checkConverted(s)
		})
	}
}

func TestWithoutModulesTheSessionReadsAndClosuresAreStillCompiled(t *testing.T) {
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv(gotool.CacheVariable, t.TempDir())
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 2})
	notes := s.run(convertCell(t.TempDir())).notes
	if len(notes) != 1 || !strings.Contains(notes[0], "module cache") {
		t.Errorf("the notes are %q", notes)
	}
	stats := lastStats()
	got := stats.Blocks[1].Operators
	if stats.Mode != engine.Native || !slices.Equal(got, []string{"Filter", "WriteCSV"}) {
		t.Errorf("in mode %v, the second block runs %v", stats.Mode, got)
	}
	checkConverted(s)
}

func TestStatsSayWhatWasLeftUnread(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(fmt.Sprintf(`
type Row struct{ A, B, C int }
folder := %q
for i := range 3 {
	renoir.Slice([]Row{{i, i, i}}).WriteParquet(fmt.Sprint(folder, "/", i))
}
rows, least := renoir.Parquet(folder+"/*", Row{}), 2`, t.TempDir()))
	for job, want := range map[string]string{
		`rows.Filter(func(r Row) bool { return r.A >= least }).Count()`:                                     "2 of 3 fields and 2 of 3 row groups",
		`rows.Filter(func(r Row) bool { fmt.Print(); return r.A >= least }).Count()`:                        "2 of 3 fields",
		`rows.Filter(func(r Row) bool { return r.A > 0 }).Collect(new([]Row))`:                              "1 of 3 row groups",
		`rows.Map(func(r any) bool { return r == nil }).Count()`:                                            "",
		`renoir.Parquet(folder+"/*", Row{}, renoir.SkipBadRows).Count()`:                                    "",
		`rows.GroupBySum(func(r Row) int { return r.A }, func(r Row) int { return r.C }).DropKey().Count()`: "1 of 3 fields",
	} {
		s.run(job)
		if got := lastStats().Blocks[0].Unread; got != want {
			t.Errorf("%s\nleaves %q unread, want %q", job, got, want)
		}
	}
}

func TestAJobFailsIfItsFileIsRewrittenAfterItWasRead(t *testing.T) {
	s := startSession(t, configurations[0].Config)
	s.run(fmt.Sprintf("path := %q", filepath.Join(t.TempDir(), "in.txt")) + `
		func readWhile(change func()) {
			os.WriteFile(path, []byte("old\n"), 0o600)
			os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))
			renoir.Lines(path).Fold(0, func(*int, string) {}).ForEach(func(int) { change() })
		}`)
	got := s.try(`readWhile(func() { os.WriteFile(path, []byte("new\n"), 0o600) })`)
	if got.err == nil || !strings.Contains(got.err.Error(), "it was rewritten while the job ran") {
		t.Errorf("got %v", got.err)
	}
	s.run(`readWhile(func() { os.WriteFile(path, []byte("old\nand more\n"), 0o600) })`)
	s.run(`readWhile(func() { os.Remove(path) })`)
}
