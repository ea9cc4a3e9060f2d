package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

// work takes the interpreter minutes, which a note would say, and compiled code a moment.
const work = "func work() { for range 1 << 27 {} }\n"

func isAdvice(note string) bool { return strings.Contains(note, "is interpreted, which is slow") }

// runCompiled gives up on a cell as soon as the session says that it stays interpreted.
func (s *session) runCompiled(text string) outcome {
	s.t.Helper()
	o := s.until(text, func() bool { return s.hasNote(isAdvice) })
	if slices.ContainsFunc(o.notes, isAdvice) {
		s.t.Fatalf("%q\nin the cell\n%s", o.notes, text)
	}
	return o
}

// until interrupts a cell if a condition comes to hold.
func (s *session) until(text string, holds func() bool) outcome {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil && !holds() {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	return s.runCell(ctx, interp.Cell{File: "cell", Line: 1, Text: text})
}

func (s *session) hasNote(matches func(string) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.notes, matches)
}

func TestLongCallsGiveWhatTheInterpreterWould(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	s.run(work + `type Node struct{ Weights []float64; Tags map[string]int; Next *Node }
		var ErrOdd = errors.New("odd")
		var table = []int{1, 2, 3, 4}
		type Scaler struct{ By int }`)
	for _, test := range []struct{ name, cell, want string }{
		{"aliases", `
			func pick(nodes []*Node, values ...int) (*Node, []float64, map[string]int, []int, *int, []int, error) {
				work()
				return nodes[1], nodes[0].Weights[1:2], nodes[0].Tags, values[1:], &table[2], make([]int, 1, 9), fmt.Errorf("%w", ErrOdd)
			}
			nodes := []*Node{{Weights: make([]float64, 3, 5), Tags: map[string]int{}}, {}}
			node, weights, tags, tail, third, own, err := pick(nodes, table...)
			weights[0], tags["a"], tail[0], *third = 7, 1, 20, 30
			fmt.Println(node == nodes[1], nodes[0].Weights, cap(weights), nodes[0].Tags, table, cap(own), errors.Is(err, ErrOdd))`,
			"true [0 7 0] 4 map[a:1] [1 20 30 4] 9 true"},
		{"its own cycles, and spare capacity", `
			func ring(xs []int) (*Node, any, int) { work(); n := &Node{}; n.Next = n; return n, Scaler{xs[:2][1]}, cap(xs) }
			n, boxed, room := ring([]int{5, 6, 7}[:1])
			fmt.Println(n.Next == n, boxed.(Scaler).By, room)`,
			"true 6 3"},
		{"inside a function that prints, and below a library", `
			func (s Scaler) String() string { defer func() { recover() }(); work(); return fmt.Sprint("x", s.By) }
			func report() { for by := range 2 { fmt.Println("before"); fmt.Println(Scaler{by}) } }
			report()`,
			"before\nx0\nbefore\nx1"},
		{"above a library that recovers", `
			func label() string { return fmt.Sprint(Scaler{3}) + "!" }
			fmt.Println(label())`,
			"x3!"},
		{"generic, with a closure", `
			func apply[T any](f func(T) T, x T) T { work(); return f(x) }
			func adder(k int) func(int) int { return func(n int) int { return n + k + table[0] } }
			fmt.Println(apply(adder(10), 100))`,
			"111"},
		{"times as keys", `
			func byDay(days []time.Time) map[time.Time]int { work(); return map[time.Time]int{days[0]: 1, days[1]: 2} }
			days := []time.Time{time.Unix(0, 0).In(time.FixedZone("X", 60)), time.Unix(0, 0).In(time.FixedZone("X", 60))}
			counts := byDay(days)
			fmt.Println(counts[days[0]], counts[days[1]])`,
			"1 2"},
		{"a panic that is recovered", `
			func fail(i int) int { work(); if i < 0 { panic(ErrOdd) }; return table[i] }
			func caught(i int) (value any) { defer func() { value = recover() }(); fmt.Print(); fail(i); return }
			fmt.Printf("%v %T", caught(-1) == ErrOdd, caught(9))`,
			"true runtime.boundsError"},
		{"run-time errors", `
			type Own struct{ error }
			func (Own) RuntimeError() {}
			func commit(i int, x any) {
				work()
				switch i {
				case 0: _ = 1 / i
				case 1: map[int]int(nil)[0] = 1
				case 2: panic(nil)
				case 3: panic(Own{io.EOF})
				case 4: _ = x.(int)
				case 5: _ = x.(error)
				case 6: x = nil; _ = x.(Own)
				}
			}
			for i := range 7 {
				func() { defer func() { fmt.Printf("%T: %[1]v\n", recover()) }(); commit(i, Scaler{}) }()
			}`,
			`runtime.errorString: runtime error: integer divide by zero
runtime.plainError: assignment to entry in nil map
*runtime.PanicNilError: ` + new(runtime.PanicNilError).Error() + `
main.Own: EOF
*runtime.TypeAssertionError: interface conversion: interface {} is main.Scaler, not int
*runtime.TypeAssertionError: interface conversion: main.Scaler is not error: missing method Error
*runtime.TypeAssertionError: interface conversion: interface {} is nil, not main.Own`},
	} {
		if got := s.runCompiled(test.cell); got.err != nil || got.output != test.want {
			t.Errorf("%s: got %q and %v, want %q", test.name, got.output, got.err, test.want)
		}
	}
}

func TestLongCallPanicsAtItsLine(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	got := s.runCompiled(work + "func at(xs []int, i int) int {\nreturn xs[i]\n}\nfunc last(xs []int) int {\nwork()\nreturn at(xs, 1)\n}\nlast(nil)")
	const want = "cell:3:1: panic: runtime error: index out of range [1] with length 0\n\treturn xs[i]\n\t^\n" +
		"called from cell:7\ncalled from cell:9:1"
	if got.err == nil || got.err.Error() != want {
		t.Errorf("got %v", got.err)
	}
}

func TestLongCallIsStaleOnceWhatItCalledChanges(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	s.run(work + "func late() int { return 1 }\nfunc total() int { work(); return late() }")
	s.runCompiled("n := total()")
	got := s.run("func late() int { return 2 }")
	if !slices.ContainsFunc(got.notes, func(note string) bool { return strings.HasPrefix(note, "n is stale") }) {
		t.Errorf("the notes are %q", got.notes)
	}
}

func TestLongCallWithTheSameResultMakesNothingStale(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	s.run(work + "var quick bool\nfunc blanks() []string { if !quick { work() }; return make([]string, 1<<16) }")
	s.runCompiled("all := blanks()")
	s.run("one := all[7]; quick = true")
	if got := s.run("all := blanks()"); len(got.notes) > 0 {
		t.Errorf("the notes are %q", got.notes)
	}
}

func TestLongCallThatReadsAChangedFileMakesResultsStale(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	s.run(work + "path := " + strconv.Quote(filepath.Join(t.TempDir(), "word")) + `
		func load() (*strings.Reader, []string) {
			work()
			text, _ := os.ReadFile(path)
			return strings.NewReader(string(text)), make([]string, 1<<16)
		}
		os.WriteFile(path, []byte("a"), 0o600)`)
	s.runCompiled("word, blanks := load()")
	s.run(`size := word.Size()
		count := len(blanks)
		os.WriteFile(path, []byte("bc"), 0o600)`)
	got := s.runCompiled("word, blanks := load()")
	if len(got.notes) != 1 || !strings.HasPrefix(got.notes[0], "size is stale") {
		t.Errorf("the notes are %q", got.notes)
	}
}

func TestLongCallCanBeInterrupted(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	if _, err := os.Stat("/proc/self/task"); err != nil {
		t.Skip("it needs /proc to see the job process")
	}
	runsJob := func() bool {
		return slices.ContainsFunc(children(), func(id string) bool {
			exe, _ := os.Readlink("/proc/" + id + "/exe")
			return filepath.Base(filepath.Dir(exe)) == "jobs"
		})
	}
	got := s.until("func endless() { for {} }\ncleaned := false\ndefer func() { cleaned = true }()\nendless()", runsJob)
	if !errors.Is(got.err, interp.ErrInterrupted) || len(got.notes) > 0 {
		t.Errorf("got %v and the notes %q", got.err, got.notes)
	}
}

// To read the map without its lock would end the process.
func TestLongCallLeavesGuardedMemoryAlone(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	s.run(`type Store struct{ Items map[int]any; sync.Mutex }
		store := &Store{Items: map[int]any{}}
		for i := range 50_000 { store.Items[i] = nil }
		go func() { for { store.Lock(); maps.Copy(store.Items, store.Items); store.Unlock() } }()
		func spin(sync.Locker) { for {} }`)
	got := s.until("spin(store)", func() bool { return s.hasNote(isAdvice) })
	if len(got.notes) == 0 || !strings.Contains(got.notes[0], "it holds a mutex") {
		t.Errorf("the notes are %q", got.notes)
	}
}

func TestALoopOfJobsIsNotCalledInterpreted(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native})
	for _, cell := range []string{
		"for range 14 { renoir.Range(0, 1).ForEach(func(int) { time.Sleep(100 * time.Millisecond) }) }",
		"for range 120 { renoir.Range(0, 1).ForEach(func(int) { time.Sleep(5 * time.Millisecond) }) }",
	} {
		if got := s.run(cell); slices.ContainsFunc(got.notes, isAdvice) {
			t.Errorf("%s: the notes are %q", cell, got.notes)
		}
	}
}

func TestOtherLongStatementsGetOneNote(t *testing.T) {
	for cell, want := range map[string]string{
		"for {}": "this statement is interpreted, which is slow; move its work into a function",
		"func bump(xs []int) { for { xs[0]++ } }; bump([]int{0})": "bump is interpreted, which is slow, because it writes to xs",
		"func talk() { for { fmt.Print() } }; talk()":             "because it prints",
		"func hold(time.Time) { for {} }; hold(time.Now())":       "has a monotonic reading",
		"func fork() { go func() {}(); for {} }; fork()":          "because it starts goroutines",
	} {
		t.Run(want, func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: engine.Native})
			got := s.until(cell, func() bool { return s.hasNote(isAdvice) })
			if len(got.notes) != 1 || !strings.Contains(got.notes[0], want) {
				t.Errorf("the notes are %q", got.notes)
			}
		})
	}
}
