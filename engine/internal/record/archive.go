// Package record holds what a loop leaves behind: the state after each round, and the elements of
// some rounds. All of it lies in the session, encoded, so it serves every mode and outlives any peer.
package record

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A Budget bounds the bytes of all records together.
type Budget struct {
	// Past Memory they spill to disk, and past Disk checkpoints are thinned.
	Memory, Disk int64
	// Checkpoint is the most that one may take. Larger ones are not made.
	Checkpoint int64
}

// DefaultBudget is stated in docs/experiments.md.
var DefaultBudget = Budget{Memory: 64 << 20, Disk: 8 << 30, Checkpoint: 1 << 30}

// An Archive accounts for a session's records.
type Archive struct {
	Budget Budget
	// HostBudget, if not nil, returns the memory budget of the session's machine. Records get at most an eighth.
	HostBudget func() state.Size
	// NewPath returns the name for a new private file.
	NewPath func() (string, error)

	memory, disk atomic.Int64

	mu     sync.Mutex
	inputs map[inputKey]weak.Pointer[Elements]
}

// Overfull reports whether the files exceed their budget.
func (a *Archive) Overfull() bool { return a.disk.Load() > a.Budget.Disk }

func (a *Archive) room() int64 {
	if a.HostBudget == nil {
		return a.Budget.Memory
	}
	return min(a.Budget.Memory, int64(a.HostBudget()/8))
}

// leastSpilled keeps small logs from making files.
const leastSpilled = 32 << 10

// A log is a sequence of chunks. The first of them may have moved to a file. It is freed when nothing refers to it.
type log struct{ *storage }

type storage struct {
	archive *Archive

	mu     sync.Mutex
	chunks []chunk
	moved  int // chunks
	path   string
	// held and written are the bytes in memory and in the file.
	held, written int64
	discounted    int64
	freed         bool
}

type chunk struct {
	data         []byte // nil once it has moved
	offset, size int64
}

var errFreed = errors.New("they have been released")

func (a *Archive) newLog() *log {
	l := &log{&storage{archive: a}}
	runtime.AddCleanup(l, (*storage).free, l.storage)
	return l
}

// add takes over data and returns its number. With an error, the chunk is kept in memory.
func (s *storage) add(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chunks, s.held = append(s.chunks, chunk{data: data, size: int64(len(data))}), s.held+int64(len(data))
	if s.archive.memory.Add(int64(len(data))) <= s.archive.room() || s.held < leastSpilled {
		return len(s.chunks) - 1, nil
	}
	return len(s.chunks) - 1, s.spill()
}

func (s *storage) spill() (err error) {
	if s.path == "" {
		s.path, err = s.archive.NewPath()
		if err != nil {
			return err
		}
	}
	file, err := state.OpenFile(s.path, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	defer file.Close()
	for ; s.moved < len(s.chunks); s.moved++ {
		c := &s.chunks[s.moved]
		c.offset = file.Size()
		if err := file.Append(c.data); err != nil {
			return err
		}
		c.data, s.written, s.held = nil, s.written+c.size, s.held-c.size
		s.archive.memory.Add(-c.size)
		s.archive.disk.Add(c.size)
	}
	return nil
}

// read returns a chunk, which the caller must not change.
func (s *storage) read(number int) ([]byte, error) {
	s.mu.Lock()
	if s.freed {
		s.mu.Unlock()
		return nil, errFreed
	}
	c, path, inMemory := s.chunks[number], s.path, number >= s.moved
	s.mu.Unlock()
	if inMemory {
		return c.data, nil
	}
	file, err := state.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, _, err := file.Read(c.offset, nil)
	return data, err
}

func (s *storage) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.path != "" {
		_ = os.Remove(s.path) // the whole folder goes with the session anyway
	}
	s.archive.memory.Add(-s.held)
	s.archive.disk.Add(s.discounted - s.written)
	s.chunks, s.path, s.held, s.written, s.discounted, s.freed = nil, "", 0, 0, 0, true
}
