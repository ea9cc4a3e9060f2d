package operator

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Read is ReadFrom for the registered input that the node's Params hold.
func Read(c *flow.Context) flow.Operator { return ReadFrom(registered[connector.Input](c))(c) }

// Write is WriteTo for the registered output that the node's Params hold.
func Write(c *flow.Context) flow.Operator { return WriteTo(registered[connector.Output](c))(c) }

func registered[I any](c *flow.Context) I {
	v, err := codec.DecodeRegistered[I](flow.Params[[]byte](c))
	c.Check(err)
	return v
}

// ReadFrom returns a source that emits a replica's share of an input.
func ReadFrom(input connector.Input) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		_, drains := input.(interface{ Drains() })
		return flow.Operator{Drains: drains, Run: func() {
			reader, err := input.Open(connectorReplica{c, c.Shape().Value.Real})
			c.Check(err)
			defer reader.Close()
			rows := batch.NewColumn(c.Shape().Value)
			for err == nil {
				rows.Truncate(0)
				rows.Extend(c.BatchSize())
				var n int
				n, err = reader.Read(rows.Reflect().Interface())
				if n < 0 || n > rows.Len() {
					c.Fail(fmt.Errorf("its Reader says that it has filled %d of %d rows", n, rows.Len()))
				}
				if n > 0 {
					c.Derive(rows.Slice(0, n), nil)
				} else {
					c.Await(func() bool { return true }) // leaves if the job has stopped
				}
			}
			if err != io.EOF { //nolint:errorlint // a cut connection's error may wrap it, and is not the end
				c.Fail(err)
			}
		}}
	}
}

// partChunkSize is how many bytes of a part travel to the session at once.
const partChunkSize = 256 << 10

// WriteTo returns an operator that gives its elements to an output, and emits the bytes of the replica's part.
func WriteTo(output connector.Output) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		var part bytes.Buffer
		var writer connector.Writer
		// Opening may be an effect, so it waits until the operator is given work.
		open := func() {
			if writer == nil {
				opened, err := output.Open(connectorReplica{c, c.InputShape(0).Value.Real}, &part)
				c.Check(err)
				writer = opened
			}
		}
		chunks := batch.NewColumn(c.Shape().Value)
		emit := func() {
			c.At = flow.None
			for chunk := range slices.Chunk(part.Bytes(), partChunkSize) {
				chunks.Truncate(0)
				*(*[]byte)(chunks.Extend(1)) = bytes.Clone(chunk)
				c.Derive(chunks, nil)
			}
			part.Reset()
		}
		return flow.Operator{
			Push: func(b *batch.Batch) {
				open()
				var err error
				c.At, err = writer.Write(b.Values.Reflect().Interface())
				c.Check(err)
				if part.Len() >= partChunkSize {
					emit()
				}
			},
			End: func() {
				open()
				c.Check(writer.Flush())
				emit()
			},
			Close: func() {
				if writer != nil {
					writer.Close()
				}
			},
		}
	}
}

// Deliver returns the operator that follows WriteTo in the session. A nil transaction takes no bytes.
func Deliver(transaction connector.Transaction) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		if transaction == nil {
			return flow.Operator{}
		}
		part, err := transaction.Part(c.Replica().Index)
		c.Check(err)
		return flow.Operator{Push: func(b *batch.Batch) {
			for _, chunk := range batch.Values[[]byte](&b.Values) {
				_, err := part.Write(chunk)
				c.Check(err)
			}
		}}
	}
}

// A connectorReplica is a files.Replica.
type connectorReplica struct {
	c   *flow.Context
	row reflect.Type
}

func (r connectorReplica) Index() int                 { return r.c.Replica().Index }
func (r connectorReplica) Count() int                 { return r.c.Replica().Count }
func (r connectorReplica) Row() reflect.Type          { return r.row }
func (r connectorReplica) Context() context.Context   { return r.c.Context() }
func (r connectorReplica) Note(message string)        { r.c.Note(message) }
func (r connectorReplica) Draining() <-chan struct{}  { return r.c.Draining() }
func (r connectorReplica) Progress(done, total int64) { r.c.Progress(done, total) }

func (r connectorReplica) Skipped(input string, rows int, first error) {
	format := strings.ReplaceAll(input, "%", "%%") + ": bad rows skipped: %d"
	r.c.TallyWithExample(format, rows, "; the first: "+first.Error())
}

func (r connectorReplica) Doubt(d files.Doubt) { r.c.TallyWithExample(d.Format, d.Count, d.Example) }

func (r connectorReplica) Open(f *files.File) (files.Content, error) { return r.c.Files().Open(f) }
