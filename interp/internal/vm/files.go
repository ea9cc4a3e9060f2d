package vm

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fileStandIns note the files that a statement reads, on which its outcome depends.
var fileStandIns = map[string]any{
	"os.Open": func(name string) (*os.File, error) {
		noteOpening(name)
		return os.Open(name)
	},
	"os.ReadFile": func(name string) ([]byte, error) {
		noteOpening(name)
		return os.ReadFile(name)
	},
}

func noteOpening(name string) {
	ReadsFile(name)
	if currentTask().pacer == nil {
		return
	}
	info, err := os.Stat(name)
	if err != nil {
		return
	}
	isPlain := info.Mode().IsRegular() || info.IsDir()
	if !isPlain || strings.HasPrefix(name, "/dev/") {
		forbidRestart("it reads " + name + ", which cannot be read twice")
	}
}

// mostFiles bounds the list of a task whose cell has ended, such as a server's, which nobody takes.
const mostFiles = 100_000

// ReadsFile notes that the calling goroutine's task reads a file.
func ReadsFile(path string) {
	s := currentTask().started
	s.Lock()
	defer s.Unlock()
	if len(s.files) < mostFiles {
		s.files[path] = true
	}
}

// Repeat says that the calling goroutine's task runs a statement again, which had read these files.
func Repeat(read []string) { currentTask().repeated = &read }

// WouldRepeat reports whether a write to path would only repeat an earlier one: the calling goroutine's task
// runs a statement again, and that statement did not read the path. The path may have a * in it.
func WouldRepeat(path string) bool {
	read := currentTask().repeated
	return read != nil && !slices.ContainsFunc(*read, func(file string) bool {
		file, _ = filepath.Abs(file) // as the writer did
		matches, _ := filepath.Match(path, file)
		return matches || file == path
	})
}

// TakeFiles returns, in order, the files that the calling goroutine's task has read since the last call.
func TakeFiles() []string {
	s := currentTask().started
	s.Lock()
	defer s.Unlock()
	paths := slices.Sorted(maps.Keys(s.files))
	clear(s.files)
	return paths
}
