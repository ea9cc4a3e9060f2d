package supervise

import (
	"os"
	"path/filepath"
	"time"
)

const scratchPattern = "renoir-repl-session-*"

// settlingTime is ample for a supervisor to lock the folder that it has made.
const settlingTime = 10 * time.Second

// A scratch is the private folder for sessions' temporary files. It is locked
// for as long as its supervisor lives.
type scratch struct {
	path string // empty if there is nowhere to write; jobs that need files will say so
	lock *os.File
}

func newScratch() *scratch {
	path, err := os.MkdirTemp(os.Getenv(scratchVariable), scratchPattern)
	if err != nil {
		return &scratch{}
	}
	if absolute, err := filepath.Abs(path); err == nil { // cells may change folder
		path = absolute
	}
	s := &scratch{path: path, lock: lockFolder(path)}
	go sweep(filepath.Dir(path))
	return s
}

// sweep removes the folders of supervisors that were killed along with their children.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if ours, _ := filepath.Match(scratchPattern, entry.Name()); !ours || !entry.IsDir() {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < settlingTime {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if lock := lockFolder(path); lock != nil {
			(&scratch{path: path, lock: lock}).remove()
		}
	}
}

// empty removes what a dead session left.
func (s *scratch) empty() {
	entries, _ := os.ReadDir(s.path)
	for _, entry := range entries {
		_ = os.RemoveAll(filepath.Join(s.path, entry.Name()))
	}
}

func (s *scratch) remove() {
	if s.lock != nil {
		s.lock.Close()
	}
	// The job of a session that was killed may write for a moment longer.
	for try := 0; try < 10 && os.RemoveAll(s.path) != nil; try++ {
		time.Sleep(20 * time.Millisecond)
	}
}
