package parquet

import (
	"io"
	"reflect"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"
)

// A row group is what readers skip or share, and is held in memory until it is full.
const (
	groupRows  = 128 << 10
	groupBytes = 64 << 20
)

// An encoder writes users' rows as a whole file.
type encoder struct {
	out     io.Writer
	written int64
	footer  footer
	columns []*column
	shred   shredFunc
	json    *jsonl.Encoder
	rows    int64 // of the current row group
}

type column struct {
	page.Writer
	path    []string
	inNanos bool
}

// NewEncoder implements files.Writable.
func (Format) NewEncoder(out io.Writer, _ *files.Output, row reflect.Type, _ bool) (files.Encoder, error) {
	e := &encoder{out: out, written: int64(len(magic)), json: jsonl.NewEncoder("")}
	e.footer = footer{Version: 1, CreatedBy: "renoir", Keys: []page.KeyValue{{Key: writerKey, Value: writerVersion}}}
	fields := rowtype.Columns(row)
	if rowtype.IsStruct(row) {
		fields = rowtype.Fields(row, "parquet")
	}
	e.footer.Schema = []format.SchemaElement{{Name: "schema"}}
	e.shred = e.structure(fields, place{outer: []reflect.Type{rowtype.Target(row)}})
	for range e.columns { // without this, readers distrust the statistics
		e.footer.Orders = append(e.footer.Orders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
	}
	_, err := io.WriteString(out, magic)
	return e, err
}

func (e *encoder) Write(row unsafe.Pointer) error {
	e.rows++
	return e.shred(row, 0)
}

func (e *encoder) EndBatch() error {
	size := 0
	for _, c := range e.columns {
		size += c.Size()
	}
	if e.rows < groupRows && size < groupBytes {
		return nil
	}
	return e.endGroup()
}

func (e *encoder) endGroup() error {
	group := rowGroup{NumRows: e.rows}
	for _, c := range e.columns {
		chunk, err := c.Flush(e.out, e.written)
		if err != nil {
			return err
		}
		chunk.Path = c.path
		if c.inNanos {
			chunk.Keys = []page.KeyValue{{Key: nanosKey}}
		}
		e.written += chunk.TotalCompressedSize
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.Columns = append(group.Columns, columnChunk{Metadata: chunk})
	}
	e.footer.RowGroups = append(e.footer.RowGroups, group)
	e.footer.NumRows += e.rows
	e.rows = 0
	return nil
}

func (e *encoder) Flush() error {
	if e.rows > 0 {
		if err := e.endGroup(); err != nil {
			return err
		}
	}
	_, err := writeFooter(e.out, &e.footer)
	return err
}
