package page

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// MaxSize is that of the largest page or footer that is read.
const MaxSize = 1 << 30

// Unsupported names a feature of a sound file, which is not read.
type Unsupported string

// A ReadError is a failure to get a file's bytes, which says nothing of the bytes themselves.
type ReadError struct{ Err error }

// ChunkMetadata is the part of the format's ColumnMetaData that is used here. The
// library's own type is slower to decode, and refuses a metadata key that has no value.
type ChunkMetadata struct {
	Type                  format.Type             `thrift:"1,required"`
	Encodings             []format.Encoding       `thrift:"2,required"`
	Path                  []string                `thrift:"3,required"`
	Codec                 format.CompressionCodec `thrift:"4,required"`
	NumValues             int64                   `thrift:"5,required"`
	TotalUncompressedSize int64                   `thrift:"6,required"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	Keys                  []KeyValue              `thrift:"8,optional"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`
	Statistics            Statistics              `thrift:"12,optional"`
}

// A KeyValue is an entry of a writer's own metadata.
type KeyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

// Statistics describe a chunk's values. Least and Greatest are in the plain encoding, and nil if not known.
type Statistics struct {
	Nulls    thrift.Null[int64] `thrift:"3,optional"`
	Greatest []byte             `thrift:"5,optional"`
	Least    []byte             `thrift:"6,optional"`
}

// Start returns the offset of the chunk's first page.
func (m *ChunkMetadata) Start() int64 {
	if m.DictionaryPageOffset > 0 && m.DictionaryPageOffset < m.DataPageOffset {
		return m.DictionaryPageOffset
	}
	return m.DataPageOffset
}

// Decode reads one of the format's structures from the start of data, to which it may then refer.
func Decode(data []byte, v any) (length int, err error) {
	r := boundedReader{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	err = thrift.NewDecoder(r).Decode(v)
	return r.BytesRead(), err
}

// A boundedReader keeps a damaged list's length from being allocated.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if int(list.Size) > r.size-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

// Discard is how the library skips a field that it is not asked for.
func (r boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}

// chunkBytes reads a column chunk in order.
type chunkBytes struct {
	file   io.ReaderAt
	size   int64 // of the file
	offset int64 // of unread
	end    int64 // of the chunk, which some writers understate
	buffer []byte
	unread []byte
}

const readAhead = 256 << 10

// peek returns at least the next n bytes.
func (c *chunkBytes) peek(n int) []byte {
	if len(c.unread) >= n {
		return c.unread
	}
	if c.offset < 0 || int64(n) > c.size-c.offset {
		panic("a page lies outside the file")
	}
	held := c.unread
	c.buffer = padded(c.buffer, max(n, int(min(readAhead, c.end-c.offset, c.size-c.offset))))
	copy(c.buffer, held)
	wanted := c.buffer[len(held):]
	if got, err := c.file.ReadAt(wanted, c.offset+int64(len(held))); got < len(wanted) {
		if errors.Is(err, io.EOF) {
			err = errors.New("it became shorter while it was being read")
		}
		panic(ReadError{err})
	}
	c.unread = c.buffer
	return c.unread
}

func (c *chunkBytes) pass(n int) {
	c.unread = c.unread[min(n, len(c.unread)):]
	c.offset += int64(n)
}

func (c *chunkBytes) take(n int) []byte {
	data := c.peek(n)[:n]
	c.pass(n)
	return data
}

// header reads a page's header, whose length is not known beforehand.
func (c *chunkBytes) header() format.PageHeader {
	const longest = 256 << 20 // some writers put whole values there
	for n := int64(64); ; n *= 16 {
		data := c.peek(int(max(1, min(n, c.size-c.offset))))
		var header format.PageHeader
		length, err := Decode(data, &header)
		if err == nil {
			c.pass(length)
			return header
		}
		cutShort := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		if !cutShort || n >= min(longest, c.size-c.offset) {
			panic("a page's header cannot be read: " + err.Error())
		}
	}
}

// padded returns n bytes, in buffer if that is large enough. Unpacking bits may read a little past them.
func padded(buffer []byte, n int) []byte {
	const padding = 128
	if cap(buffer) < n+padding {
		buffer = make([]byte, n+n/8+padding)
	}
	return buffer[:n]
}
