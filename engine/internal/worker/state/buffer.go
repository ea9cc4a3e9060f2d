package state

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Buffer is a queue of batches with no bound: what its budget has no room for goes to a file.
// One goroutine uses it at a time.
type Buffer struct {
	shape   *batch.Shape
	disk    *disk
	entries []entry
	first   int // the entries before it have been taken
	bytes   int64
}

// A disk is the file of some buffers that one goroutine uses. It lasts while they have batches in it.
type disk struct {
	budget  *Budget
	owner   string
	file    *File
	batches int
	scratch []byte
}

// An entry is a batch in memory, or else its place in the file.
type entry struct {
	batch         *batch.Batch
	bytes, offset int64
}

// NewBuffer returns an empty buffer for batches of one shape. If it spills, a note names its owner.
func (b *Budget) NewBuffer(shape *batch.Shape, owner string) *Buffer {
	return &Buffer{shape: shape, disk: &disk{budget: b, owner: owner}}
}

// sibling returns an empty buffer that shares q's file, and so its goroutine.
func (q *Buffer) sibling() *Buffer { return &Buffer{shape: q.shape, disk: q.disk} }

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
	if q.disk.budget.HasRoom(e.bytes) {
		q.disk.budget.buffered.Add(e.bytes)
		q.disk.budget.pack(&b.Values, 0)
		q.disk.budget.pack(&b.Keys, 0)
	} else {
		e.batch, e.offset = nil, q.disk.write(b)
		q.shape.Recycle(b)
	}
	q.entries = append(q.entries, e)
}

// Peek returns batch i and leaves it in the buffer. If it was read from disk,
// it is a deep copy and the caller's own; otherwise it must not be changed.
func (q *Buffer) Peek(i int) (b *batch.Batch, own bool) {
	e := q.entries[q.first+i]
	if e.batch != nil {
		return e.batch, false
	}
	b = q.shape.New()
	q.disk.read(e.offset, b)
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

// Each lends every batch to visit, and leaves it in the buffer.
func (q *Buffer) Each(visit func(*batch.Batch)) {
	for i := range q.Len() {
		b, own := q.Peek(i)
		visit(b)
		if own {
			q.shape.Recycle(b)
		}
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
		q.disk.budget.buffered.Add(-e.bytes)
	} else {
		q.disk.dropBatch()
	}
	q.bytes -= e.bytes
	*e = entry{}
	q.first++
	if q.first > q.Len() { // an endless stream may never let the buffer run dry
		n := copy(q.entries, q.entries[q.first:])
		clear(q.entries[n:])
		q.entries, q.first = q.entries[:n], 0
	}
}

func (d *disk) write(b *batch.Batch) (offset int64) {
	encoded, err := b.Encode(d.scratch[:0], codec.WithinJob{Types: codec.Local})
	d.budget.check(d.owner, err)
	if d.file == nil {
		d.file = d.budget.createFile(d.owner)
	}
	d.scratch, offset = encoded, d.file.Size()
	d.budget.check(d.owner, d.file.Append(encoded))
	d.batches++
	return offset
}

func (d *disk) read(offset int64, b *batch.Batch) {
	encoded, _, err := d.file.Read(offset, d.scratch)
	d.budget.check(d.owner, err)
	d.budget.check(d.owner, b.Decode(encoded, codec.WithinJob{Types: codec.Local}))
	d.scratch = encoded
}

func (d *disk) dropBatch() {
	d.batches--
	if d.batches == 0 {
		d.budget.discard(d.file)
		d.file = nil
	}
}
