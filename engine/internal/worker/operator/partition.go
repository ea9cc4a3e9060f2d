package operator

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A partition is a state.File with one replica's batches. It lies in the store
// of the replica's host, outlives the job, and serves either mode.

func partitionPath(c *flow.Context, name string) string {
	return filepath.Join(c.Store(), name, fmt.Sprint(c.Replica().Index))
}

// PartitionInfo describes a partition that has been written.
type PartitionInfo struct {
	Elements int64
	// Types names the types in its interface values.
	Types []string
	// Store is the last part of the name of the folder that holds it, which tells hosts apart.
	Store string
}

// Store writes its input to the partition that its parameter names, and emits an encoded PartitionInfo.
func Store(c *flow.Context) flow.Operator {
	path := partitionPath(c, flow.Params[string](c))
	if err := os.Mkdir(filepath.Dir(path), 0o700); !errors.Is(err, os.ErrExist) {
		c.Check(err)
	}
	_ = os.Remove(path) // a replica of an abandoned attempt may still write to the old file
	file, err := state.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	c.Check(err)
	names, info := &codec.Recorder{Types: c.TypeNames()}, PartitionInfo{Store: filepath.Base(c.Store())}
	var chunk []byte
	return flow.Operator{
		Push: func(b *batch.Batch) {
			info.Elements += int64(b.Len())
			chunk, err = flow.AppendBatch(chunk, b, names)
			c.Check(err)
			if len(chunk) >= chunkSize {
				c.Check(file.Append(chunk))
				chunk = chunk[:0]
			}
		},
		End: func() {
			c.Check(errors.Join(file.Append(chunk), file.Close()))
			info.Types = names.Names
			c.Derive(batch.ColumnOf(c.Shape().Value, [][]byte{flow.Encode(info)}), nil)
		},
		Close: func() { _ = file.Close() },
	}
}

// StoredParams says what Stored reads.
type StoredParams struct {
	Name string
	// Elements has each replica's count, so that a file which was cut short is noticed.
	Elements []int64
}

// Stored emits the replica's partition.
func Stored(c *flow.Context) flow.Operator {
	params := flow.Params[StoredParams](c)
	return flow.Operator{Run: func() {
		if err := emitPartition(c, partitionPath(c, params.Name), params.Elements[c.Replica().Index]); err != nil {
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
	file, err := state.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	b := c.Shape().New()
	var chunk []byte
	c.Progress(0, file.Size())
	for offset := int64(0); offset < file.Size(); {
		chunk, offset, err = file.Read(offset, chunk)
		if err != nil {
			return err
		}
		for rest := chunk; len(rest) > 0; elements -= int64(b.Len()) {
			rest, err = flow.NextBatch(rest, b, c.TypeNames())
			if err != nil {
				return err
			}
			c.EmitAll(*b)
			c.Progress(offset-int64(len(rest)), file.Size())
		}
	}
	if elements != 0 {
		return io.ErrUnexpectedEOF
	}
	return nil
}
