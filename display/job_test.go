package display_test

import (
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/renoir-go/renoir/display/internal/show"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/internal/handle"
	"github.com/renoir-go/renoir/internal/view"
)

type model struct {
	Centres []point
	Loss    float64
	Long    [100]int8
	scratch int
}

// finished returns the item for a loop that has had these states.
func finished[S any](rounds int, stop string, state func(round float64) S) view.Item {
	states, times := make([]S, rounds), make([]time.Duration, rounds)
	for i := range states {
		states[i], times[i] = state(float64(i+1)), 1500*time.Microsecond
	}
	read := func(first, last int) (reflect.Value, error) { return reflect.ValueOf(states[first-1 : last]), nil }
	item, err := show.History(engine.History{States: read, Times: times, Max: rounds, Stop: stop})
	if err != nil {
		panic(err)
	}
	return item
}

func TestRounds(t *testing.T) {
	tr := newTranscript(t, "rounds")
	tr.add("a number", finished(3, "max", func(r float64) int { return int(r * r) }))
	tr.add("no round", finished(0, "max", func(float64) int { return 0 }))
	tr.add("a struct", finished(40, "condition", func(r float64) model {
		return model{Centres: []point{{1 / r, 2 - 1/r}}, Loss: 1 / (r * r * r), scratch: 1}
	}))
	tr.add("lower-case fields and a map", finished(4, "interrupted", func(r float64) (s struct{ seen map[string]int }) {
		s.seen = map[string]int{"a": int(r)}
		if r > 2 {
			s.seen["b"] = -int(r)
		}
		return s
	}))
	tr.add("divergence", finished(8, "failed", func(r float64) float64 { return math.Ldexp(1, 200*int(r)) }))
	long := finished(100_000, "max", func(r float64) point { return point{r, 1 / r} })
	tr.add("100,000 rounds", long)
	if svgs := pictures(t, long.HTML()); len(svgs) != 1 || len(long.HTML()) > 50_000 {
		t.Errorf("%d pictures in %d bytes", len(svgs), len(long.HTML()))
	} else if !strings.Contains(svgs[0], "X (log scale)") || !strings.Contains(svgs[0], "Y (log scale)") {
		t.Error("values that span decades are not on a log scale")
	}
}

func TestPlansAndStats(t *testing.T) {
	tr := newTranscript(t, "plans")
	block := func(replicas, depth int, operators ...string) engine.Block {
		return engine.Block{Operators: operators, Replication: "Unlimited", Replicas: replicas, Depth: depth}
	}
	plan := (*renoir.Graph)(handle.New(engine.Graph{
		Blocks: []engine.Block{
			block(4, 0, "CSV", "Map"),
			block(1, 0, "Slice"),
			block(4, 1, "Iterate", "Join"),
			block(4, 1, "Fold"),
			block(1, 0, "Collect"),
		},
		Exchanges: []engine.Exchange{
			{From: 0, To: 2, Kind: "shuffle"}, {From: 1, To: 2, Kind: "broadcast"},
			{From: 2, To: 3, Kind: "by key"}, {From: 3, To: 4, Kind: "in order"},
			{From: 3, To: 2, Kind: "items", Feedback: true},
			{From: 4, To: 2, Kind: "state", Feedback: true}, {From: 3, To: 3, Kind: "own", Feedback: true},
		},
	}))
	tr.show("a loop with a join", plan)
	contains(t, pictures(t, shown(t, plan).HTML())[0], "Iterate → Join", "4 replicas", "by key", "items (feedback)")

	tr.add("skew, then a shuffle", present.Stats(&engine.Stats{Mode: engine.Native, Took: time.Second,
		Build: 300 * time.Millisecond, Blocks: []engine.BlockStats{
			{Operators: []string{"Lines"}, Replicas: []engine.ReplicaStats{
				{Host: "a", In: 9000, Out: 9000, Busy: 9e7}, {Host: "b", In: 1000, Out: 1000, Busy: 1e7},
			}},
			{Operators: []string{"Shuffle", "Count"}, Replicas: []engine.ReplicaStats{
				{Host: "a", In: 5010, Out: 1, Busy: 5e6}, {Host: "b", In: 4990, Out: 1, Busy: 5e6},
			}},
		}}))
}

// runLoop reports a round every millisecond, as an engine would.
func runLoop(observer engine.Observer, rounds int, err error) {
	job := observer.Job()
	for n := 1; n <= rounds; n++ {
		time.Sleep(time.Millisecond)
		round := engine.Round{Number: n, Max: 5000, Took: time.Millisecond, State: reflect.ValueOf(n * n)}
		if n == rounds && err == nil {
			round.Stop = "condition"
		}
		job.Round(round)
	}
	job.End(err)
}

func TestQuickJobsDrawNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(t)
		runLoop(present.Observer(), 50, nil)
		job := present.Observer().Job()
		time.Sleep(450 * time.Millisecond)
		job.End(nil)
		if r.calls() != "" {
			t.Errorf("got %s", r.calls())
		}
	})
}

func TestSlowJobsGetABar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, tr := record(t), newTranscript(t, "progress")
		job := present.Observer().Job()
		for _, p := range []engine.Progress{
			{Compiling: true}, {Elements: 1234567, Fraction: 0.425}, {Elements: 7, Fraction: -1},
		} {
			job.Progress(p)
			time.Sleep(610 * time.Millisecond)
			tr.add("bar", r.last())
		}
		job.End(errors.New("failed"))
		if r.calls() != "live update remove" {
			t.Errorf("got %s", r.calls())
		}
	})
}

func TestACollectedLoopIsLiveButNoResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, observer := record(t), present.Observer()
		runLoop(observer, 1050, nil)
		events := r.all()
		if r.calls() != "live update keep" {
			t.Fatalf("got %s", r.calls())
		}
		contains(t, plain(events[1].item), "Round", "running: round ", "of at most 5,000")
		contains(t, plain(r.last()), "1050  1102500  1.0 ms", "1,050 rounds in 1.1 s, stopped by the loop's condition")

		runLoop(observer, 350, nil)
		if got := plain(r.last()); got != "350 rounds in 350 ms, stopped by the loop's condition" {
			t.Errorf("the cell's second loop leaves %q", got)
		}
		runLoop(observer, 350, engine.ErrInterrupted)
		contains(t, plain(r.last()), "Round", "then interrupted")
	})
}

func TestALoopThatGoesOnTimesOnlyItsNewRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, job := record(t), present.Observer().Job()
		job.Round(engine.Round{Number: 9, Max: 10, Took: time.Second, State: reflect.ValueOf(1)})
		job.Round(engine.Round{Number: 10, Max: 10, Took: time.Second, State: reflect.ValueOf(2), Stop: "max"})
		time.Sleep(time.Second)
		job.End(nil)
		contains(t, plain(r.last()), "10 rounds, the last 2 in 2.0 s, stopped at the max")
	})
}

// anchored is the front end of a notebook.
type anchored struct{ *recorder }

func (anchored) Anchored() {}

// By then other cells have run, and a second output would go under one of those.
func TestABackgroundJobEndsInOneOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := record(t)
		present.SetOutput(anchored{r})
		job := present.Observer().Background(1)
		runLoop(job, 350, nil)
		job.Print("", []byte("a line\n"))
		job.End("finished", nil)
		outputs := view.Outputs(r.last())
		if len(outputs) != 1 {
			t.Fatalf("it leaves %d outputs", len(outputs))
		}
		contains(t, outputs[0]["text/html"], "job 1 finished", "350 rounds in", "a line")
		if len(pictures(t, outputs[0]["text/html"])) != 1 {
			t.Error("it leaves no curve")
		}
	})
}

func TestAllLiveItemsTogetherUpdateTenTimesASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, done := record(t), make(chan bool)
		for range 3 {
			go func() { runLoop(present.Observer(), 2050, nil); done <- true }()
		}
		for range 3 {
			<-done
		}
		var drawn []time.Time
		for _, e := range r.all() {
			if e.call != "keep" {
				drawn = append(drawn, e.at)
			}
		}
		for i := 1; i < len(drawn); i++ {
			if gap := drawn[i].Sub(drawn[i-1]); gap < 100*time.Millisecond {
				t.Errorf("updates %v apart", gap)
			}
		}
		if len(drawn) < 15 {
			t.Errorf("only %d updates in two seconds", len(drawn))
		}
	})
}

func TestNotesAndPrintsReachTheOutput(t *testing.T) {
	r, observer := record(t), present.Observer()
	observer.Note("compiling")
	observer.Print("", []byte("a\nb\n"))
	if r.calls() != "note" || plain(r.last()) != "compiling" || r.prints.String() != "a\nb\n" {
		t.Errorf("got %s and %q", r.calls(), r.prints.String())
	}
}

// quitter stands for an interpreted value in an interrupted cell, and sleeper for one whose method hangs.
type (
	quitter int
	sleeper struct{ wake chan bool }
)

func (quitter) String() string   { runtime.Goexit(); return "" }
func (s sleeper) String() string { <-s.wake; return "" }

func TestAStringMethodCannotHoldUpAJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := sleeper{make(chan bool)}
		defer close(hung.wake)
		for _, state := range []any{quitter(1), hung} {
			r, job := record(t), present.Observer().Job()
			time.Sleep(650 * time.Millisecond)
			job.Round(engine.Round{Number: 1, Max: 2, Took: time.Second, State: reflect.ValueOf(state)})
			time.Sleep(time.Second)
			job.End(engine.ErrInterrupted)
			if r.calls() != "live update keep" || plain(r.last()) != "1 round in 1.0 s, then interrupted" {
				t.Errorf("%T: got %s, ending in %s", state, r.calls(), plain(r.last()))
			}
		}
	})
}
