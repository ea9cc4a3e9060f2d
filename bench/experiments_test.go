package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
)

// BenchmarkKeep gives each kept run an empty folder, or it would only read the one before.
func BenchmarkKeep(b *testing.B) {
	const samples = 5
	for _, name := range []string{"kmeans", "pagerank"} {
		b.Run(name, func(b *testing.B) {
			c := newContest(b, named(name), engine.Auto)
			loop := loopStatement.FindString(c.cell)
			kept := func() string {
				withKeep := fmt.Sprintf("%s, renoir.Keep(%q))", strings.TrimSuffix(loop, ")"), b.TempDir())
				return strings.Replace(c.cell, loop, withKeep, 1)
			}
			run(b, c.session, c.cell)
			run(b, c.session, kept())
			var with, without []time.Duration
			for b.Loop() {
				for range samples {
					with = append(with, run(b, c.session, kept()))
					without = append(without, run(b, c.session, c.cell))
				}
			}
			b.ReportMetric(median(with)*1e9, "ns/op")
			b.ReportMetric(median(with)/median(without), "x-unkept")
		})
	}
}

// training is logistic regression on a million rows.
const training = `
type Weights [8]float64
rows := renoir.Range(0, 1e6).Map(func(n int) Weights { return Weights{float64(n%97) / 97, 1, 2, 3, 4, 5, 6, 7} }).Cache()
func train(rounds int, options ...renoir.Option) *renoir.Stream {
	gradients := func(rows *renoir.Stream, w *Weights) *renoir.Stream {
		return rows.Map(func(x Weights) Weights {
			z := 0.0
			for i := range x {
				z += w[i] * x[i]
			}
			miss := math.Round(x[0]) - 1/(1+math.Exp(-z))
			for i := range x {
				x[i] *= miss
			}
			return x
		})
	}
	add := func(sum *Weights, g Weights) {
		for i := range g {
			sum[i] += g[i]
		}
	}
	step := func(w *Weights, sum Weights) {
		for i := range sum {
			w[i] += sum[i] * 1e-9
		}
	}
	states, _ := rows.Replay(rounds, Weights{}, gradients, add, step, func(*Weights) bool { return true },
		append(options, renoir.SumDeltas)...)
	return states
}`

// BenchmarkMiniBatches leaves out what a loop costs up to the end of its first round.
func BenchmarkMiniBatches(b *testing.B) {
	const samples = 5
	session := startSession(b, engine.Native)
	run(b, session, training)
	perRound := func(rounds int, option string) time.Duration {
		long := run(b, session, fmt.Sprintf("train(%d, %s).Loop()", 1+rounds, option))
		short := run(b, session, fmt.Sprintf("train(1, %s).Loop()", option))
		return (long - short) / time.Duration(rounds)
	}
	const mini = "renoir.MiniBatches(100)"
	perRound(1, "")
	perRound(1, mini)
	var parts, wholes []time.Duration
	for b.Loop() {
		for range samples {
			parts = append(parts, perRound(1000, mini))
			wholes = append(wholes, perRound(20, ""))
		}
	}
	b.ReportMetric(median(parts)*1e9, "ns/op")
	b.ReportMetric(median(parts)/median(wholes), "x-full-round")
}

// BenchmarkCellBesideAJob times a trivial cell while a compiled loop uses every core.
func BenchmarkCellBesideAJob(b *testing.B) {
	const samples = 50
	session := startSession(b, engine.Native)
	run(b, session, training)
	sample := func() (times []time.Duration) {
		for i := range samples {
			time.Sleep(20 * time.Millisecond) // a user's cell finds the session asleep
			times = append(times, run(b, session, fmt.Sprintf("x := %d; x + 1", i)))
		}
		return times
	}
	idle := sample()
	run(b, session, `
		job := renoir.Start(func() { train(math.MaxInt).Last(new(Weights)) })
		for !job.Done() && (job.Loop() == nil || job.Loop().Rounds() == 0) {
			time.Sleep(10 * time.Millisecond)
		}`)
	var busy []time.Duration
	for b.Loop() {
		busy = append(busy, sample()...)
	}
	run(b, session, `if job.Done() { panic(job.Wait()) }; job.Stop()`)
	b.ReportMetric(median(busy)*1e9, "ns/op")
	b.ReportMetric(slices.Max(busy).Seconds()*1e3, "ms-slowest")
	b.ReportMetric(median(busy)/median(idle), "x-idle")
}
