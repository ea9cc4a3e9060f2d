package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/interp"
)

// spin takes the interpreter many seconds, and compiled code a moment.
const spin = `
func spin(n int) int {
	for i := range 20_000_000 {
		n ^= i
	}
	return n
}
`

func needToolchain(t *testing.T) {
	if _, err := gotool.Path(); err != nil {
		t.Skip(err)
	}
}

func lastStats() *engine.Stats { return experiment.Current().LastStats() }

func TestAutoInterpretsWhatCompilingWouldNotSpeedUp(t *testing.T) {
	s := startSession(t, interp.Config{Cores: 2})
	for _, cell := range []string{
		`renoir.Range(0, 3).Map(func(n int) int { return n + 1 }).Count()`,
		`renoir.Range(0, 5_000_000).Shuffle().Count()`,
		`total := 0; renoir.Range(0, 30_000).ForEach(func(n int) { total += n })`,
	} {
		s.run(cell)
		if lastStats().Mode != engine.Interpret {
			t.Errorf("this was compiled: %s", cell)
		}
	}
}

func TestAutoCompilesASlowJobOfFewElementsAndHasItsEffectsOnce(t *testing.T) {
	needToolchain(t)
	s := startSession(t, interp.Config{Cores: 2})
	s.run(spin)
	const job = `
calls := 0
renoir.Range(0, 4).Map(func(n int) int {
	fmt.Println("printed")
	if n%2 == 0 {
		return n
	}
	return spin(n) + offset
}).ForEach(func(n int) { calls++ })
fmt.Println(calls)`
	for run, offset := range []int{1, 2} {
		got := s.run(fmt.Sprintln("offset :=", offset) + job)
		if want := strings.Repeat("printed\n", 4) + "4"; got.output != want {
			t.Errorf("the job printed\n%s", got.output)
		}
		stats := lastStats()
		noted := slices.ContainsFunc(got.notes, func(note string) bool {
			return strings.Contains(note, "compiled this job")
		})
		if stats.Mode != engine.Native || noted != (stats.Build > 0) || run > 0 && stats.Build > 0 {
			t.Errorf("run %d was in %v mode, after a build of %v, with the notes %q",
				run, stats.Mode, stats.Build, got.notes)
		}
	}
}

func TestAutoRepeatsNoWriteToStandardOutput(t *testing.T) {
	needToolchain(t)
	s := startSession(t, interp.Config{Cores: 2})
	got := s.run(spin + `
renoir.Range(0, 4).Map(func(n int) int {
	os.Stdout.WriteString("written\n")
	return spin(n)
}).Count()`)
	if want := strings.Repeat("written\n", 4) + "4"; got.output != want {
		t.Errorf("the job printed\n%s", got.output)
	}
}

func TestPrintsKeepTheirOrderAmongWritesToStandardOutput(t *testing.T) {
	for _, c := range configurations {
		if c.Mode == engine.Native {
			continue // it holds an unfinished line back
		}
		t.Run(c.name, func(t *testing.T) {
			got := startSession(t, c.Config).run(`
renoir.Range(0, 30).Filter(func(n int) bool { return n == 29 }).ForEach(func(int) {
	fmt.Print("a")
	out := os.Stdout
	fmt.Fprint(out, "b")
	fmt.Print("c")
	json.NewEncoder(out).Encode(1)
	fmt.Println("d")
	out.WriteString("e\n")
})`)
			if got.output != "abc1\nd\ne" {
				t.Errorf("the job printed\n%s", got.output)
			}
		})
	}
}

func TestAutoCompilesSlowWorkThatFollowsAnEffect(t *testing.T) {
	needToolchain(t)
	s := startSession(t, interp.Config{Cores: 2})
	got := s.run(spin + `
calls := 0
n := renoir.Range(0, 4).Map(func(n int) int { calls++; return n }).Map(spin).Count()
fmt.Println(n, calls)`)
	if got.output != "4 4" || lastStats().Mode != engine.Native {
		t.Errorf("the job printed %q in %v mode", got.output, lastStats().Mode)
	}
}

func TestWithoutAToolchain(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := engine.Open(engine.Config{Mode: engine.Native}); err == nil {
		t.Error("native mode opened with nothing to compile")
	}
	s := startSession(t, interp.Config{Cores: 2})
	s.run("%mode native")
	got := s.try("renoir.Range(0, 2).Map(func(n int) int { return n + 48151623 }).Count()")
	if got.err == nil || !strings.Contains(got.err.Error(), "needs a Go toolchain") {
		t.Errorf("a job that has never been built gave %v", got.err)
	}
	s.run("%mode auto")
	var notes []string
	for range 2 {
		got := s.run(`fmt.Println(renoir.Range(0, 2).Map(func(n int) int { time.Sleep(300 * time.Millisecond); return n }).Count())`)
		notes = append(notes, got.notes...)
		if got.output != "2" {
			t.Errorf("the job printed %q", got.output)
		}
	}
	if len(notes) != 1 || !strings.Contains(notes[0], "no go command") {
		t.Errorf("two slow jobs gave the notes %q", notes)
	}
}

// whenPrinted calls react, on another goroutine, once the session has printed a text.
func (s *session) whenPrinted(text string, react func()) {
	ctx, done := context.WithCancel(s.t.Context())
	s.t.Cleanup(done)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if printed, _ := os.ReadFile(s.stdout.Name()); strings.Contains(string(printed), text) {
				react()
				return
			}
		}
	}()
}

const endlessJob = `
renoir.Range(0, 100).Shuffle().Map(func(n int) int {
	for fmt.Println("started"); n >= 0; n |= 1 {
	}
	return n
}).Collect(&got)`

func (s *session) checkIntact() {
	s.t.Helper()
	if left := children(); len(left) > 0 {
		s.t.Errorf("the job has left the processes %v", left)
	}
	if got := s.run(`fmt.Println(got, renoir.Range(0, 10).Count())`); got.output != "[42] 10" {
		s.t.Errorf("the next cell printed %q", got.output)
	}
}

func TestAnInterruptStopsClosuresThatNeverReturn(t *testing.T) {
	for _, mode := range []engine.Mode{engine.Interpret, engine.Native} {
		t.Run(mode.String(), func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: mode, Cores: 2})
			s.run(`got := []int{42}`)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			s.whenPrinted("started", interrupt)
			got := s.runCell(ctx, interp.Cell{
				File: "cell", Line: 1, Text: "renoir.Try(func() {" + endlessJob + "})\nfmt.Println(`went on`)",
			})
			if !errors.Is(got.err, interp.ErrInterrupted) || strings.Contains(got.output, "went on") {
				t.Errorf("the cell gave %v after printing %q", got.err, got.output)
			}
			s.checkIntact()
		})
	}
}

func TestAKilledJobProcessIsReported(t *testing.T) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		t.Skip("this system does not list a process's children")
	}
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 2})
	s.run(`got := []int{42}`)
	s.whenPrinted("started", func() {
		for _, child := range children() {
			id, _ := strconv.Atoi(child)
			if p, err := os.FindProcess(id); err == nil {
				_ = p.Kill()
			}
		}
	})
	if got := s.try(endlessJob); got.err == nil || !strings.Contains(got.err.Error(), "the job process was killed") {
		t.Errorf("the cell gave %v", got.err)
	}
	s.checkIntact()
}

func TestACrashNamesItsCauseAndLine(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 1})
	s.run(`got := []int{42}`)
	got := s.try(`renoir.Range(0, 1).Map(func(n int) int {
	go func() { panic("out of reach") }()
	time.Sleep(time.Hour)
	return n
}).Collect(&got)`)
	if got.err == nil || !strings.HasPrefix(got.err.Error(), "cell:2:") ||
		!strings.Contains(got.err.Error(), "the job process crashed: panic: out of reach") {
		t.Errorf("the cell gave %v", got.err)
	}
	s.checkIntact()
}

func TestAJobFailsIfItCannotSpill(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(`got := []int{42}`)
	tuning := job.DefaultTuning
	tuning.Limits.Memory = 0
	experiment.Current().Tune(tuning)
	t.Setenv("RENOIR_TMPDIR", filepath.Join(t.TempDir(), "missing"))
	failed := s.try(`states, _ := renoir.Range(0, 9).Replay(2, 0, func(s *renoir.Stream, _ *int) *renoir.Stream { return s },
	func(*int, int) {}, func(*int, int) {}, func(*int) bool { return true })
states.Collect(&got)`)
	if failed.err == nil || !strings.Contains(failed.err.Error(), "cannot be kept on disk") {
		t.Errorf("the cell gave %v", failed.err)
	}
	experiment.Current().Tune(job.DefaultTuning)
	s.checkIntact()
}

func TestStatsCountEachReplica(t *testing.T) {
	for _, mode := range []engine.Mode{engine.Interpret, engine.Native} {
		t.Run(mode.String(), func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: mode, Cores: 2})
			s.run(`renoir.Range(0, 100).Filter(func(n int) bool { return n < 60 }).Replication(renoir.One).Count()`)
			var got []string
			for _, block := range lastStats().Blocks[:2] {
				for _, r := range block.Replicas {
					got = append(got, fmt.Sprint(block.Operators[:2], r.In))
				}
			}
			want := []string{"[Range Filter] 50", "[Range Filter] 50", "[Replication Count] 60"}
			out := lastStats().Blocks[0].Replicas[1].Out
			if !slices.Equal(got, want) || out != 10 || lastStats().Mode != mode {
				t.Errorf("got %q, and %d sent on, in %v mode", got, out, lastStats().Mode)
			}
		})
	}
}
