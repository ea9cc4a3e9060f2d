// Package history keeps the cells that were typed at the prompt.
//
// The file holds a JSON object per line, {"version":1,"cell":"..."}. Lines that
// are damaged or of another version are skipped but never removed. It is only
// appended to, a line in one write, so several REPLs share it without a lock.
// When it grows large it is renamed with ".old" added, replacing the last such.
package history

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

const (
	version   = 1
	sizeLimit = 1 << 20
	oldSuffix = ".old"
	private   = 0o600
)

type record struct {
	Version int    `json:"version"`
	Cell    string `json:"cell"`
}

// DefaultPath returns where history is kept, or "" if nowhere.
func DefaultPath() string {
	if path, set := os.LookupEnv("RENOIR_HISTORY"); set {
		return path
	}
	folder, err := stateFolder()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "renoir", "history.jsonl")
}

func stateFolder() (string, error) {
	if folder := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		return folder, nil
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// History is the stored cells as they were at Open, and those added since.
type History struct {
	path   string
	stored []byte // decoded on first use, to start sooner
	cells  []string
}

// Open reads the history at path. With an empty path nothing is stored.
func Open(path string) *History {
	if path == "" {
		return &History{}
	}
	// Missing or unreadable history is no reason to complain; Add will.
	old, _ := os.ReadFile(path + oldSuffix)
	recent, _ := os.ReadFile(path)
	return &History{path: path, stored: slices.Concat(old, []byte("\n"), recent)}
}

// Cells returns the cells, oldest first.
func (h *History) Cells() []string {
	var earlier []string
	for line := range bytes.Lines(h.stored) {
		var r record
		if json.Unmarshal(line, &r) == nil && r.Version == version && r.Cell != "" {
			earlier = append(earlier, r.Cell)
		}
	}
	h.stored, h.cells = nil, slices.Compact(slices.Insert(h.cells, 0, earlier...))
	return h.cells
}

// Add records a cell. If it cannot be stored, Add says so, and from then on
// keeps cells in memory only.
func (h *History) Add(cell string) error {
	if len(h.cells) > 0 && h.cells[len(h.cells)-1] == cell {
		return nil
	}
	h.cells = append(h.cells, cell)
	if h.path == "" {
		return nil
	}
	err := h.store(cell)
	if err != nil {
		h.path = ""
	}
	return err
}

func (h *History) store(cell string) error {
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(h.path); err == nil && info.Size() > sizeLimit {
		_ = os.Rename(h.path, h.path+oldSuffix) // another REPL may have been first
	}
	f, err := os.OpenFile(h.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, private)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() && info.Mode().Perm() != private {
		_ = f.Chmod(private) // not every file system has modes
	}
	var line bytes.Buffer
	last := make([]byte, 1)
	if _, err := f.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
		line.WriteByte('\n') // after a write that was cut short
	}
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(record{version, cell}); err != nil {
		return err
	}
	_, err = f.Write(line.Bytes())
	return err
}
