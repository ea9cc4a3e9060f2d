package flow

import (
	"encoding/binary"
	"io"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Chunk carries some of a replica's elements to the session, for a loop's record. Chunks travel
// with reports rather than through an exchange, so no round waits for the session to have had them.
type Chunk struct {
	// Key says which elements these are a part of.
	Key               int
	Replica, Replicas int
	// Data holds batches for NextBatch, with Elements in all.
	Data     []byte
	Elements int64
	// Last marks a replica's last chunk of the key. Types then names the types in its interface values.
	Last  bool
	Types []string
	// Refusal, if not empty, says why the elements cannot be kept.
	Refusal string
}

// Keep sends a chunk to the session, and takes over its Data.
func (c *Context) Keep(chunk Chunk) {
	replica := c.Replica()
	chunk.Replica, chunk.Replicas = replica.Index, replica.Count
	full := false
	c.job.reporter.add(func(next *Report) {
		next.Chunks = append(next.Chunks, chunk)
		c.job.reporter.weight += len(chunk.Data)
		full = c.job.reporter.weight > mostUnreported
	})
	if full {
		c.job.reporter.send(false)
	}
}

const batchLengthSize = 8

// AppendBatch appends a batch's elements after their length.
func AppendBatch(data []byte, b *batch.Batch, names codec.Types) ([]byte, error) {
	start, elements := len(data), b.Slice(0, b.Len()) // without a watermark
	data, err := elements.Encode(binary.LittleEndian.AppendUint64(data, 0), names)
	if err == nil {
		binary.LittleEndian.PutUint64(data[start:], uint64(len(data)-start-batchLengthSize))
	}
	return data, err
}

// NextBatch fills b from what AppendBatch wrote at the start of data.
func NextBatch(data []byte, b *batch.Batch, names codec.Types) (rest []byte, err error) {
	encoded, rest, err := CutBatch(data)
	if err != nil {
		return nil, err
	}
	b.Reset()
	return rest, b.Decode(encoded, names)
}

// CutBatch is NextBatch without decoding.
func CutBatch(data []byte) (encoded, rest []byte, err error) {
	if len(data) < batchLengthSize || binary.LittleEndian.Uint64(data) > uint64(len(data)-batchLengthSize) {
		return nil, nil, io.ErrUnexpectedEOF
	}
	end := batchLengthSize + int(binary.LittleEndian.Uint64(data))
	return data[batchLengthSize:end], data[end:], nil
}
