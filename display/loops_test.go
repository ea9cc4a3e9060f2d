package display_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/display"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/internal/view"
)

type fit struct{ W, Loss float64 }

// descend is gradient descent on (w-3)², which diverges for a rate above 1.
func descend(rounds int, rate float64) *renoir.Stream {
	states, _ := renoir.Range(0, 1).Replay(rounds, fit{},
		func(s *renoir.Stream, f *fit) *renoir.Stream {
			return s.Map(func(int) float64 { return 2 * (f.W - 3) })
		},
		func(sum *float64, gradient float64) { *sum += gradient },
		func(f *fit, gradient float64) { f.W -= rate * gradient; f.Loss = (f.W - 3) * (f.W - 3) },
		func(f *fit) bool { return f.Loss > 1e-6 },
	)
	return states
}

// timeless hides what differs from run to run, and the padding that depends on it.
func timeless(s string) string {
	s = regexp.MustCompile(`[0-9.]+ (µs|ms|s)\b`).ReplaceAllString(s, "T")
	return regexp.MustCompile(` +`).ReplaceAllString(s, " ")
}

func TestCompare(t *testing.T) {
	openEngine(t)
	loops := renoir.Sweep([]float64{0.05, 0.25, 3}, func(rate float64) *renoir.Stream { return descend(30, rate) })
	item := shown(t, display.Compare(loops...).Title("Rates"))
	checkItem(t, "comparison", item)
	contains(t, timeless(plain(item)), "Rates", "Loss (log scale)", "o 0.05 + 0.25 * 3", `the curve of "3" is cut off`,
		"0.05 30 max T 2.87283 ", "0.25 12 condition T 2.99927 ")
	if svgs := pictures(t, item.HTML()); len(svgs) != 1 || !strings.Contains(svgs[0], ">W<") {
		t.Errorf("%d pictures, want one with both fields", len(svgs))
	}
	if only := display.Compare(loops...).Title("Rates").Only("loss").String(); strings.Contains(only, "\nW\n") {
		t.Errorf("want only the loss:\n%s", only)
	} else {
		contains(t, only, "Rates\nLoss (log scale)")
	}
	contains(t, failure(func() { display.Compare(loops...).Only("Gain") }), `no field "Gain"`)

	mixed := plain(shown(t, display.Compare(loops[1], loops[1], doubling(3, always).Loop(), descend(0, 1).Loop())))
	contains(t, timeless(mixed), "0.25 (2) 12", "loop 3 3 max T 8", "loop 4 0 max", "{W:2.99927 ")
}

func TestMetricsAreCurves(t *testing.T) {
	openEngine(t)
	states, _ := renoir.Range(0, 2).Replay(3, 0,
		func(s *renoir.Stream, sum *int) *renoir.Stream {
			return s.Metric("test error", func(n int) float64 { return float64(n + *sum) })
		},
		func(*int, int) {}, func(*int, int) {}, func(sum *int) bool { *sum += 10; return true })
	loop := states.Loop()
	contains(t, plain(shown(t, loop)), "test error", "0.5 → 20.5")
	for _, data := range []any{loop, states} {
		contains(t, timeless(display.Bar(data, "Round", "TestError").String()), "1 0.5 ", "2 10.5 ", "3 20.5 ")
		contains(t, display.Line(data, "Round", "State", "test error").String(), "test error")
		contains(t, failure(func() { display.Line(data, "Round", "loss") }),
			`no field "loss"`, "the metrics are test error")
	}
	compared := display.Compare(loop, descend(2, 0.1).Loop(), loop).Only("Test Error")
	got := timeless(plain(shown(t, compared)))
	contains(t, got, "loop 1 3 max T 20.5", `"loop 3" has the same code and values as "loop 1"`)
	if strings.Contains(got, `"loop 2" has`) || len(pictures(t, shown(t, compared).HTML())) != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestARecordShowsItsRounds(t *testing.T) {
	openEngine(t)
	contains(t, timeless(plain(shown(t, doubling(3, always).Loop()))), "3 8 T", "3 rounds in T, stopped at the max")
}

func TestDeltaIterateShowsItsChanges(t *testing.T) {
	openEngine(t)
	states, _ := renoir.Slice([]int{3}).KeyBy(func(int) string { return "k" }).DeltaIterate(9,
		func(changed *renoir.Keyed) *renoir.Keyed { return changed },
		func(v *int, _ int) bool { *v--; return *v > 0 },
	)
	contains(t, timeless(plain(shown(t, states))), "Round Changed Time", "3 0 T", "stopped because nothing changed")
}

func TestFrames(t *testing.T) {
	openEngine(t)
	var rounds []int
	draw := func(round int, f fit) *display.Chart {
		rounds = append(rounds, round)
		return display.Scatter([]point{{0, 0}, {f.W, 1}}, "X", "Y")
	}
	stepper := shown(t, display.Frames(descend(3, 0.25).Loop(), draw)).(view.Stepper)
	if stepper.Len() != 3 || !slices.Equal(rounds, []int{1, 2, 3}) || plain(stepper) != plain(stepper.Frame(2)) {
		t.Errorf("%d frames of rounds %v, shown as\n%s", stepper.Len(), rounds, plain(stepper))
	}
	contains(t, plain(stepper.Frame(0)), "Round 1 of 3", " 2.5") // its own points end at 1.5
	checkItem(t, "frames", stepper)
	outputs := view.Outputs(stepper)
	if len(outputs) != 2 || len(pictures(t, outputs[0]["text/html"])) != 3 || outputs[1]["image/png"] == "" {
		t.Fatalf("want buttons for three frames, and then the last as a picture; got %d outputs", len(outputs))
	}
	contains(t, outputs[0]["text/html"], "trust it")

	rounds = nil
	long := shown(t, display.Frames(descend(1000, 1e-4).Loop(), draw))
	contains(t, plain(long), "Round 1,000 of 1,000 (100 rounds have frames)")
	if len(rounds) != 100 || rounds[0] != 1 {
		t.Errorf("frames of rounds %v", rounds)
	}
	contains(t, display.Frames(descend(0, 1).Loop(), draw).String(), "no rounds")
}

func TestLoopDisplaysRefuseBadInput(t *testing.T) {
	openEngine(t)
	loop := doubling(2, always).Loop()
	for want, f := range map[string]func(){
		"display.Compare: it needs at least one loop": func() { display.Compare() },
		"display.Compare: this loop is nil":           func() { display.Compare(loop, nil) },
		"the loop's state is int; this is nil":        func() { display.Frames(loop, nil) },
		"returned no chart for round 1": func() {
			display.Frames(loop, func(int, int) *display.Chart { return nil })
		},
		"it takes a func(int, int) *display.Chart here, because the loop's state is int; this is of type func(int, string) *display.Chart": func() {
			display.Frames(loop, func(int, string) *display.Chart { return nil })
		},
	} {
		contains(t, failure(f), want)
	}
}
