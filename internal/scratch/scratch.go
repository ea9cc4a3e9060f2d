// Package scratch keeps the temporary files of a front end or a peer in one private folder.
//
// The folder is locked for as long as its owner lives. An owner that is killed
// cannot remove it, so the next one to start does.
package scratch

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/internal/common/tempdir"
)

const lockName, outsidePrefix = "lock", ".renoir-"

// A Folder is made when it is first needed.
type Folder struct {
	// Prefix starts the folder's name.
	Prefix string

	mu   sync.Mutex
	path string
	lock *os.File
}

// Path returns the folder's absolute path. It makes the folder again if one of
// the programs that clear out old temporary files has taken it.
func (f *Folder) Path() (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isIntact() {
		return f.path, nil
	}
	f.lock.Close()
	parent, err := filepath.Abs(parentFolder()) // cells may change folder
	if err != nil {
		return "", err
	}
	f.path, err = os.MkdirTemp(parent, f.Prefix)
	if err != nil {
		return "", err
	}
	f.lock, err = createLocked(filepath.Join(f.path, lockName))
	if err != nil {
		Remove(f.path)
	}
	return f.path, err
}

// Latest returns what Path returned last, or "" before that. It makes nothing.
func (f *Folder) Latest() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.path
}

func parentFolder() string { return cmp.Or(os.Getenv(tempdir.Variable), os.TempDir()) }

func (f *Folder) isIntact() bool {
	locked, err := f.lock.Stat()
	if err != nil {
		return false
	}
	found, err := os.Stat(filepath.Join(f.path, lockName))
	return err == nil && os.SameFile(found, locked)
}

// MakeInside makes a new folder in f, whose name starts with prefix.
func (f *Folder) MakeInside(prefix string) (string, error) {
	path, err := f.Path()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(path, prefix)
}

// Close removes the folder.
func (f *Folder) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lock.Close()
	Remove(f.path)
}

// RemoveAbandoned removes the folders with f's prefix whose owners were killed.
func (f *Folder) RemoveAbandoned() {
	const timeToLock = 10 * time.Second // for an owner that has only just created its lock file
	parent := parentFolder()
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), f.Prefix) {
			continue
		}
		folder := filepath.Join(parent, entry.Name())
		lock := filepath.Join(folder, lockName)
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > timeToLock && abandoned(lock) {
			Remove(folder)
		}
	}
}

// NameOutside names a temporary file that must lie in another folder. It leaves a link
// to it in the one that tempdir.Variable names, so that Remove finds it if this process dies.
func NameOutside(folder string) (path string, remove func()) {
	name := outsidePrefix + rand.Text()[:12] + ".tmp"
	path, link := filepath.Join(folder, name), filepath.Join(parentFolder(), name+".link")
	_ = os.Symlink(path, link) // Windows may not allow it
	return path, func() {
		os.Remove(path)
		os.Remove(link)
	}
}

// Remove removes a folder, in which the job of a session that was killed may write for a moment longer.
// The files that NameOutside has linked there go too.
func Remove(path string) {
	_ = filepath.WalkDir(path, func(link string, _ fs.DirEntry, _ error) error {
		if file, _ := os.Readlink(link); strings.HasPrefix(filepath.Base(file), outsidePrefix) {
			os.Remove(file)
		}
		return nil
	})
	for try := 0; try < 10 && os.RemoveAll(path) != nil; try++ {
		time.Sleep(20 * time.Millisecond)
	}
}
