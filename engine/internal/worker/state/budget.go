// Package state holds what operators and exchanges keep between batches: tables by key, buffers and sorted runs.
//
// Each knows its size in bytes. There is one way to leave memory: batches go into a Buffer, which
// writes those that its Budget has no room for to a File. Caches and records use such files too.
// An operator tells its Account what else it holds, and is told when to move that into buffers:
// a Sorter as a run, and a table by key as Partitions, which it then takes one at a time.
//
// Like package batch, it has next to no generic code, so a job's build does not compile it again.
package state

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/internal/common/tempdir"
)

// A Share is what one job may use, in one process, of its host's memory budget.
type Share struct{ Job, Host Size }

// A Budget is the memory that a job's state shares in one process, and the files that take what does not fit.
type Budget struct {
	// Folder is empty for the system's temporary folder.
	Folder string
	// Fail must not return.
	Fail func(error)
	// Note shows the user a line.
	Note func(string)

	// State gets half of a share, since the collector lets the heap grow to twice what is in use.
	room, host atomic.Int64
	// Buffers get half of that room. Tables can have all that they leave.
	buffered, held atomic.Int64
	holders        atomic.Int64 // accounts that hold anything

	tight atomic.Bool
	asked atomic.Int64 // counts the calls of isTight

	// A sync.Map here would be compiled again with every job.
	mu    sync.Mutex
	noted []string       // owners
	files map[*File]bool // true while the file still has a name
}

// Set may be called at any time. What no longer fits spills as it grows.
func (b *Budget) Set(share Share) {
	b.room.Store(int64(share.Job / 2))
	b.host.Store(int64(share.Host))
	b.tight.Store(false)
}

// HasRoom reports whether buffers could keep that many more bytes in memory.
func (b *Budget) HasRoom(bytes int64) bool {
	room, buffered := b.room.Load(), b.buffered.Load()+bytes
	return buffered <= room/2 && buffered+b.held.Load() <= room
}

func (b *Budget) createFile(owner string) *File {
	temporary, err := os.CreateTemp(b.Folder, "renoir-spill-")
	b.check(owner, err)
	// Where an open file can lose its name, not even a killed process leaves it behind.
	f, named := &File{file: temporary}, os.Remove(temporary.Name()) != nil
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.files == nil {
		b.files = map[*File]bool{}
	}
	b.files[f] = named
	if !slices.Contains(b.noted, owner) {
		b.noted = append(b.noted, owner)
		const note = "%s spills to disk, to stay within the memory budget of %v; %%memory changes that"
		b.Note(fmt.Sprintf(note, owner, Size(b.host.Load())))
	}
	return f
}

func (b *Budget) check(owner string, err error) {
	if err != nil {
		const advice = "%memory can raise the budget, and " + tempdir.Variable + " can name another folder"
		b.Fail(fmt.Errorf("%s's elements do not fit in memory, and cannot be kept on disk: %w; %s", owner, err, advice))
	}
}

func (b *Budget) discard(f *File) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = f.Close()
	if b.files[f] {
		_ = os.Remove(f.file.Name())
	}
	delete(b.files, f)
}

// Close removes the files of every buffer. No buffer may be in use.
func (b *Budget) Close() {
	for f := range b.files {
		b.discard(f)
	}
}

// CollectAfter follows the sending or receiving of so many bytes at once, such as a loop's state. If those are
// very many, the collector would let the copies that this has left pile up to as much as all that is in use.
func CollectAfter(bytes int) {
	const many = 32 << 20
	if bytes >= many {
		runtime.GC()
	}
}
