package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
)

// A jobKind is a cell with a verb for the number of elements and one for a tag.
type jobKind string

const (
	sumJob   jobKind = "renoir.Range(0, %d).Map(func(n int) int { return n ^ %d }).ReduceAssoc(func(a, b int) int { return a + b }).Count()"
	groupJob jobKind = "renoir.Range(0, %d).GroupByCount(func(n int) int { return (n ^ %d) & 1023 }).Unkey(func(_, n int) int { return n }).Count()"
	joinJob  jobKind = `renoir.Range(0, %d).Join(renoir.Range(0, 16), func(n int) int { return (n ^ %d) & 15 }, func(n int) int { return n },
		func(a, b int) int { return a + b }).Count()`
	loopJob jobKind = `states, _ := renoir.Range(0, %d/10).Replay(10, 0, func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(func(n int) int { return n ^ %d }) },
		func(sum *int, n int) { *sum += n }, func(total *int, sum int) { *total += sum }, func(*int) bool { return true }); states.Count()`
)

// code differs for each tag, so that no program has been built for it.
func (k jobKind) code(elements int, tag int64) string { return fmt.Sprintf(string(k), elements, tag) }

// BenchmarkBuild times a job's first run, less its second.
func BenchmarkBuild(b *testing.B) {
	for _, mode := range []engine.Mode{engine.Native, engine.Auto} {
		b.Run(mode.String(), func(b *testing.B) {
			const elements = 10_000_000
			session := startSession(b, mode)
			run(b, session, sumJob.code(elements, 0)) // so that Go's own cache is warm
			var extra []time.Duration
			for b.Loop() {
				job := sumJob.code(elements, time.Now().UnixNano())
				first := run(b, session, job)
				extra = append(extra, first-run(b, session, job))
			}
			b.ReportMetric(median(extra)*1e9, "ns/op")
		})
	}
}

// BenchmarkAuto times a new job in auto mode against the better of the other modes. It may take
// 1.5 times as long, plus 0.1 s. That is hardest where interpreting takes about as long as a build.
func BenchmarkAuto(b *testing.B) {
	crossover := []int{50_000, 150_000, 400_000}
	for _, kind := range []struct {
		name  string
		job   jobKind
		sizes []int
	}{
		{"sum", sumJob, slices.Concat([]int{10, 1000}, crossover, []int{1_000_000, 100_000_000})},
		{"group", groupJob, crossover},
		{"join", joinJob, crossover},
		{"loop", loopJob, crossover},
	} {
		for _, elements := range kind.sizes {
			b.Run(fmt.Sprint(kind.name, "/", elements), func(b *testing.B) { compareModes(b, kind.job, elements) })
		}
	}
}

func compareModes(b *testing.B, job jobKind, elements int) {
	const samples, mostInterpreted = 3, 1_000_000
	session := startSession(b, engine.Native)
	run(b, session, job.code(10, 0))
	times := map[string][]time.Duration{}
	for b.Loop() {
		for range samples {
			for _, mode := range []string{"auto", "native", "interpret"} {
				run(b, session, "%mode "+mode)
				if mode != "interpret" || elements <= mostInterpreted {
					times[mode] = append(times[mode], run(b, session, job.code(elements, time.Now().UnixNano())))
				}
			}
		}
	}
	auto, better := median(times["auto"]), median(times["native"])
	if elements <= mostInterpreted {
		better = min(better, median(times["interpret"]))
	}
	b.ReportMetric(auto*1e9, "ns/op")
	b.ReportMetric(auto/better, "x-better-mode")
	b.ReportMetric(auto/(1.5*better+0.1), "x-allowed")
}
