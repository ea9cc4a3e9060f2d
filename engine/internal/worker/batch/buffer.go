package batch

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Spill is the memory that one host's buffers share during a job, and the
// files that take what does not fit.
type Spill struct {
	// Limit is in bytes.
	Limit int64
	// Folder is empty for the system's temporary folder.
	Folder string
	// Fail must not return.
	Fail func(error)

	used  atomic.Int64
	mu    sync.Mutex
	files map[*os.File]bool // true while the file still has a name
}

func (s *Spill) create() *os.File {
	f, err := os.CreateTemp(s.Folder, "renoir-spill-")
	s.check(err)
	// Where an open file can lose its name, not even a killed process leaves it behind.
	named := os.Remove(f.Name()) != nil
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[*os.File]bool{}
	}
	s.files[f] = named
	return f
}

func (s *Spill) check(err error) {
	if err != nil {
		s.Fail(fmt.Errorf("elements that do not fit in memory cannot be kept on disk: %w", err))
	}
}

func (s *Spill) discard(f *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.discardLocked(f)
}

func (s *Spill) discardLocked(f *os.File) {
	_ = f.Close()
	if s.files[f] {
		_ = os.Remove(f.Name())
	}
	delete(s.files, f)
}

// Close removes the files of every buffer.
func (s *Spill) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for f := range s.files {
		s.discardLocked(f)
	}
}

// A Buffer is a queue of batches with no bound. One goroutine uses it at a time.
type Buffer struct {
	shape   *Shape
	spill   *Spill
	entries []entry
	first   int // the entries before it have been taken
	weight  int64
	added   int
	extra   int64 // what an element's pointers lead to, in bytes, when last measured
	file    *os.File
	written int64
	scratch []byte
}

// An entry is a batch in memory, or else its place in the file.
type entry struct {
	batch          *Batch
	weight         int64
	offset, length int64
}

// NewBuffer returns an empty buffer for batches of one shape.
func NewBuffer(shape *Shape, spill *Spill) *Buffer { return &Buffer{shape: shape, spill: spill} }

// Len returns the number of batches.
func (q *Buffer) Len() int { return len(q.entries) - q.first }

// Weight estimates the batches' size in bytes, wherever they are.
func (q *Buffer) Weight() int64 { return q.weight }

// AddCopy adds a shallow copy of b.
func (q *Buffer) AddCopy(b *Batch) {
	own := q.shape.New()
	own.Append(b)
	q.Add(own)
}

// Add takes over a batch that came from the shape.
func (q *Buffer) Add(b *Batch) {
	e := entry{batch: b, weight: q.weigh(b)}
	q.weight += e.weight
	if q.spill.used.Add(e.weight) > q.spill.Limit {
		q.spill.used.Add(-e.weight)
		e.batch = nil
		e.offset, e.length = q.write(b)
		q.shape.Recycle(b)
	}
	q.entries = append(q.entries, e)
}

// weigh measures a few elements now and then, since measuring costs as much as encoding.
func (q *Buffer) weigh(b *Batch) int64 {
	const every, sampled, overhead = 16, 4, 160
	flat := b.Values.typ.flat && (b.Keys.typ == nil || b.Keys.typ.flat)
	if q.added++; !flat && b.Len() > 0 && q.added%every == 2 {
		sample := b.Slice(0, min(sampled, b.Len()))
		if encoded, err := sample.Encode(q.scratch[:0], codec.Local); err == nil {
			q.scratch, q.extra = encoded, int64(len(encoded)/sample.Len())
		}
	}
	weight := overhead + int64(b.Values.cap)*int64(b.Values.typ.size) + int64(b.Len())*q.extra + 8*int64(cap(b.Stamps))
	if b.Keys.typ != nil {
		weight += int64(b.Keys.cap) * int64(b.Keys.typ.size)
	}
	return weight
}

func (q *Buffer) write(b *Batch) (offset, length int64) {
	encoded, err := b.Encode(q.scratch[:0], codec.Local)
	q.spill.check(err)
	if q.file == nil {
		q.file = q.spill.create()
	}
	_, err = q.file.WriteAt(encoded, q.written)
	q.spill.check(err)
	offset, length = q.written, int64(len(encoded))
	q.scratch, q.written = encoded, offset+length
	return offset, length
}

// Peek returns batch i and leaves it in the buffer. If it was read from disk,
// it is a deep copy and the caller's own; otherwise it must not be changed.
func (q *Buffer) Peek(i int) (b *Batch, own bool) {
	e := q.entries[q.first+i]
	if e.batch != nil {
		return e.batch, false
	}
	q.scratch = Resize(q.scratch, int(e.length))
	_, err := q.file.ReadAt(q.scratch, e.offset)
	q.spill.check(err)
	b = q.shape.New()
	q.spill.check(b.Decode(q.scratch, codec.Local))
	return b, true
}

// Take removes the oldest batch, which becomes the caller's. It returns nil if there is none.
func (q *Buffer) Take() *Batch {
	if q.Len() == 0 {
		return nil
	}
	b, _ := q.Peek(0)
	q.dropFirst()
	return b
}

// Drain takes every batch, lends it to visit, and recycles it.
func (q *Buffer) Drain(visit func(*Batch)) {
	for b := q.Take(); b != nil; b = q.Take() {
		visit(b)
		q.shape.Recycle(b)
	}
}

// Clear empties the buffer.
func (q *Buffer) Clear() {
	for q.Len() > 0 {
		if b := q.entries[q.first].batch; b != nil {
			q.shape.Recycle(b)
		}
		q.dropFirst()
	}
}

func (q *Buffer) dropFirst() {
	e := &q.entries[q.first]
	if e.batch != nil {
		q.spill.used.Add(-e.weight)
	}
	q.weight -= e.weight
	*e = entry{}
	q.first++
	if q.first > q.Len() { // an endless stream may never let the buffer run dry
		n := copy(q.entries, q.entries[q.first:])
		clear(q.entries[n:])
		q.entries, q.first = q.entries[:n], 0
	}
	if q.Len() == 0 {
		q.added, q.written = 0, 0
		if q.file != nil {
			q.spill.discard(q.file)
			q.file = nil
		}
	}
}
