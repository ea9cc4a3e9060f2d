// Package state holds what operators and exchanges keep between batches: tables by key, buffers and sorted runs.
//
// Each knows its size in bytes. There is one way to leave memory: batches go into a Buffer, which
// writes those that its Budget has no room for to a File. Caches and records use such files too.
//
// Like package batch, it has next to no generic code, so a job's build does not compile it again.
package state

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

// A Budget is the memory that a job's state shares on one host, and the files that take what does not fit.
type Budget struct {
	// Limit is in bytes.
	Limit int64
	// Folder is empty for the system's temporary folder.
	Folder string
	// Fail must not return.
	Fail func(error)

	used  atomic.Int64
	files sync.Map // of each open *File, whether it still has a name
}

// reserve takes some bytes if there is room for them.
func (b *Budget) reserve(bytes int64) bool {
	if b.used.Add(bytes) <= b.Limit {
		return true
	}
	b.used.Add(-bytes)
	return false
}

func (b *Budget) createFile() *File {
	temporary, err := os.CreateTemp(b.Folder, "renoir-spill-")
	b.check(err)
	// Where an open file can lose its name, not even a killed process leaves it behind.
	f, named := &File{file: temporary}, os.Remove(temporary.Name()) != nil
	b.files.Store(f, named)
	return f
}

func (b *Budget) check(err error) {
	if err != nil {
		b.Fail(fmt.Errorf("elements that do not fit in memory cannot be kept on disk: %w", err))
	}
}

func (b *Budget) discard(f *File) {
	_ = f.Close()
	if named, _ := b.files.LoadAndDelete(f); named == true {
		_ = os.Remove(f.file.Name())
	}
}

// Close removes the files of every buffer.
func (b *Budget) Close() {
	for f := range b.files.Range {
		b.discard(f.(*File))
	}
}
