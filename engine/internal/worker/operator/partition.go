package operator

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A partition is a file with one replica's batches, each after its length. It lies in the
// store of the replica's host, outlives the job, and serves either mode. Only the session
// that caused it reads it, so its format needs no version.

// PartitionFile returns the path of a replica's part of what is kept under a name.
func PartitionFile(store, name string, replica int) string {
	return filepath.Join(store, name, fmt.Sprint(replica))
}

// PartitionInfo describes a partition that has been written.
type PartitionInfo struct {
	Elements, Bytes int64
	// Types names the types in its interface values.
	Types []string
	// Store is the last part of the name of the folder that holds it, which tells hosts apart.
	Store string
}

// A PartitionWriter writes one replica's partition.
type PartitionWriter struct {
	file    *os.File
	names   nameRecorder
	info    PartitionInfo
	pending []byte
}

type nameRecorder struct {
	codec.Types
	used []string
}

func (r *nameRecorder) NameOf(t reflect.Type) (string, bool) {
	name, ok := r.Types.NameOf(t)
	if ok && !slices.Contains(r.used, name) {
		r.used = append(r.used, name)
	}
	return name, ok
}

// CreatePartition starts the replica's partition, in place of any that an abandoned attempt has left.
func CreatePartition(c *flow.Context, name string) (*PartitionWriter, error) {
	path := PartitionFile(c.Store(), name, c.Replica().Index)
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	_ = os.Remove(path) // a replica that is slow to stop may still write to the old file
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &PartitionWriter{file: file, names: nameRecorder{Types: c.TypeNames()}, info: PartitionInfo{Store: filepath.Base(c.Store())}}, nil
}

const (
	lengthSize      = 8
	partitionBuffer = 256 << 10
)

// Write adds a batch.
func (w *PartitionWriter) Write(b *batch.Batch) error {
	encoded, err := flow.AppendBatch(w.pending, b, &w.names)
	if err != nil {
		return err
	}
	w.pending = encoded
	if w.info.Elements += int64(b.Len()); len(w.pending) < partitionBuffer {
		return nil
	}
	return w.flush()
}

func (w *PartitionWriter) flush() error {
	n, err := w.file.Write(w.pending)
	w.info.Bytes, w.pending = w.info.Bytes+int64(n), w.pending[:0]
	return err
}

// Finish completes the partition.
func (w *PartitionWriter) Finish() (PartitionInfo, error) {
	err := errors.Join(w.flush(), w.file.Close())
	w.info.Types = w.names.used
	return w.info, err
}

// Close gives up a partition, unless it is finished.
func (w *PartitionWriter) Close() { _ = w.file.Close() }

// Store writes its input to the partition that its parameter names, and emits an encoded PartitionInfo.
func Store(c *flow.Context) flow.Operator {
	w, err := CreatePartition(c, flow.Params[string](c))
	c.Check(err)
	return flow.Operator{
		Push: func(b *batch.Batch) { c.Check(w.Write(b)) },
		End: func() {
			info, err := w.Finish()
			c.Check(err)
			c.Derive(batch.ColumnOf(c.Shape().Value, [][]byte{flow.Encode(info)}), nil)
		},
		Close: w.Close,
	}
}

// StoredParams says what Stored reads.
type StoredParams struct {
	Name string
	// Elements has each replica's count, so that a file which was cut short is noticed.
	Elements []int64
	// Edition tells those who compare parameters that the same name now stands for other elements.
	Edition int
}

// Stored emits the replica's partition.
func Stored(c *flow.Context) flow.Operator {
	params := flow.Params[StoredParams](c)
	index := c.Replica().Index
	return flow.Operator{Run: func() {
		if err := emitPartition(c, PartitionFile(c.Store(), params.Name, index), params.Elements[index]); err != nil {
			c.Fail(fmt.Errorf("the elements that were kept cannot be read: %w", err))
		}
	}}
}

// CountStored is Stored and then Count, without reading the partition.
func CountStored(c *flow.Context) flow.Operator {
	count := flow.Params[StoredParams](c).Elements[c.Replica().Index]
	return flow.Operator{Run: func() { c.Derive(batch.ColumnOf(c.Shape().Value, []int{int(count)}), nil) }}
}

func emitPartition(c *flow.Context, path string, elements int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	in, b := bufio.NewReaderSize(file, int(min(size, partitionBuffer))), c.Shape().New()
	var encoded []byte
	c.Progress(0, size)
	for done := int64(0); done < size; {
		var length [lengthSize]byte
		if _, err := io.ReadFull(in, length[:]); err != nil {
			return err
		}
		n := binary.LittleEndian.Uint64(length[:])
		if n > uint64(size-done) {
			return io.ErrUnexpectedEOF
		}
		encoded = batch.Resize(encoded, int(n))
		if _, err := io.ReadFull(in, encoded); err != nil {
			return err
		}
		b.Reset()
		if err := b.Decode(encoded, c.TypeNames()); err != nil {
			return err
		}
		c.EmitAll(*b)
		elements -= int64(b.Len())
		done += lengthSize + int64(n)
		c.Progress(done, size)
	}
	if elements != 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}
