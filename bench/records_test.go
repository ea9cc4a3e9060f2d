package bench

import (
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
)

// A loop that is made in another's body keeps no record, which gives the baseline.
const unrecorded = `
func unrecorded(loop func() (*renoir.Stream, *renoir.Stream)) (states, items *renoir.Stream) {
	ignore := func(*int, int) {}
	renoir.Range(0, 0).Replay(0, 0, func(s *renoir.Stream, _ *int) *renoir.Stream {
		states, items = loop()
		return s
	}, ignore, ignore, func(*int) bool { return false })
	return states, items
}`

// loopStatement matches the one in a workload's cell, which ends at the next line that is not indented.
var loopStatement = regexp.MustCompile(`(?m)^(\w+, \w+ := )(.*\.(?:Iterate|Replay)\(.*(?:\n\t.*)*)`)

func named(name string) workload {
	return workloads[slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })]
}

func BenchmarkRecording(b *testing.B) {
	const samples = 7
	for _, name := range []string{"kmeans", "pagerank"} {
		b.Run(name, func(b *testing.B) {
			c := newContest(b, named(name), engine.Auto)
			run(b, c.session, unrecorded)
			plain := loopStatement.ReplaceAllString(c.cell,
				"${1}unrecorded(func() (*renoir.Stream, *renoir.Stream) { return $2 })")
			if plain == c.cell {
				b.Fatal("the cell has no loop")
			}
			run(b, c.session, c.cell)
			run(b, c.session, plain)
			var with, without []time.Duration
			for b.Loop() {
				for range samples {
					with, without = append(with, run(b, c.session, c.cell)), append(without, run(b, c.session, plain))
				}
			}
			b.ReportMetric(median(with)*1e9, "ns/op")
			b.ReportMetric(median(with)/median(without), "x-unrecorded")
		})
	}
}

func BenchmarkContinue(b *testing.B) {
	const samples, oneMore = 5, "more, _ := renoir.LastLoop().Continue(1); more.Count()"
	c := newContest(b, named("kmeans"), engine.Auto)
	run(b, c.session, c.cell)
	run(b, c.session, oneMore)
	var first, continued []time.Duration
	for b.Loop() {
		for range samples {
			first, continued = append(first, run(b, c.session, c.cell)), append(continued, run(b, c.session, oneMore))
		}
	}
	b.ReportMetric(median(continued)*1e9, "ns/op")
	b.ReportMetric(median(continued)/median(first), "x-first-run")
}

// BenchmarkMillionRounds reports all the memory that the session has taken from the system.
func BenchmarkMillionRounds(b *testing.B) {
	debug.FreeOSMemory() // what earlier benchmarks have left
	w := named("rounds")
	w.size = 1_000_000
	c := newContest(b, w, engine.Auto)
	for b.Loop() {
		run(b, c.session, c.cell)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys-memory.HeapReleased)/1e6, "MB")
}
