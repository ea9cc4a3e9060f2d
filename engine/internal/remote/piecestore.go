package remote

import (
	"crypto/sha256"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// A pieceStore keeps pieces as files, any of which can be run as a program. When
// they exceed its limit, it drops those that have gone unused longest.
type pieceStore struct {
	folder string
	limit  int64

	mu    sync.Mutex
	items map[Hash]*item
	size  int64
	clock int64
}

type item struct {
	present bool
	size    int64
	holds   int
	used    int64
}

// newPieceStore returns an empty store in a folder that exists.
func newPieceStore(folder string, limit int64) *pieceStore {
	return &pieceStore{folder: folder, limit: limit, items: map[Hash]*item{}}
}

// Hold keeps the pieces, present or yet to be Put, until release is called.
// It lists each missing one once.
func (s *pieceStore) Hold(hashes []Hash) (missing []Hash, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock++
	for _, hash := range hashes {
		it := s.items[hash]
		if it == nil {
			it = new(item)
			s.items[hash] = it
		}
		if it.used != s.clock && !s.onDisk(hash, it) {
			missing = append(missing, hash)
		}
		it.holds++
		it.used = s.clock
	}
	return missing, func() { s.release(hashes) }
}

// onDisk allows for the programs that clear old files out of temporary folders.
func (s *pieceStore) onDisk(hash Hash, it *item) bool {
	if it.present {
		if _, err := os.Stat(s.Path(hash)); err != nil {
			it.present, s.size = false, s.size-it.size
		}
	}
	return it.present
}

func (s *pieceStore) release(hashes []Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hash := range hashes {
		it := s.items[hash]
		it.holds--
		if it.holds == 0 && !it.present {
			delete(s.items, hash)
		}
	}
	if s.size <= s.limit {
		return
	}
	byAge := func(a, b Hash) int { return int(s.items[a].used - s.items[b].used) }
	for _, hash := range slices.SortedFunc(maps.Keys(s.items), byAge) {
		if it := s.items[hash]; s.size > s.limit && it.holds == 0 && os.Remove(s.Path(hash)) == nil {
			s.size -= it.size
			delete(s.items, hash)
		}
	}
}

// Put stores a piece that is being held.
func (s *pieceStore) Put(hash Hash, data []byte) error {
	if sha256.Sum256(data) != hash {
		return errors.New("a piece of the job does not match its hash")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	it := s.items[hash]
	if it.present {
		return nil // another job was quicker
	}
	// A child that is forked while the file is open for writing inherits it for
	// a moment, in which Linux refuses to run it: "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(s.Path(hash), data, 0o700); err != nil {
		_ = os.Remove(s.Path(hash))
		return err
	}
	it.present, it.size = true, int64(len(data))
	s.size += it.size
	return nil
}

// Path names a piece's file.
func (s *pieceStore) Path(hash Hash) string {
	path := filepath.Join(s.folder, hash.String())
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	return path
}
