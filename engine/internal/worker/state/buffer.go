package state

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Buffer is a queue of batches with no bound: what its budget has no room for goes to a file.
// One goroutine uses it at a time.
type Buffer struct {
	shape   *batch.Shape
	budget  *Budget
	entries []entry
	first   int // the entries before it have been taken
	bytes   int64
	file    *File
	scratch []byte
}

// An entry is a batch in memory, or else its place in the file.
type entry struct {
	batch         *batch.Batch
	bytes, offset int64
}

// NewBuffer returns an empty buffer for batches of one shape.
func NewBuffer(shape *batch.Shape, budget *Budget) *Buffer {
	return &Buffer{shape: shape, budget: budget}
}

// Len returns the number of batches.
func (q *Buffer) Len() int { return len(q.entries) - q.first }

// Bytes estimates the memory that the batches take, or would take if none were in the file.
func (q *Buffer) Bytes() int64 { return q.bytes }

// AddCopy adds a shallow copy of b.
func (q *Buffer) AddCopy(b *batch.Batch) {
	own := q.shape.New()
	own.Append(b)
	q.Add(own)
}

// Add takes over a batch that came from the shape.
func (q *Buffer) Add(b *batch.Batch) {
	e := entry{batch: b, bytes: BatchBytes(b)}
	q.bytes += e.bytes
	if !q.budget.reserve(e.bytes) {
		e.batch, e.offset = nil, q.write(b)
		q.shape.Recycle(b)
	}
	q.entries = append(q.entries, e)
}

func (q *Buffer) write(b *batch.Batch) (offset int64) {
	encoded, err := b.Encode(q.scratch[:0], codec.WithinJob{Types: codec.Local})
	q.budget.check(err)
	if q.file == nil {
		q.file = q.budget.createFile()
	}
	q.scratch, offset = encoded, q.file.Size()
	q.budget.check(q.file.Append(encoded))
	return offset
}

// Peek returns batch i and leaves it in the buffer. If it was read from disk,
// it is a deep copy and the caller's own; otherwise it must not be changed.
func (q *Buffer) Peek(i int) (b *batch.Batch, own bool) {
	e := q.entries[q.first+i]
	if e.batch != nil {
		return e.batch, false
	}
	encoded, _, err := q.file.Read(e.offset, q.scratch)
	q.budget.check(err)
	q.scratch, b = encoded, q.shape.New()
	q.budget.check(b.Decode(encoded, codec.WithinJob{Types: codec.Local}))
	return b, true
}

// Take removes the oldest batch, which becomes the caller's. It returns nil if there is none.
func (q *Buffer) Take() *batch.Batch {
	if q.Len() == 0 {
		return nil
	}
	b, _ := q.Peek(0)
	q.dropFirst()
	return b
}

// Drain takes every batch, lends it to visit, and recycles it.
func (q *Buffer) Drain(visit func(*batch.Batch)) {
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
		q.budget.used.Add(-e.bytes)
	}
	q.bytes -= e.bytes
	*e = entry{}
	q.first++
	if q.first > q.Len() { // an endless stream may never let the buffer run dry
		n := copy(q.entries, q.entries[q.first:])
		clear(q.entries[n:])
		q.entries, q.first = q.entries[:n], 0
	}
	if q.Len() == 0 && q.file != nil {
		q.budget.discard(q.file)
		q.file = nil
	}
}
