package remote

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

const (
	tempFolderVariable = flow.TempFolderVariable
	folderPrefix       = "renoir-peer-"
	lockName           = "lock"
)

// An ownedFolder is a private temporary folder, locked for as long as its peer
// lives. A peer that is killed cannot remove its own, so the next one does.
type ownedFolder struct {
	mu     sync.Mutex
	path   string
	lock   *os.File
	locked os.FileInfo
}

func newOwnedFolder() (*ownedFolder, error) {
	f := new(ownedFolder)
	if err := f.create(); err != nil {
		return nil, err
	}
	removeAbandoned(filepath.Dir(f.path))
	return f, nil
}

func (f *ownedFolder) create() error {
	path, err := os.MkdirTemp(os.Getenv(tempFolderVariable), folderPrefix)
	if err != nil {
		return err
	}
	if f.path, err = filepath.Abs(path); err == nil {
		f.lock, err = createLocked(filepath.Join(path, lockName))
	}
	if err == nil {
		f.locked, err = f.lock.Stat()
	}
	if err != nil {
		_ = os.RemoveAll(path)
	}
	return err
}

func removeAbandoned(parent string) {
	const timeToLock = 10 * time.Second // for a peer that has only just created its lock file
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		folder := filepath.Join(parent, entry.Name())
		lock := filepath.Join(folder, lockName)
		if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > timeToLock && abandoned(lock) {
			_ = os.RemoveAll(folder)
		}
	}
}

// makeInside allows for the programs that clear old folders out of the temporary one.
func (f *ownedFolder) makeInside(prefix string) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now, err := os.Stat(filepath.Join(f.path, lockName)); err != nil || !os.SameFile(now, f.locked) {
		f.lock.Close()
		if err := f.create(); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(f.path, prefix)
}

func (f *ownedFolder) remove() error {
	f.lock.Close()
	return os.RemoveAll(f.path)
}
