package record

import (
	"fmt"
	"hash"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Elements is a stream's content, replica by replica.
type Elements struct {
	log    *log
	parts  [][]piece // by replica
	ended  int       // replicas
	types  []string
	length int64
	// digests go by replica, if the elements are an input.
	digests []hash.Hash
	input   reflect.Type
}

type piece struct {
	chunk    int
	elements int64
}

// NewElements returns Elements that are yet to be added.
func (a *Archive) NewElements() *Elements { return &Elements{log: a.newLog()} }

// Add takes the next chunk of one replica. An error says that it could not be spilled, and is in memory.
func (e *Elements) Add(c flow.Chunk) (err error) {
	if e.parts == nil {
		e.parts = make([][]piece, c.Replicas)
	}
	if c.Elements > 0 {
		e.digest(c)
		var number int
		number, err = e.log.add(c.Data)
		e.parts[c.Replica], e.length = append(e.parts[c.Replica], piece{number, c.Elements}), e.length+c.Elements
	}
	if c.Last {
		e.ended, e.types = e.ended+1, append(e.types, c.Types...)
	}
	return err
}

// Each lends out the chunks that would make the same elements again.
func (e *Elements) Each(visit func(flow.Chunk) error) error {
	for replica, pieces := range e.parts {
		for _, p := range pieces {
			data, err := e.log.read(p.chunk)
			if err == nil {
				err = visit(flow.Chunk{Replica: replica, Replicas: len(e.parts), Data: data, Elements: p.elements})
			}
			if err != nil {
				return err
			}
		}
		if err := visit(flow.Chunk{Replica: replica, Replicas: len(e.parts), Last: true}); err != nil {
			return err
		}
	}
	return nil
}

// Complete reports whether every replica has sent its last chunk.
func (e *Elements) Complete() bool { return e.ended > 0 && e.ended == len(e.parts) }

// Len returns the number of elements.
func (e *Elements) Len() int64 { return e.length }

// Free gives the memory and the file back now, rather than when nothing refers to them.
func (e *Elements) Free() { e.log.free() }

// Discount takes the file out of the archive's account, since it will soon be freed.
func (e *Elements) Discount() {
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	e.log.archive.disk.Add(e.log.discounted - e.log.written)
	e.log.discounted = e.log.written
}

// Samples returns a slice with a value of each type that their interfaces hold.
func (e *Elements) Samples() reflect.Value { return codec.Samples(e.types) }

// Source emits the elements, in the session. With as many replicas as they had, each gets its own.
// Otherwise each gets a contiguous share, which keeps their order.
func (e *Elements) Source(c *flow.Context) flow.Operator {
	return flow.Operator{Run: func() {
		replica, pieces := c.Replica(), slices.Concat(e.parts...)
		from := e.length * int64(replica.Index) / int64(replica.Count)
		to := e.length * int64(replica.Index+1) / int64(replica.Count)
		if replica.Count == len(e.parts) {
			pieces, from, to = e.parts[replica.Index], 0, 0
			for _, p := range pieces {
				to += p.elements
			}
		}
		c.Progress(0, to-from)
		at := int64(0)
		for _, p := range pieces {
			if at < to && at+p.elements > from {
				e.emit(c, p, from-at, to-at)
				c.Progress(min(at+p.elements, to)-from, to-from)
			}
			at += p.elements
		}
	}}
}

// emit emits the elements of a piece whose numbers lie from lo up to hi.
func (e *Elements) emit(c *flow.Context, p piece, lo, hi int64) {
	data, err := e.log.read(p.chunk)
	b := c.Shape().New()
	for at := int64(0); err == nil && len(data) > 0; at += int64(b.Len()) {
		data, err = flow.NextBatch(data, b, c.TypeNames())
		if err == nil && at < hi && at+int64(b.Len()) > lo {
			c.EmitAll(b.Slice(int(max(lo-at, 0)), int(min(hi-at, int64(b.Len())))))
		}
	}
	if err != nil {
		c.Fail(fmt.Errorf("the elements that were kept cannot be read: %w", err))
	}
}
