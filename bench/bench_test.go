package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

func TestMain(m *testing.M) {
	interp.RunChildRole()
	m.Run()
}

// A workload is a cell in testdata, which turns the variables size and input into a result, and its baseline.
type workload struct {
	name     string
	size     int
	generate func(w io.Writer, size int) // nil if it needs no input file
	baseline func(input string, size int) (result string)
}

var workloads = []workload{
	{"wordcount", 12_000_000, writeWords, countWords},
	{"kmeans", 2_000_000, writePoints, clusterPoints},
	{"pagerank", 200_000, writeLinks, rankPages},
	{"pagerank-links", 200_000, writeLinks, rankPages},
	{"collatz", 5_000_000, nil, longestChain},
	{"rounds", 100_000, nil, runRounds},
}

// A contest is a workload that is ready to run in a session.
type contest struct {
	workload
	tb      testing.TB
	session *interp.Session
	input   string
	cell    string
}

func startSession(tb testing.TB, mode engine.Mode) *interp.Session {
	session, err := interp.New(interp.Config{Mode: mode}, view.Writers(io.Discard, io.Discard))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { session.Close() })
	return session
}

func run(tb testing.TB, session *interp.Session, text string) time.Duration {
	tb.Helper()
	start := time.Now()
	if err := session.Run(tb.Context(), interp.Cell{File: "cell", Line: 1, Text: text}); err != nil {
		tb.Fatal(err)
	}
	return time.Since(start)
}

func newContest(tb testing.TB, w workload, mode engine.Mode) *contest {
	cell, err := os.ReadFile(filepath.Join("testdata", w.name+".cells"))
	if err != nil {
		tb.Fatal(err)
	}
	c := &contest{w, tb, startSession(tb, mode), filepath.Join(tb.TempDir(), "input"), string(cell)}
	if w.generate != nil {
		if err := writeInput(c.input, func(out io.Writer) { w.generate(out, w.size) }); err != nil {
			tb.Fatal(err)
		}
	}
	run(tb, c.session, fmt.Sprintf("input, size := %q, %d", c.input, w.size))
	return c
}

func (c *contest) round() (cell, baseline time.Duration) {
	start := time.Now()
	want := c.baseline(c.input, c.size)
	baseline = time.Since(start)
	cell = run(c.tb, c.session, c.cell)
	requireResult(c.tb, c.session, want)
	return cell, baseline
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

// BenchmarkWorkloads uses the default mode, with the job's program built.
func BenchmarkWorkloads(b *testing.B) {
	const samples = 5
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			c := newContest(b, w, engine.Auto)
			c.round()
			var cells, baselines []time.Duration
			for b.Loop() {
				for range samples {
					cell, baseline := c.round()
					cells, baselines = append(cells, cell), append(baselines, baseline)
				}
			}
			b.ReportMetric(median(cells)*1e9, "ns/op")
			b.ReportMetric(median(cells)/median(baselines), "x-baseline")
			if w.name == "rounds" {
				b.ReportMetric(median(cells)*1e6/float64(w.size), "µs/round")
			}
		})
	}
}

func TestCellsAgreeWithTheirBaselines(t *testing.T) {
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			w.size = 120
			newContest(t, w, engine.Interpret).round()
		})
	}
}
