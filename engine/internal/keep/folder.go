// Package keep stores records and caches in a folder of the user's, where they outlive the session.
// docs/experiments.md describes the format.
//
// An entry's manifest names all of it that counts, and is replaced only once that is on the disk.
// So a process that is killed at any moment leaves the entry as it was at the last Commit.
package keep

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/internal/common/oserror"
	"github.com/renoir-go/renoir/internal/replace"
)

// version is that of the format. Every later release must open what this one has stored.
const version = 1

const (
	markerName   = "renoir-keep.json"
	manifestName = "manifest.json"
	lockName     = "lock"
)

type marker struct {
	Version int `json:"renoir_keep"`
}

// An Identity has a digest for each thing that a result depends on, under a name such as "variable rate".
type Identity map[string]string

// Digest stands for the whole.
func (id Identity) Digest() string {
	h := sha256.New()
	for _, part := range slices.Sorted(maps.Keys(id)) {
		fmt.Fprintf(h, "%q %q\n", part, id[part])
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

func (id Identity) differences(other Identity) (parts []string) {
	for _, part := range slices.Concat(slices.Collect(maps.Keys(id)), slices.Collect(maps.Keys(other))) {
		if id[part] != other[part] {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// A Manifest says what an entry holds.
type Manifest struct {
	Identity Identity `json:"identity"`
	// Run tells apart two runs with one identity, whose results may differ if they are random.
	Run      string `json:"run"`
	Replicas int    `json:"replicas"`
	Rounds   int    `json:"rounds"`
	// Stop is empty until the run has finished.
	Stop string `json:"stop"`
	// Files has the length that counts of each of the entry's files.
	Files map[string]int64 `json:"files"`
	// Checksum is of the rest.
	Checksum uint32 `json:"checksum"`
}

func (m Manifest) checksum() uint32 {
	return crc32.ChecksumIEEE(fmt.Append(nil, m.Identity.Digest(), m.Run, m.Replicas, m.Rounds, m.Stop, m.Files))
}

// An Entry is the place for one loop or cache.
type Entry struct {
	// Manifest is zero if nothing has been committed.
	Manifest
	path string
	kind string
	id   Identity
	lock *os.File // nil if the entry is finished, and so only read
}

// Open finds or makes the entry for a result, where kind is "loop" or "cache". It must be closed.
func Open(folder, kind string, id Identity) (_ *Entry, err error) {
	if err := claim(folder); err != nil {
		return nil, err
	}
	e := &Entry{path: filepath.Join(folder, kind+"-"+id.Digest()), kind: kind, id: id}
	if err := e.readManifest(); err != nil || e.Stop != "" {
		return e, err
	}
	if err := os.MkdirAll(e.path, 0o777); err != nil {
		return nil, err
	}
	e.lock, err = awaitLock(filepath.Join(e.path, lockName))
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("another job or session is running the same %s in %s; wait for it, or stop it",
			kind, e.path)
	} else if err != nil {
		return nil, err
	}
	if err := e.readManifest(); err != nil { // the last to hold the lock may have got further
		e.Close()
		return nil, err
	}
	return e, nil
}

var errLocked = errors.New("locked")

// awaitLock gives a session that has just been killed or restarted the time to store its last rounds and leave.
func awaitLock(path string) (*os.File, error) {
	const timeout, pause = 2 * time.Second, 20 * time.Millisecond
	for start := time.Now(); ; time.Sleep(pause) {
		lock, err := lockFile(path)
		if !errors.Is(err, errLocked) || time.Since(start) > timeout {
			return lock, err
		}
	}
}

// claim makes sure that a folder is of this format, and marks one that is new or empty.
func claim(folder string) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("the folder %s cannot be made: %w", folder, oserror.Cause(err))
	}
	// The listing comes first: if another session is claiming the folder too, its marker precedes its entries.
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	path := filepath.Join(folder, markerName)
	text, err := os.ReadFile(path)
	var m marker
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
			return fmt.Errorf("%s holds other files than Keep's; give it a folder of its own", folder)
		}
		return replace.File(path, fmt.Appendf(nil, "{\"renoir_keep\":%d}\n", version))
	case err != nil:
		return err
	case json.Unmarshal(text, &m) != nil || m.Version < 1:
		return fmt.Errorf("%s is damaged, and the folder is left as it is", path)
	case m.Version > version:
		return fmt.Errorf("%s has version %d of Keep's format, and this release reads up to version %d: "+
			"use a newer one",
			folder, m.Version, version)
	}
	return nil
}

func (e *Entry) readManifest() error {
	text, err := os.ReadFile(filepath.Join(e.path, manifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	e.Manifest = Manifest{}
	if json.Unmarshal(text, &e.Manifest) != nil || e.Checksum != e.checksum() || !maps.Equal(e.Identity, e.id) {
		return e.Damaged(manifestName)
	}
	return nil
}

// LacksManifest reports whether the entry has frames of which no manifest tells.
func (e *Entry) LacksManifest() bool {
	files, _ := os.ReadDir(e.path) // it is only for a note
	hasExtension := func(f fs.DirEntry) bool { return filepath.Ext(f.Name()) == Extension }
	return e.Run == "" && slices.ContainsFunc(files, hasExtension)
}

// Damaged returns the error for one of the entry's files.
func (e *Entry) Damaged(file string) error {
	return fmt.Errorf("%s is damaged or cut short, and is left as it is; remove %s to run anew",
		filepath.Join(e.path, file), e.path)
}

// Path names the entry's folder.
func (e *Entry) Path() string { return e.path }

// Differences names the parts in which the entry differs from the most similar other one, if there is any.
func (e *Entry) Differences() (nearest []string) {
	folder := filepath.Dir(e.path)
	others, _ := os.ReadDir(folder) // it is only for a note
	for _, other := range others {
		var m Manifest
		text, err := os.ReadFile(filepath.Join(folder, other.Name(), manifestName))
		if err != nil || json.Unmarshal(text, &m) != nil || !strings.HasPrefix(other.Name(), e.kind) {
			continue
		}
		if parts := e.id.differences(m.Identity); len(parts) > 0 && (nearest == nil || len(parts) < len(nearest)) {
			nearest = parts
		}
	}
	return nearest
}

// Commit makes a manifest the entry's, and removes the files that it does not name.
func (e *Entry) Commit(m Manifest) error {
	m.Identity, m.Run = e.id, cmp.Or(e.Run, rand.Text())
	m.Checksum = m.checksum()
	text, err := json.MarshalIndent(m, "", "\t")
	if err == nil {
		err = replace.File(filepath.Join(e.path, manifestName), append(text, '\n'))
	}
	if err == nil {
		e.Manifest = m
	}
	e.Tidy()
	return err
}

// Tidy removes the checkpoints that have been replaced, and what was written but never committed.
func (e *Entry) Tidy() {
	files, _ := os.ReadDir(e.path)
	for _, file := range files {
		_, counts := e.Files[file.Name()]
		if !counts && (filepath.Ext(file.Name()) == Extension || strings.HasPrefix(file.Name(), ".renoir-")) {
			_ = os.Remove(filepath.Join(e.path, file.Name())) // the next Commit tries again
		}
	}
}

// Close lets others write to the entry.
func (e *Entry) Close() {
	if e.lock != nil {
		_ = e.lock.Close()
	}
}
