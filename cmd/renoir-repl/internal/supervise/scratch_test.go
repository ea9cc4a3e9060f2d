package supervise

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestSweepTakesOnlyAbandonedFolders(t *testing.T) {
	parent := t.TempDir()
	folder := func(name string, age time.Duration, locked bool) string {
		path := filepath.Join(parent, name)
		if err := os.Mkdir(path, 0o700); err != nil {
			t.Fatal(err)
		}
		if locked {
			lock := lockFolder(path)
			t.Cleanup(func() { lock.Close() })
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	stays := map[string]bool{
		folder("renoir-repl-session-1", time.Hour, false): false,
		folder("renoir-repl-session-2", time.Hour, true):  true,
		folder("renoir-repl-session-3", 0, false):         true,
		folder("another-program", time.Hour, false):       true,
	}
	sweep(parent)
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: got %v, but it should stay: %v", filepath.Base(path), err, want)
		}
	}
}
