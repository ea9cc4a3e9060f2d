package renoir_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/renoir"
)

// openSession runs a test's jobs on two cores, with short queues.
func openSession(t *testing.T) *experiment.Session {
	d, err := experiment.Open(job.Config{Cores: 2})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	tuning := job.DefaultTuning
	tuning.Batching.Size, tuning.Limits.Credits, tuning.Limits.Backlog = 64, 2, 4096
	d.Tune(tuning)
	return d
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only ages what pools hold
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestEndlessSourcesTakeConstantMemory(t *testing.T) {
	self := func(n int) int { return -n } // tables make room for small numbers whether or not they hold them
	stamped := func(s *renoir.Stream) *renoir.Stream {
		return s.AddTimestamps(func(n int) time.Time { return time.Unix(0, int64(n)) }, 10)
	}
	pipelines := map[string]func(*renoir.Stream) *renoir.Stream{
		"sessions of ever new keys": func(s *renoir.Stream) *renoir.Stream {
			return stamped(s).GroupBy(self).Window(renoir.SessionWindow(5)).Count().DropKey()
		},
		"one long window": func(s *renoir.Stream) *renoir.Stream {
			return stamped(s).WindowAll(renoir.EventTimeWindow(time.Hour, time.Hour)).Count().DropKey()
		},
		"sliding windows": func(s *renoir.Stream) *renoir.Stream {
			return s.WindowAll(renoir.CountWindow(100, 30)).Count().DropKey()
		},
		"interval join": func(s *renoir.Stream) *renoir.Stream {
			return stamped(s).
				IntervalJoin(stamped(renoir.Range(0, 9)), self, self, 5, 5, func(l, _ int) int { return l }).
				Merge(stamped(renoir.Range(0, 9)).IntervalJoin(stamped(s), self, self, 5, 5,
					func(l, _ int) int { return l }))
		},
		"join": func(s *renoir.Stream) *renoir.Stream {
			return renoir.Range(0, 9).OuterJoin(s, self, self, func(_, r *int) int { return *r }).Batch(10)
		},
	}
	for name, pipeline := range pipelines {
		t.Run(name, func(t *testing.T) {
			openSession(t)
			const warm, more = 10_000, 100_000
			var grown int64
			source := renoir.Seq(func(yield func(int) bool) {
				for n := 0; n < warm+more && yield(n); n++ {
					if n == warm {
						grown = -liveHeap()
					}
				}
				grown += liveHeap()
			})
			if pipeline(source).Count() == 0 {
				t.Error("there were no results")
			}
			if grown > 4*more { // an element takes 8 bytes
				t.Errorf("%d elements more took %d bytes more", more, grown)
			}
		})
	}
}

func TestZipHoldsBackAnEndlessSource(t *testing.T) {
	openSession(t)
	var yielded atomic.Int64
	fast := renoir.Seq(func(yield func(int) bool) {
		for yield(int(yielded.Add(1))) {
		}
	})
	slow := renoir.Seq(func(yield func(int) bool) {
		time.Sleep(200 * time.Millisecond)
		yield(0)
	})
	if pairs := fast.Zip(slow, func(l, r int) int { return l + r }).Count(); pairs != 1 || yielded.Load() > 5000 {
		t.Errorf("%d pairs took %d elements", pairs, yielded.Load())
	}
}

func TestMapAsyncHasAsManyCallsUnderWayAsItMay(t *testing.T) {
	openSession(t)
	const calls = 5
	var underWay, excess atomic.Int64
	all := make(chan struct{})
	reached := sync.OnceFunc(func() { close(all) })
	renoir.Range(0, 200).Replication(renoir.One).MapAsync(calls, func(n int) int {
		defer underWay.Add(-1)
		if now := underWay.Add(1); now == calls {
			reached()
		} else if now > calls {
			excess.Add(1)
		}
		<-all
		return n
	}).Count()
	if excess.Load() > 0 {
		t.Errorf("%d calls were too many", excess.Load())
	}
}

func TestChanTakesNothingAfterItsJob(t *testing.T) {
	openSession(t)
	ch := make(chan int, 1)
	ch <- 1
	renoir.Chan(ch).Limit(1).Count()
	ch <- 2
	close(ch)
	var got int
	renoir.Chan(ch).Last(&got)
	if got != 2 {
		t.Errorf("the second job got %d", got)
	}
}

func TestDeltaRoundsMoveOnlyWhatHasChanged(t *testing.T) {
	d := openSession(t)
	self := func(n int) int { return n }
	moved := func(rounds int) (elements int64) {
		// One vertex of a long path is reached in each round.
		path := renoir.Range(0, 5000)
		states, _ := path.GroupBy(self).Map(func(v, _ int) bool { return v == 0 }).DeltaIterate(rounds,
			func(changed *renoir.Keyed) *renoir.Keyed {
				return changed.Filter(func(_ int, reached bool) bool { return reached }).
					Unkey(func(v int, _ bool) int { return v }).
					Join(path, self, self, func(v, _ int) int { return v + 1 }).GroupBy(self)
			},
			func(reached *bool, _ int) bool { *reached = true; return true })
		if ran := states.Count(); ran != rounds {
			t.Fatalf("%d rounds ran, not %d", ran, rounds)
		}
		for _, block := range d.LastStats().Blocks {
			for _, replica := range block.Replicas {
				elements += replica.In
			}
		}
		return elements
	}
	if perRound := (moved(110) - moved(10)) / 100; perRound < 1 || perRound > 20 {
		t.Errorf("a round with one change moved %d elements", perRound)
	}
}
