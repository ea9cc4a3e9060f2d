// Package batch holds elements in bulk, a column for each of their parts.
//
// None of it is generic beyond a line or two, so a job's build does not compile
// it again for the users' types, and both modes move the same memory.
package batch

import (
	"encoding/binary"
	"errors"
	"math"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Batch holds some of a stream's elements, a column for each of their parts.
type Batch struct {
	Values Column
	// Keys has no type unless the stream is keyed.
	Keys Column
	// Stamps is empty unless the stream has timestamps: nanoseconds since the Unix epoch.
	Stamps []int64
	// Mark follows the elements when a batch crosses an exchange.
	Mark Mark
}

// A Mark is one sender's watermark, if Set.
type Mark struct {
	Set    bool
	Sender int
	Time   int64
}

// EndOfTime is the watermark of a stream that has ended.
const EndOfTime = math.MaxInt64

// Len returns the number of elements.
func (b *Batch) Len() int { return b.Values.len }

// Slice returns elements lo to hi-1, in the same memory.
func (b *Batch) Slice(lo, hi int) Batch {
	part := Batch{Values: b.Values.Slice(lo, hi), Keys: b.Keys.Slice(lo, hi)}
	if len(b.Stamps) > 0 {
		part.Stamps = b.Stamps[lo:hi:hi]
	}
	return part
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Values.len, b.Keys.len, b.Stamps, b.Mark = 0, 0, b.Stamps[:0], Mark{}
}

// Append adds shallow copies of from's elements.
func (b *Batch) Append(from *Batch) {
	b.Values.Append(from.Values)
	b.Keys.Append(from.Keys)
	b.Stamps = append(b.Stamps, from.Stamps...)
}

// Gather adds shallow copies of the elements of from that picks lists.
func (b *Batch) Gather(from *Batch, picks []int32) {
	b.Values.Gather(&from.Values, picks)
	b.Keys.Gather(&from.Keys, picks)
	if len(from.Stamps) > 0 {
		for _, pick := range picks {
			b.Stamps = append(b.Stamps, from.Stamps[pick])
		}
	}
}

// CopyOf makes b a deep copy of from.
func (b *Batch) CopyOf(from *Batch) {
	b.Reset()
	b.Append(from)
	b.Values.Detach(0)
}

var errDamaged = errors.New("a batch is damaged")

// Encode appends the batch to dst.
func (b *Batch) Encode(dst []byte, names codec.Types) ([]byte, error) {
	dst, err := b.Values.Encode(dst, names)
	if err == nil && b.Keys.typ != nil {
		dst, err = b.Keys.Encode(dst, names)
	}
	if err != nil {
		return nil, err
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(b.Stamps)))
	for _, stamp := range b.Stamps {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(stamp))
	}
	if b.Mark.Set {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(b.Mark.Sender))
		dst = binary.LittleEndian.AppendUint64(dst, uint64(b.Mark.Time))
	}
	return dst, nil
}

// Decode fills an empty batch from exactly what Encode wrote.
func (b *Batch) Decode(src []byte, names codec.Types) error {
	src, err := b.Values.Decode(src, names)
	if err == nil && b.Keys.typ != nil {
		src, err = b.Keys.Decode(src, names)
	}
	if err != nil {
		return err
	}
	if len(src) < 4 || b.Keys.typ != nil && b.Keys.len != b.Len() {
		return errDamaged
	}
	stamps, src := int(binary.LittleEndian.Uint32(src)), src[4:]
	if stamps != 0 && stamps != b.Len() || len(src) < 8*stamps {
		return errDamaged
	}
	for ; stamps > 0; stamps, src = stamps-1, src[8:] {
		b.Stamps = append(b.Stamps, int64(binary.LittleEndian.Uint64(src)))
	}
	switch len(src) {
	case 0:
	case 12:
		b.Mark = Mark{true, int(binary.LittleEndian.Uint32(src)), int64(binary.LittleEndian.Uint64(src[4:]))}
	default:
		return errDamaged
	}
	return nil
}

// ValueBytes returns the part of what Encode wrote, for a batch with no keys, stamps or mark,
// that its values take. Those of several batches mostly add up to what one with all the values has.
func ValueBytes(encoded []byte) []byte {
	const stampCountSize = 4
	_, countSize := binary.Uvarint(encoded)
	return encoded[countSize : len(encoded)-stampCountSize]
}

// A Shape describes one stream's batches, and keeps spare ones.
type Shape struct {
	Value, Key *Type
	Stamped    bool
	// Narrowing, if not nil, says what the values stand for.
	Narrowing *Narrowing

	spare sync.Pool
}

// ElementSize returns the bytes that an element takes in a batch, apart from what it points to.
func (s *Shape) ElementSize() int {
	size := s.Value.size
	if s.Key != nil {
		size += s.Key.size
	}
	if s.Stamped {
		size += 8
	}
	return int(size)
}

// New returns an empty batch.
func (s *Shape) New() *Batch {
	if b, ok := s.spare.Get().(*Batch); ok {
		return b
	}
	return s.Empty()
}

// Empty is New for a batch that is to be much smaller or larger than the spare ones.
func (s *Shape) Empty() *Batch { return &Batch{Values: NewColumn(s.Value), Keys: NewColumn(s.Key)} }

// Recycle takes back a batch from New that nothing uses any more.
func (s *Shape) Recycle(b *Batch) {
	b.Values.Clear() // or the spare batches would keep alive all that has just been spilled
	b.Keys.Clear()
	b.Reset()
	s.spare.Put(b)
}
