package engine_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/tempdir"
	"github.com/renoir-go/renoir/interp"
)

func TestCacheServesBothModes(t *testing.T) {
	needToolchain(t)
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run("type Row struct { n int; Tag any }\ntype Even bool\nfunc row(n int) Row { return Row{n, Even(n%2 == 0)} }\nfirst := renoir.Range(0, 3).Map(row).Cache()")
	s.run("%mode native")
	s.run("second := first.Map(func(r Row) Row { r.n *= 10; return r }).Cache()")
	s.run("%mode interpret")
	got := s.run(`var rows []Row; second.Collect(&rows); fmt.Printf("%v %T", rows, rows[0].Tag)`).output
	if want := "[{0 true} {10 false} {20 true}] main.Even"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCacheKnowsItsCount(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 3})
	got := s.run("fmt.Println(renoir.Range(0, 0).Cache().Count(), renoir.Range(0, 2).Cache().Count(), renoir.Range(0, 5000).Cache().Count())").output
	if got != "0 2 5000" {
		t.Errorf("the counts are %s", got)
	}
}

func TestCacheLastsAsLongAsItCanBeUsed(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	awaitCaches := func(want int) {
		t.Helper()
		var found []string
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			runtime.GC()
			found, _ = filepath.Glob(filepath.Join(os.Getenv(tempdir.Variable), "renoir-store-*", "[0-9]*"))
			if len(found) == want {
				return
			}
		}
		t.Fatalf("the store has %v, not %d caches", found, want)
	}
	s.run("kept := renoir.Range(0, 9).Cache()\nderived := kept.Shuffle()\nrenoir.Range(0, 9).Cache().Count()")
	s.run("kept = nil")
	awaitCaches(1)
	if got := s.run("derived.Count()").output; got != "9" {
		t.Errorf("the stream that is left has %s elements", got)
	}
	s.run("derived := renoir.Range(0, 5).Cache().Limit(3).Cache()") // as when a cell is run again
	awaitCaches(1)
	if s.try("renoir.Range(0, 9).Map(func(n int) int { return 1 / n }).Cache()").err == nil {
		t.Error("a failed job gave a cache")
	}
	awaitCaches(1)
	s.run("%reset")
	awaitCaches(0)
	s.run("left := renoir.Range(0, 9).Cache()") // for the session's end to remove
}
