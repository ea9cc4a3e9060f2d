package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

// An everydayJob is one cell of testdata/everyday/jobs.cells.
type everydayJob struct{ name, cell string }

// A shop is a folder of sales, with a session and DuckDB that both work in it.
type shop struct {
	jobs      []everydayJob
	session   *interp.Session
	baselines []string // the command
}

func openShop(tb testing.TB, rows int, mode engine.Mode) *shop {
	python := os.Getenv("READERS_PYTHON")
	if python == "" {
		tb.Skip("this needs DuckDB: set READERS_PYTHON=$(.ci/install-readers)")
	}
	folder, err := filepath.Abs("testdata/everyday")
	if err != nil {
		tb.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(folder, "jobs.cells"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Chdir(tb.TempDir())
	s := &shop{session: startSession(tb, mode), baselines: []string{python, filepath.Join(folder, "baselines.py")}}
	s.python(tb, "make", strconv.Itoa(rows))

	cells := strings.Split(string(text), "\n// %% ")
	run(tb, s.session, cells[0])
	for _, cell := range cells[1:] {
		name, cell, _ := strings.Cut(cell, "\n")
		s.jobs = append(s.jobs, everydayJob{name, cell})
	}
	return s
}

func (s *shop) python(tb testing.TB, arguments ...string) string {
	command := exec.Command(s.baselines[0], append(s.baselines[1:], arguments...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		tb.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

func (s *shop) round(tb testing.TB, job everydayJob) (cell, baseline time.Duration) {
	seconds, want, _ := strings.Cut(s.python(tb, "run", job.name), " ")
	baseline, err := time.ParseDuration(seconds + "s")
	if err != nil {
		tb.Fatal(err)
	}
	cell = run(tb, s.session, job.cell)
	requireResult(tb, s.session, want)
	return cell, baseline
}

func requireResult(tb testing.TB, session *interp.Session, want string) {
	const check = "if result != %q { panic(`the baseline has `+%[1]q+` where the cell has `+result) }"
	run(tb, session, fmt.Sprintf(check, want))
}

// BenchmarkEveryday uses the default mode. Its first run of a job builds the program, and is reported apart.
func BenchmarkEveryday(b *testing.B) {
	const rows, samples = 10_000_000, 3
	b.Setenv("RENOIR_CACHE", b.TempDir()) // or an earlier benchmark's programs would serve
	s := openShop(b, rows, engine.Auto)
	for _, job := range s.jobs {
		b.Run(job.name, func(b *testing.B) {
			first, _ := s.round(b, job)
			var cells, baselines []time.Duration
			for b.Loop() {
				for range samples {
					cell, baseline := s.round(b, job)
					cells, baselines = append(cells, cell), append(baselines, baseline)
				}
			}
			b.ReportMetric(median(cells)*1e9, "ns/op")
			b.ReportMetric(median(cells)/median(baselines), "x-baseline")
			b.ReportMetric(first.Seconds(), "s-first-run")
		})
	}
}

func TestEverydayJobsAgreeWithDuckDB(t *testing.T) {
	s := openShop(t, 1000, engine.Interpret)
	for _, job := range s.jobs {
		t.Run(job.name, func(t *testing.T) { s.round(t, job) })
	}
}
