package display_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/display"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
)

func openEngine(t testing.TB) *engine.Engine {
	e, err := engine.Open(engine.Config{Cores: 3, Observer: present.Observer()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// await waits until the recorder's last item says something.
func (r *recorder) await(t *testing.T, says string) {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if len(r.all()) > 0 && r.last() != nil && strings.Contains(plain(r.last()), says) {
			return
		}
	}
	t.Errorf("nothing said %q", says)
}

// doubling is a loop whose state doubles in each round, after which it calls cond.
func doubling(rounds int, cond func(state *int) bool) *renoir.Stream {
	states, _ := renoir.Range(0, 1).Replay(rounds, 1,
		func(s *renoir.Stream, state *int) *renoir.Stream { return s.Map(func(int) int { return *state }) },
		func(delta *int, n int) { *delta += n },
		func(state *int, delta int) { *state += delta },
		cond,
	)
	return states
}

func always(*int) bool { return true }

func TestStreams(t *testing.T) {
	openEngine(t)
	tr := newTranscript(t, "streams")
	birds := renoir.Slice(penguins(60))
	perSpecies := birds.GroupByCount(func(p penguin) string { return p.Species })
	tr.show("all of a short stream", birds.Limit(3))
	tr.show("an empty stream", renoir.Range(0, 0))
	tr.show("the start of a huge stream", renoir.Range(0, 1<<30).Map(func(n int) int { return n * n }))
	tr.show("a keyed stream", perSpecies)
	tr.show("its bars", display.Bar(perSpecies, "Key", "Value"))
	tr.show("streams in a slice are not run", []any{birds, perSpecies})
	tr.show("states by round", display.Bar(doubling(3, always), "Round", "Value"))

	if got, want := display.Describe(birds).String(), display.Describe(penguins(60)).String(); got != want {
		t.Errorf("the stream gives\n%s\nand the slice\n%s", got, want)
	}
	shuffled := display.Line(birds.Shuffle(), "Seen", "Mass")
	if got, want := shuffled.String(), display.Line(penguins(60), "Seen", "Mass").String(); got != want {
		t.Errorf("the shuffled stream gives\n%s\nand the slice\n%s", got, want)
	}
}

func TestAWrongFieldIsRefusedBeforeAnythingRuns(t *testing.T) {
	openEngine(t)
	var ran atomic.Bool
	s := renoir.Range(0, 9).Map(func(int) point { ran.Store(true); return point{} })
	contains(t, failure(func() { display.Line(s, "X", "Z") }), `no field "Z"`)
	if ran.Load() {
		t.Error("the stream ran")
	}
}

func TestAFailedStreamShowsNothing(t *testing.T) {
	openEngine(t)
	r := record(t)
	s := renoir.Range(0, 9).Map(func(int) (int, error) { return 0, errors.New("no luck") })
	contains(t, failure(func() { display.Show(s) }), "no luck")
	contains(t, failure(func() { display.Histogram(s, "Value") }), "no luck")
	if calls := r.calls(); strings.Contains(calls, "show") || strings.Contains(calls, "finish") {
		t.Errorf("got %s", calls)
	}
}

func TestShownStatesTakeThePlaceOfTheLiveRounds(t *testing.T) {
	openEngine(t)
	r := record(t)
	display.Show(doubling(9, func(state *int) bool {
		if *state == 8 {
			r.await(t, "running: round 2 of at most 9")
		}
		return *state < 32
	}))
	if calls := strings.Replace(r.calls(), " update", "", 1); calls != "live finish" {
		t.Errorf("got %s", calls)
	}
	contains(t, plain(r.last()), "    5     32", "2 → 32", "stopped by the loop's condition")
}

func TestAFailedLoopLeavesItsRoundsButNoResult(t *testing.T) {
	openEngine(t)
	r := record(t)
	states := doubling(9, func(state *int) bool {
		if *state == 8 {
			panic("too large")
		}
		return true
	})
	contains(t, failure(func() { display.Show(states) }), "too large")
	// the engine notes how to go on
	if calls := strings.NewReplacer(" update", "", "note ", "").Replace(r.calls()); calls != "live keep" {
		t.Errorf("got %s", calls)
	}
	contains(t, plain(r.last()), "2 → 4", "2 rounds", "then failed")
}

func TestWatchKeepsTheLatestRows(t *testing.T) {
	openEngine(t)
	r := record(t)
	display.Watch(renoir.Range(0, 100_000))
	contains(t, plain(r.last()), "─\n99990\n", "99999\nlatest 10 of 100,000 rows")
}

func TestWatchShowsRowsAsTheyCome(t *testing.T) {
	openEngine(t)
	r, words := record(t), make(chan string)
	go func() {
		defer close(words)
		words <- "one"
		r.await(t, "one\n1 row so far")
		words <- "two"
	}()
	display.Watch(renoir.Chan(words))
	if calls := strings.Replace(r.calls(), " update", "", 1); calls != "live finish" {
		t.Errorf("got %s", calls)
	}
	contains(t, plain(r.last()), "one\ntwo\n2 rows")
}

func TestShowingAnEndlessStreamStops(t *testing.T) {
	openEngine(t)
	naturals := renoir.Seq(func(yield func(int) bool) {
		for n := 0; yield(n); n++ {
		}
	})
	contains(t, plain(shown(t, naturals)), "19\nfirst 20 rows; display.Watch")
}

func BenchmarkReadingAStream(b *testing.B) {
	openEngine(b)
	const n = 1_000_000
	s := renoir.Range(0, n).Map(func(i int) point { return point{float64(i), float64(i * i % 1009)} })
	for _, c := range []struct {
		name string
		read func()
	}{
		{"Collect", func() { s.Collect(new([]point)) }},
		{"Line", func() { display.Line(s, "X", "Y") }},
		{"Scatter", func() { display.Scatter(s, "X", "Y", "Y") }},
		{"Bar", func() { display.Bar(s, "X", "Y") }},
		{"Histogram", func() { display.Histogram(s, "Y") }},
		{"Describe", func() { display.Describe(s) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.read()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/row")
		})
	}
}
