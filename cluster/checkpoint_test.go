//go:build unix

package cluster_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// resumingCell stalls in round 6 of 8. Each round's sum depends on the state, and for Iterate on the elements too.
// The one element that prints shows which rounds run again, since the time makes each line a new one.
const resumingCell = `
type State struct{ Round, Sum int }
type Element struct{ ID, Value int }
ids := make(chan int, 60)
for id := range 60 { ids <- id }
close(ids)
states, items := %s.Map(func(id int) Element { return Element{id, id} }).%s(8, State{},
	func(s *renoir.Stream, state *State) *renoir.Stream {
		return s.Shuffle().Map(func(e Element) Element {
			if state.Round == 5 {
				stall()
			}
			if e.ID == 0 {
				fmt.Println("round", state.Round+1, "at", time.Now().UnixNano())
			}
			return Element{e.ID, (3*e.Value + state.Sum) %% 1009}
		})
	},
	func(sum *int, e Element) { *sum += e.Value },
	func(state *State, sum int) { state.Sum += sum },
	func(state *State) bool {
		if state.Round++; state.Round == 4 {
			time.Sleep(500 * time.Millisecond) // checkpoints travel with reports, which are sent now and then
		}
		return true
	})
var history []State
var last []Element
states.Collect(&history)
items.SortedBy(func(a, b Element) int { return a.ID - b.ID }).Collect(&last)
fmt.Println(history, last)`

// resumingResult is the last line of resumingCell.
func resumingResult(feedsBack bool) string {
	var history [8]struct{ round, sum int }
	var last [60]struct{ id, value int }
	state := 0
	for round := range history {
		sum := 0
		for id := range last {
			if round == 0 || !feedsBack {
				last[id].id, last[id].value = id, id
			}
			last[id].value = (3*last[id].value + state) % 1009
			sum += last[id].value
		}
		state += sum
		history[round].round, history[round].sum = round+1, state
	}
	return fmt.Sprint(history, last)
}

func TestALoopGoesOnFromItsCheckpoint(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		// A channel cannot be read again, so that loop depends on the input that its record has kept.
		for loop, source := range map[string]string{"Iterate": "renoir.Range(0, 60)", "Replay": "renoir.Chan(ids)"} {
			t.Run(loop, func(t *testing.T) {
				keyFile, peers := startCluster(t, "b")
				needToolchain(t, mode)
				here, cache := newMachine(t), t.TempDir()
				here.env = []string{"RENOIR_CACHE=" + cache}
				s := here.startSession(t, joinFlags(mode, keyFile, peers)...)
				s.startStalled(peers[0], fmt.Sprintf(resumingCell, source, loop))
				before, _ := filepath.Glob(filepath.Join(cache, "jobs", "program-*"))
				peers[0].kill()
				got := s.recovered()
				after, _ := filepath.Glob(filepath.Join(cache, "jobs", "program-*"))
				if builds := len(after) - len(before); mode == "native" && builds != 1 {
					t.Errorf("%d programs were built after the loss, and not just that of SortedBy", builds)
				}
				got.wantStderr(`^note: lost peer b \(.*\); going on from the checkpoint after round [1-5] on`,
					"reusing the record")
				want := regexp.QuoteMeta(resumingResult(loop == "Iterate")) + "$"
				if !regexp.MustCompile(want).MatchString(got.stdout) {
					t.Errorf("the cell printed\n%s\nwhich does not end in\n%s",
						got.stdout, resumingResult(loop == "Iterate"))
				}
				checkpoint := 0
				if found := regexp.MustCompile(`after round (\d)`).FindStringSubmatch(got.stderr); found != nil {
					checkpoint, _ = strconv.Atoi(found[1])
				}
				for round := 1; round <= checkpoint; round++ {
					// the lost peer may have taken a line with it
					runs := regexp.MustCompile(fmt.Sprintf("round %d at", round)).FindAllString(got.stdout, -1)
					if len(runs) > 1 {
						t.Errorf("round %d ran %d times:\n%s", round, len(runs), got.stdout)
					}
				}
			})
		}
	})
}

func TestALoopThatCannotRecoverSaysWhyAndGoesOnWhenAsked(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "b")
	s := joinSession(t, "interpret", keyFile, peers)
	s.startStalled(peers[0], `var history []int
		states, _ := renoir.Range(0, 8).Replay(4, 0,
			func(s *renoir.Stream, round *int) *renoir.Stream {
				return s.Inspect(func(int) { if *round == 2 { stall() } })
			},
			func(*int, int) {}, func(*int, int) {}, func(round *int) bool { *round++; history = append(history, *round); return true })
		states.Count()`)
	peers[0].kill()
	got := s.outcome().stderr
	for _, want := range []string{
		"may already have had effects, since history is written by a closure", "Continue(n)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwithout %s", got, want)
		}
	}
	s.run("fmt.Println(states.Count(), history)").want("4 [1 2 3 4]", "going on with the Replay after round 2")
}

func TestLastingStatesOutliveAPeer(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "b")
	s := joinSession(t, "interpret", keyFile, peers)
	s.startStalled(peers[0], `add := func(sum *int, n int) { *sum += n }
		states, _ := renoir.Range(0, 8).Replay(4, 0, func(s *renoir.Stream, _ *int) *renoir.Stream {
			return s.RichMap(0, func(calls *int, _ int) int {
				if *calls++; *calls == 5 {
					stall()
				}
				return *calls
			}).Metric("calls", func(n int) float64 { return float64(n) })
		}, add, add, func(*int) bool { return true }, renoir.KeepState)
		fmt.Println(states.Loop().Metric("calls"))`)
	peers[0].kill()
	s.recovered().want("[1.5 3.5 5.5 7.5]", startsAgain)
}

func TestKeyedValuesOutliveAPeer(t *testing.T) {
	t.Parallel()
	keyFile, peers := startCluster(t, "b")
	s := joinSession(t, "interpret", keyFile, peers)
	s.startStalled(peers[0], `raise := func(value *int, message int) bool { *value += message; return false }
		_, values := renoir.Range(0, 100).GroupBy(func(n int) int { return n }).DeltaIterate(1,
			func(changed *renoir.Keyed) *renoir.Keyed { return changed.Map(func(int, int) int { stall(); return 1 }) }, raise)
		_, again := values.DeltaIterate(1,
			func(changed *renoir.Keyed) *renoir.Keyed { return changed.Unkey(func(k, _ int) int { return k }).GroupBy(func(k int) int { return k }) }, raise)
		var final map[int]int
		again.Collect(&final)
		fmt.Println(len(final), final[0], final[99])`)
	peers[0].kill()
	s.recovered().want("100 1 199", startsAgain)
}
