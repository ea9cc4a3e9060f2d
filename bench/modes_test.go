package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
)

// sumJob's code differs for each tag, so that no program has been built for it.
func sumJob(elements int, tag int64) string {
	return fmt.Sprintf("renoir.Range(0, %d).Map(func(n int) int { return n ^ %d }).ReduceAssoc(func(a, b int) int { return a + b }).Count()", elements, tag)
}

// BenchmarkBuild times a job's first run, less its second.
func BenchmarkBuild(b *testing.B) {
	for _, mode := range []engine.Mode{engine.Native, engine.Auto} {
		b.Run(mode.String(), func(b *testing.B) {
			const elements = 10_000_000
			session := startSession(b, mode)
			run(b, session, sumJob(elements, 0)) // so that Go's own cache is warm
			var extra []time.Duration
			for b.Loop() {
				job := sumJob(elements, time.Now().UnixNano())
				first := run(b, session, job)
				extra = append(extra, first-run(b, session, job))
			}
			b.ReportMetric(median(extra)*1e9, "ns/op")
		})
	}
}

// BenchmarkAuto times a new job in auto mode, and says how that compares with the better of the other modes.
func BenchmarkAuto(b *testing.B) {
	const mostInterpreted = 1_000_000
	for elements := 10; elements <= 100_000_000; elements *= 10 {
		b.Run(fmt.Sprint(elements), func(b *testing.B) {
			session := startSession(b, engine.Native)
			run(b, session, sumJob(1, 0))
			times := map[string][]time.Duration{}
			for b.Loop() {
				for _, mode := range []string{"auto", "native", "interpret"} {
					if run(b, session, "%mode "+mode); mode != "interpret" || elements <= mostInterpreted {
						times[mode] = append(times[mode], run(b, session, sumJob(elements, time.Now().UnixNano())))
					}
				}
			}
			better := median(times["native"])
			if elements <= mostInterpreted {
				better = min(better, median(times["interpret"]))
			}
			b.ReportMetric(median(times["auto"])*1e9, "ns/op")
			b.ReportMetric(median(times["auto"])/better, "x-better-mode")
		})
	}
}
