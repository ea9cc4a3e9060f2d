package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"
)

// magic starts and ends every file.
const magic = "PAR1"

// A footer is the part of the format's FileMetaData that is used here.
type footer struct {
	Version   int32                  `thrift:"1,required"`
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
	Keys      []page.KeyValue        `thrift:"5,optional"`
	CreatedBy string                 `thrift:"6,optional"`
	Orders    []format.ColumnOrder   `thrift:"7,optional"`
}

type rowGroup struct {
	Columns       []columnChunk `thrift:"1,required"`
	TotalByteSize int64         `thrift:"2,required"`
	NumRows       int64         `thrift:"3,required"`
}

type columnChunk struct {
	OtherFile  string                `thrift:"1,optional"`
	FileOffset int64                 `thrift:"2,required"`
	Metadata   page.ChunkMetadata    `thrift:"3,optional"`
	Encryption thrift.Null[struct{}] `thrift:"8,optional"`
}

// writerKey is in the metadata of this package's own files, with the version of
// its conventions: a zero time is null, and a duration counts nanoseconds.
const writerKey, writerVersion = "renoir.rows", "1"

func lookUp(keys []page.KeyValue, key string) (value string, ok bool) {
	i := slices.IndexFunc(keys, func(entry page.KeyValue) bool { return entry.Key == key })
	if i < 0 {
		return "", false
	}
	return keys[i].Value, true
}

// An openFile is a Parquet file whose footer has been read.
type openFile struct {
	files.Share
	footer
	dataEnd int64 // where the footer starts
	root    *node
	leaves  []*node // by column
	own     bool
}

func open(share files.Share) (f *openFile, err error) {
	defer recoverDamage(share.Name, &err)
	f = &openFile{Share: share}
	head := string(f.bytesAt(0, min(f.Size, 4)))
	tail := f.bytesAt(max(0, f.Size-8), min(f.Size, 8))
	switch {
	case head == "PARE":
		panic(page.Unsupported("encryption"))
	case head != magic:
		return nil, fmt.Errorf("%s is not a Parquet file", f.Name)
	case f.Size < 12 || string(tail[4:]) != magic:
		return nil, fmt.Errorf("%s is truncated: it lacks the footer of a Parquet file", f.Name)
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	f.dataEnd = f.Size - 8 - length
	if f.dataEnd < 4 || length > page.MaxSize {
		panic("its footer's length is impossible")
	}
	if _, err := page.Decode(f.bytesAt(f.dataEnd, length), &f.footer); err != nil {
		panic(err)
	}
	_, f.own = lookUp(f.Keys, writerKey)
	f.root = f.readSchema()
	f.checkGroups()
	return f, nil
}

func (f *openFile) bytesAt(offset, length int64) []byte {
	data := make([]byte, length)
	if n, err := f.Content.ReadAt(data, offset); n < len(data) {
		panic(page.ReadError{Err: err})
	}
	return data
}

func (f *openFile) checkGroups() {
	var rows int64
	for _, group := range f.RowGroups {
		if group.NumRows < 0 || len(group.Columns) != len(f.leaves) {
			panic("a row group does not fit the schema")
		}
		rows += group.NumRows
	}
	if rows != f.NumRows && f.NumRows != 0 { // some writers leave it 0
		panic("its counts of rows disagree")
	}
	f.NumRows = rows
}

// openChunk moves a cursor to a column's start in a row group.
func (f *openFile) openChunk(c *page.Cursor, group *rowGroup, column int) {
	chunk := &group.Columns[column]
	switch {
	case chunk.Encryption.Valid:
		panic(page.Unsupported("encryption"))
	case chunk.OtherFile != "":
		panic(page.Unsupported("columns that lie in another file"))
	case chunk.Metadata.Type != c.Type:
		panic("a column's type is not the schema's")
	case c.MaxRepetition == 0 && chunk.Metadata.NumValues != group.NumRows:
		panic("a column has more or fewer values than there are rows")
	}
	c.Open(f.Content, f.Size, &chunk.Metadata)
}

// writeFooter returns the bytes that it has written.
func writeFooter(out io.Writer, f *footer) (int, error) {
	data, err := thrift.Marshal(new(thrift.CompactProtocol), f)
	if err != nil {
		return 0, err
	}
	data = binary.LittleEndian.AppendUint32(data, uint32(len(data)))
	return out.Write(append(data, magic...))
}

// recoverDamage turns a reader's panic into an error.
// That never wraps an io.EOF, which would be taken for the end of the rows.
func recoverDamage(name string, err *error) {
	switch cause := recover().(type) {
	case nil:
	case page.Unsupported:
		*err = fmt.Errorf("%s uses a feature of Parquet that is not supported: %s", name, cause)
	case page.ReadError:
		if errors.Is(cause.Err, io.EOF) {
			cause.Err = io.ErrUnexpectedEOF
		}
		*err = files.Cannot("read", name, cause.Err)
	default:
		*err = fmt.Errorf("%s is a damaged Parquet file: %v", name, cause)
	}
}
