package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/internal/common/tempdir"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/interp"
)

// randomLoop declares loop(rounds), whose body is chosen by captured values, so that one build serves all.
const randomLoop = `
type State struct {
	Sum   int
	Trail []int
}
var size, factor, shape, stopAt int
var iterate bool
func loop(rounds int) (states, items *renoir.Stream) {
	run := renoir.Range(0, size).Replay
	if iterate {
		run = renoir.Range(0, size).Iterate
	}
	return run(rounds, State{Sum: 1},
		func(s *renoir.Stream, state *State) *renoir.Stream {
			if shape&1 != 0 {
				s = s.Shuffle()
			}
			return s.FlatMap(func(n int) []int { return []int{(n*factor + state.Sum) % 1000, n}[:1+(shape>>1)*(n%5/4)] })
		},
		func(d *int, n int) { *d += n },
		func(state *State, d int) { state.Sum += d },
		func(state *State) bool { state.Sum %= 997; state.Trail = append(state.Trail, state.Sum); return len(state.Trail) != stopAt })
}
func outcome(states, items *renoir.Stream) string {
	var history []State
	var last []int
	states.Collect(&history)
	items.Collect(&last)
	if shape&1 != 0 {
		slices.Sort(last)
	}
	return fmt.Sprint(history, last, states.Loop().Stop())
}`

func TestContinueAndForkRepeatTheWholeRun(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			s, random := startSession(t, c.Config), rand.New(rand.NewPCG(7, 0))
			s.run(randomLoop)
			for range min(c.pipelines, 30) {
				n, m := random.IntN(5), 1+random.IntN(4)
				cell := fmt.Sprintf(`size, factor, shape, stopAt, iterate = %d, %d, %d, %d, %v
					want := outcome(loop(%d + %d))
					whole := renoir.LastLoop()
					first, _ := loop(%[6]d)
					part := first.Loop()
					if %[8]v { whole.Release(); part.Release() }
					k := %d %% whole.Rounds()
					factor++
					continued := outcome(part.Continue(%[7]d))
					factor--
					fmt.Println(continued == want, outcome(whole.Fork(k, nil, %[6]d+%[7]d-k)) == want)`,
					random.IntN(40), random.IntN(9), random.IntN(4), random.IntN(12),
					random.IntN(2) == 0, n, m, random.IntN(2) == 0, random.IntN(9))
				if got := s.run(cell).output; got != "true true" {
					t.Fatalf("got %s from\n%s", got, cell)
				}
			}
		})
	}
}

func programsBuilt(t *testing.T) int {
	programs, err := filepath.Glob(filepath.Join(os.Getenv(gotool.CacheVariable), "jobs", "program-*"))
	if err != nil {
		t.Fatal(err)
	}
	return len(programs)
}

func TestARecordRunsAgainWithoutABuild(t *testing.T) {
	t.Setenv(gotool.CacheVariable, t.TempDir())
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 2})
	s.run(`step := 1
		func add(sum *int, n int) { *sum += n }
		states, _ := renoir.Range(0, 3).Map(func(n int) int { return 10 * n }).Replay(2, 0,
			func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(func(n int) int { return n + step }) },
			add, add, func(*int) bool { return true })
		loop := states.Loop()
		var got []int`)
	built := programsBuilt(t)
	for _, c := range []struct{ cell, want string }{
		{"more, _ := loop.Continue(1); more.Collect(&got)", "[33 66 99]"},
		{"step = 2; _, items := loop.Continue(1); items.Collect(&got)", "[1 11 21]"},
		{"loop.Release(); loop.Items(1).Collect(&got)", "[1 11 21]"},
	} {
		got := s.run(c.cell + "; fmt.Println(got)").output
		if builds := programsBuilt(t) - built; got != c.want || builds != 0 || lastStats().Mode != engine.Native {
			t.Errorf("%s gave %s in %v mode, after %d builds", c.cell, got, lastStats().Mode, builds)
		}
	}
}

func TestLabelsAndLikenessTellRunsApart(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	history := func(states string) engine.History {
		t.Helper()
		s.run(states + ".Loop()")
		r, err := experiment.Current().LastRecord()
		if err != nil {
			t.Fatal(err)
		}
		return r.History()
	}
	s.run(`rate := 1
		func first(s, _ *renoir.Stream) *renoir.Stream { return s }
		func train(init int) *renoir.Stream {
			return first(renoir.Slice([]int{1, 2}).Replay(2, init,
				func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(func(n int) int { return n * rate }) },
				func(*int, int) {}, func(*int, int) {}, func(*int) bool { return true }))
		}`)
	base := history("train(0)")
	s.run("loop := renoir.LastLoop()")
	for _, c := range []struct {
		states, label string
		alike         bool
	}{
		{"train(0)", "", true},
		{"train(1)", "", false},
		{"first(loop.Fork(1, nil, 1))", "fork at 1", true},
		{"first(loop.Fork(1, 7, 1))", "fork at 1, another state", false},
		{"rate = 25; first(loop.Fork(1, nil, 1))", "fork at 1, rate = 25", false},
		{"train(0)", "", false},
	} {
		got := history(c.states)
		if alike := got.Likeness() == base.Likeness(); got.Label != c.label || alike != c.alike {
			t.Errorf("%s has the label %q, and is alike: %v", c.states, got.Label, alike)
		}
	}
}

const countingLoop = `
func add(sum *int, n int) { *sum += n }
func counting(size, rounds int, cond func(*int) bool) (states, items *renoir.Stream) {
	return renoir.Range(0, size).Iterate(rounds, 0,
		func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(func(n int) int { return n + 1 }) },
		func(*int, int) {}, func(*int, int) {}, cond)
}
func sum(s *renoir.Stream) (total int) {
	s.FoldAssoc(0, add, add).Last(&total)
	return total
}`

func hasNote(o outcome, part string) bool {
	return slices.ContainsFunc(o.notes, func(note string) bool { return strings.Contains(note, part) })
}

func TestAnInterruptedLoopGoesOn(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			s := startSession(t, c.Config)
			s.run(countingLoop + `
				earlier, _ := counting(1, 1, func(*int) bool { return true })
				earlier.Count()
				states, _ := counting(10, math.MaxInt, func(round *int) bool {
					if *round++; *round == 20 { fmt.Println("under way") }
					time.Sleep(time.Millisecond)
					return true
				})`)
			ctx, cancel := context.WithCancel(t.Context())
			s.whenPrinted("under way", cancel)
			got := s.runCell(ctx, interp.Cell{Text: "states.Count()"})
			if !errors.Is(got.err, interp.ErrInterrupted) {
				t.Fatalf("got %+v", got)
			}
			next := s.run(`stopped := renoir.LastLoop()
				more, items := stopped.Continue(2)
				var last int
				more.Last(&last)
				fmt.Println(stopped.Stop(), stopped.Rounds() >= 19, last-stopped.Rounds(), sum(items)-10*last)`)
			if !strings.HasSuffix(next.output, "interrupted true 2 45") ||
				!hasNote(got, "Continue(n)") && !hasNote(next, "Continue(n)") {
				t.Errorf("got %+v, then %+v", got, next)
			}
		})
	}
}

func TestAnInterruptedLoopKeepsItsRounds(t *testing.T) {
	// After its first 256 rounds, a quick loop has checkpoints only at even ones.
	const loop = `
		type State struct{ Round, Sum int }
		states, items := renoir.Range(0, 6).Map(func(int) int { return 0 }).Iterate(310, State{},
			func(s *renoir.Stream, _ *State) *renoir.Stream { return s.Map(func(n int) int { return n + %s }) },
			func(sum *int, n int) { *sum += n },
			func(state *State, sum int) { state.Sum = sum },
			func(state *State) bool {
				state.Round++
				if _, err := os.Stat(%q); state.Round == 300 && err != nil {
					fmt.Println("under way")
					time.Sleep(time.Hour)
				}
				return true
			}, renoir.MergeDeltas(func(a *int, b int) { *a += b }))`
	for step, note := range map[string]string{"1": "after round 299", "1 + rand.IntN(9)": "run anew"} {
		t.Run(note, func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
			gate := filepath.Join(t.TempDir(), "gate")
			s.run(fmt.Sprintf(loop, step, gate))
			ctx, cancel := context.WithCancel(t.Context())
			s.whenPrinted("under way", cancel)
			s.runCell(ctx, interp.Cell{Text: "states.Count()"})
			s.run("stopped := renoir.LastLoop()")
			if err := os.WriteFile(gate, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			got := s.run(`var first, kept, last State
				stopped.State(256, &first)
				whole, sum := states.Loop(), 0
				whole.State(256, &kept)
				whole.State(310, &last)
				items.ForEach(func(n int) { sum += n })
				fmt.Println(stopped.Rounds(), whole.Rounds(), whole.Stop(), first == kept, last.Round, last.Sum == sum, sum >= 6*310)`)
			if got.output != "299 310 max true 310 true true" || !hasNote(got, "going on with the Iterate") ||
				!hasNote(got, note) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestRecordsKeepToTheirBudget(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	experiment.Current().LimitRecords(record.Budget{Memory: 1, Disk: 200 << 10, Checkpoint: 100 << 10})
	s.run(countingLoop + "\nfunc always(*int) bool { return true }\nvar loops []*renoir.Loop")
	thinned := false
	for range 3 { // each has 80 KB a round
		thinned = hasNote(s.run("states, _ := counting(10_000, 2, always); loops = append(loops, states.Loop())"),
			"were thinned") || thinned
	}
	files, _ := filepath.Glob(filepath.Join(os.Getenv(tempdir.Variable), "*", "*"))
	if !thinned || len(files) == 0 {
		t.Errorf("thinned: %v, spilled to: %v", thinned, files)
	}
	if got := s.run("fmt.Println(sum(loops[0].Items(1)), sum(loops[2].Items(2)))").output; got != "50005000 50015000" {
		t.Errorf("after thinning: %s", got)
	}
	got := s.run("states, items := counting(20_000, 2, always); fmt.Println(states.Count(), sum(items))")
	if got.output != "2 200030000" || !hasNote(got, "are not kept") {
		t.Errorf("with checkpoints that are too large: %+v", got)
	}
}

func TestALoopRunsWithoutRoomOnDisk(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	experiment.Current().LimitRecords(record.Budget{Memory: 1, Disk: 1 << 30, Checkpoint: 1 << 30})
	t.Setenv(tempdir.Variable, filepath.Join(t.TempDir(), "absent"))
	got := s.run(countingLoop + "\nstates, items := counting(10_000, 2, func(*int) bool { return true }); fmt.Println(states.Count(), sum(items))")
	if got.output != "2 50015000" || strings.Count(fmt.Sprint(got.notes), "are not kept") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestGoroutinesShareARecord(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	got := s.run(countingLoop + `
		states, items := counting(4, 3, func(*int) bool { return true })
		var group sync.WaitGroup
		loops, sums := make([]renoir.Loop, 4), make([]string, 4)
		for i := range loops {
			group.Go(func() {
				loop := states.Loop()
				loop.Release()
				_, more := loop.Continue(1)
				loops[i], sums[i] = *loop, fmt.Sprint(sum(loop.Items(2)), sum(items), sum(more))
			})
		}
		group.Wait()
		fmt.Println(len(slices.Compact(loops)), slices.Compact(sums))`)
	if got.output != "1 [14 18 22]" {
		t.Errorf("got %+v", got)
	}
}
