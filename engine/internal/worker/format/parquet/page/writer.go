package page

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// pageSize is about what a page holds before compression. Readers decode a page at once, so it should fit their caches.
const pageSize = 512 << 10

// A Writer gathers one column of a row group, and writes it as plain values compressed with Snappy.
type Writer struct {
	Column
	// Unsigned says that integers are ordered as such.
	Unsigned bool

	plain                    []byte // a byte for each boolean
	definitions, repetitions []byte // if the column has them
	slots, nulls             int
	breaks                   []position // between pages
	nextBreak                int        // in plain
	page, compressed         []byte
}

type position struct{ slot, plain int }

// Size returns the bytes that the writer holds.
func (w *Writer) Size() int { return len(w.plain) + len(w.definitions) + len(w.repetitions) }

func (w *Writer) addSlot(repetition, definition int32) {
	if len(w.plain) >= w.nextBreak && repetition == 0 { // a page starts with a row
		w.breaks = append(w.breaks, position{w.slots, len(w.plain)})
		w.nextBreak = len(w.plain) + pageSize
	}
	w.slots++
	if w.MaxDefinition > 0 {
		w.definitions = append(w.definitions, byte(definition))
	}
	if w.MaxRepetition > 0 {
		w.repetitions = append(w.repetitions, byte(repetition))
	}
}

// AddNull adds a slot that has no value.
func (w *Writer) AddNull(repetition, definition int32) {
	w.addSlot(repetition, definition)
	w.nulls++
}

// AddWord adds a value as a Window would hold it.
func (w *Writer) AddWord(repetition int32, word uint64) {
	w.addSlot(repetition, w.MaxDefinition)
	switch w.Type {
	case format.Int64, format.Double:
		w.plain = binary.LittleEndian.AppendUint64(w.plain, word)
	case format.Boolean:
		w.plain = append(w.plain, byte(word))
	default:
		w.plain = binary.LittleEndian.AppendUint32(w.plain, uint32(word))
	}
}

// AddText adds a value to a ByteArray column.
func (w *Writer) AddText(repetition int32, text string) {
	w.addSlot(repetition, w.MaxDefinition)
	w.plain = binary.LittleEndian.AppendUint32(w.plain, uint32(len(text)))
	w.plain = append(w.plain, text...)
}

// Int64s returns the values that an Int64 column holds, which may be changed.
func (w *Writer) Int64s() []int64 { return view[int64](w.plain) }

func view[T any](plain []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(plain))), len(plain)/int(unsafe.Sizeof(*new(T))))
}

// Flush writes the chunk, which will lie at an offset in its file, and empties the writer.
func (w *Writer) Flush(out io.Writer, offset int64) (ChunkMetadata, error) {
	chunk := ChunkMetadata{
		Type: w.Type, Encodings: []format.Encoding{format.Plain, format.RLE}, Codec: format.Snappy,
		NumValues: int64(w.slots), DataPageOffset: offset, Statistics: w.statistics(),
	}
	w.breaks = append(w.breaks, position{w.slots, len(w.plain)})
	for i := 1; i < len(w.breaks); i++ {
		if err := w.writePage(out, w.breaks[i-1], w.breaks[i], &chunk); err != nil {
			return chunk, err
		}
	}
	w.plain, w.definitions, w.repetitions, w.breaks = w.plain[:0], w.definitions[:0], w.repetitions[:0], w.breaks[:0]
	w.slots, w.nulls, w.nextBreak = 0, 0, 0
	return chunk, nil
}

// A pageHeader is a data page's, without the statistics that the library's type always writes.
type pageHeader struct {
	Type             format.PageType `thrift:"1,required"`
	UncompressedSize int32           `thrift:"2,required"`
	CompressedSize   int32           `thrift:"3,required"`
	CRC              int32           `thrift:"4,required"`
	Data             dataPageHeader  `thrift:"5,required"`
}

type dataPageHeader struct {
	Slots              int32           `thrift:"1,required"`
	Encoding           format.Encoding `thrift:"2,required"`
	DefinitionEncoding format.Encoding `thrift:"3,required"`
	RepetitionEncoding format.Encoding `thrift:"4,required"`
}

func (w *Writer) writePage(out io.Writer, from, to position, chunk *ChunkMetadata) error {
	w.page = w.page[:0]
	if w.MaxRepetition > 0 {
		w.page = appendLevels(w.page, w.repetitions[from.slot:to.slot], w.MaxRepetition)
	}
	if w.MaxDefinition > 0 {
		w.page = appendLevels(w.page, w.definitions[from.slot:to.slot], w.MaxDefinition)
	}
	if values := w.plain[from.plain:to.plain]; w.Type == format.Boolean {
		w.page = appendBits(w.page, values)
	} else {
		w.page = append(w.page, values...)
	}
	if len(w.page) > MaxSize*3/4 {
		return errors.New("a row takes more than 768 MiB in one column, so it could not be read back")
	}
	w.compressed = s2.EncodeSnappy(w.compressed[:cap(w.compressed)], w.page)
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &pageHeader{
		Type: format.DataPage, UncompressedSize: int32(len(w.page)), CompressedSize: int32(len(w.compressed)),
		CRC:  int32(crc32.ChecksumIEEE(w.compressed)),
		Data: dataPageHeader{int32(to.slot - from.slot), format.Plain, format.RLE, format.RLE},
	})
	chunk.TotalUncompressedSize += int64(len(header) + len(w.page))
	chunk.TotalCompressedSize += int64(len(header) + len(w.compressed))
	for _, data := range [][]byte{header, w.compressed} {
		if err == nil {
			_, err = out.Write(data)
		}
	}
	return err
}

func appendLevels(page, levels []byte, highest int32) []byte {
	// It fails only for more than 8 bits.
	encoded, _ := (&rle.Encoding{BitWidth: levelWidth(highest)}).EncodeLevels(nil, levels)
	return append(binary.LittleEndian.AppendUint32(page, uint32(len(encoded))), encoded...)
}

func appendBits(page, booleans []byte) []byte {
	for eight := range slices.Chunk(booleans, 8) {
		var packed byte
		for i, b := range eight {
			packed |= b << i
		}
		page = append(page, packed)
	}
	return page
}

func (w *Writer) statistics() Statistics {
	s := Statistics{Nulls: thrift.New(int64(w.nulls))}
	switch {
	case len(w.plain) == 0:
	case w.Type == format.ByteArray:
		s.Least, s.Greatest = textBounds(w.plain)
	case w.Type == format.Boolean:
		s.Least, s.Greatest = bounds[byte](w.plain)
	case w.Type == format.Float:
		s.Least, s.Greatest = floatBounds[float32](w.plain)
	case w.Type == format.Double:
		s.Least, s.Greatest = floatBounds[float64](w.plain)
	case w.Type == format.Int32 && w.Unsigned:
		s.Least, s.Greatest = bounds[uint32](w.plain)
	case w.Type == format.Int32:
		s.Least, s.Greatest = bounds[int32](w.plain)
	case w.Unsigned:
		s.Least, s.Greatest = bounds[uint64](w.plain)
	default:
		s.Least, s.Greatest = bounds[int64](w.plain)
	}
	return s
}

func bounds[T cmp.Ordered](plain []byte) (least, greatest []byte) {
	least, _ = binary.Append(nil, binary.LittleEndian, slices.Min(view[T](plain)))
	greatest, _ = binary.Append(nil, binary.LittleEndian, slices.Max(view[T](plain)))
	return least, greatest
}

// floatBounds gives none if there is a NaN, on whose place in the order readers disagree.
func floatBounds[T float32 | float64](plain []byte) (least, greatest []byte) {
	least, greatest = bounds[T](plain)
	if math.IsNaN(float64(view[T](least)[0])) {
		return nil, nil
	}
	return least, greatest
}

// textBounds gives none that are long, since every reader loads the whole footer.
func textBounds(plain []byte) (least, greatest []byte) {
	const longest = 256
	for len(plain) > 0 {
		text := plain[4 : 4+binary.LittleEndian.Uint32(plain)]
		plain = plain[4+len(text):]
		if least == nil || bytes.Compare(text, least) < 0 {
			least = text
		}
		if greatest == nil || bytes.Compare(text, greatest) > 0 {
			greatest = text
		}
	}
	if max(len(least), len(greatest)) > longest {
		return nil, nil
	}
	return bytes.Clone(least), bytes.Clone(greatest)
}
