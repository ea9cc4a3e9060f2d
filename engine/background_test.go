package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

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
			if listed := strings.Fields(s.run("%jobs").output); !strings.Contains(strings.Join(listed, " "), "1 first:1 running") {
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
