package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

func TestABackgroundJobOutlastsInterruptsButNotAReset(t *testing.T) {
	for _, mode := range []engine.Mode{engine.Auto, engine.Native} {
		t.Run(mode.String(), func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: mode, Cores: 2})
			ctx, interrupt := context.WithCancel(t.Context())
			s.whenPrinted("started", interrupt)
			got := s.runCell(ctx, interp.Cell{File: "first", Line: 1, Text: `job := renoir.Start(func() {
				renoir.Range(0, 1).ForEach(func(int) { fmt.Println("started"); time.Sleep(time.Hour) })
			})
			job.Wait()`})
			if !errors.Is(got.err, interp.ErrInterrupted) {
				t.Fatalf("got %+v", got)
			}
			listed := strings.Fields(s.run("%jobs").output)
			if !strings.Contains(strings.Join(listed, " "), "1 first:1 running") {
				t.Errorf("%%jobs shows %q", listed)
			}
			if got := s.run("%reset"); !hasNote(got, "job 1 (first:1) is still running, and is stopped") {
				t.Errorf("got %+v", got)
			}
			if left := children(); len(left) > 0 {
				t.Errorf("the job has left the processes %v", left)
			}
		})
	}
}

func TestLateElementsAreCountedWhileTheJobRuns(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(`job := renoir.Start(func() {
		renoir.Seq(func(yield func(int64) bool) { yield(100); yield(1); yield(2); time.Sleep(time.Hour) }).
			AddTimestamps(func(n int64) time.Time { return time.Unix(n, 0) }, 0).
			WindowAll(renoir.SessionWindow(time.Second)).Count().DropKey().ForEach(func(int) {})
	})`)
	deadline := time.Now().Add(time.Minute)
	for listed, noted := false, false; !listed || !noted; time.Sleep(50 * time.Millisecond) {
		got := s.run("%jobs")
		if time.Now().After(deadline) {
			t.Fatalf("listed: %v, noted: %v, in the end %+v", listed, noted, got)
		}
		listed = listed || strings.Contains(got.output, " 2 late ")
		noted = noted || hasNote(got, "after their windows had closed: 2")
	}
	if got := s.run("job.Stop()"); len(got.notes) > 0 {
		t.Errorf("the same count was noted again: %q", got.notes)
	}
}

func TestAWatchThatFailsKeepsItsRows(t *testing.T) {
	for _, mode := range []engine.Mode{engine.Interpret, engine.Native} {
		t.Run(mode.String(), func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: mode, Cores: 2})
			got := s.try(`display.Watch(renoir.Range(-5, 9).Map(func(n int) int { return 77 / n }))`)
			if got.err == nil || !strings.Contains(got.output, "-77") ||
				!strings.Contains(got.output, "5 rows, then failed") {
				t.Errorf("got %+v", got)
			}
		})
	}
}
