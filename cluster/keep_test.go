//go:build unix

package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
	"time"
)

// keptCell takes a few seconds. Each round's sum depends on the state and on the elements.
const keptCell = `
type State struct{ Round, Sum int }
states, items := renoir.Range(0, 60).%s(30, State{},
	func(s *renoir.Stream, state *State) *renoir.Stream {
		return s.Shuffle().Map(func(n int) int { return (3*n + state.Sum) %% 1009 })
	},
	func(sum *int, n int) { *sum += n },
	func(state *State, sum int) { state.Sum += sum },
	func(state *State) bool {
		state.Round++
		fmt.Println("round", state.Round)
		time.Sleep(100 * time.Millisecond)
		return true
	}, renoir.Keep(%q))
var history []State
var last []int
renoir.Execute(func() { states.Collect(&history); items.Collect(&last) })
slices.Sort(last)
fmt.Println("result", history, last)`

var keptResult = regexp.MustCompile(`result .*`)

func TestAKeptLoopGoesOnAfterAKill(t *testing.T) {
	for seed, c := range []struct {
		loop  string
		peers bool
	}{{"Iterate", false}, {"Replay", false}, {"Iterate", true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			flags := []string{"-mode", "interpret"}
			if c.peers {
				keyFile, peers := startCluster(t, "b")
				flags = joinFlags("interpret", keyFile, peers)
			}
			random, dir := rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
			unbroken := newMachine(t).startSession(t, flags...)
			unbroken.send(keptCell, c.loop, t.TempDir())

			for _, round := range []int{1 + random.IntN(10), 14 + random.IntN(4)} {
				s := newMachine(t).startSession(t, flags...)
				s.send(keptCell, c.loop, dir)
				s.await(&s.stdout, `round (`+strconv.Itoa(round)+`|[23]\d)\n|result`)
				time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
				s.kill()
			}
			got := newMachine(t).startSession(t, flags...).run(keptCell, c.loop, dir)
			want := keptResult.FindString(unbroken.outcome().stdout)
			if want == "" || keptResult.FindString(got.stdout) != want {
				t.Errorf("got\n%s\n%s\nand not %s", got.stdout, got.stderr, want)
			}
			if regexp.MustCompile(`round 1\n`).MatchString(got.stdout) {
				t.Errorf("the loop started again:\n%s", got.stderr)
			}
		})
	}
}

func TestTwoSessionsDoNotRunOneKeptLoop(t *testing.T) {
	t.Parallel()
	const cell = `states, _ := renoir.Range(0, 1).Replay(1, 0, func(s *renoir.Stream, _ *int) *renoir.Stream { return s },
		func(*int, int) {}, func(*int, int) {}, func(*int) bool { fmt.Println("running"); time.Sleep(time.Hour); return true },
		renoir.Keep(%q))
		states.Count()`
	dir := t.TempDir()
	first := newMachine(t).startSession(t, "-mode", "interpret")
	first.send(cell, dir)
	first.await(&first.stdout, "running")
	newMachine(t).startSession(t, "-mode", "interpret").run(cell, dir).
		want("", "another job or session is running the same loop")
	first.kill()
}
