// Package page reads and writes the pages of one Parquet column in one row group. It moves values
// in bulk, as words and strings, and knows nothing of what they mean or of the rows that they belong to.
//
// Its readers panic on a damaged file, as the libraries under them do, and package parquet recovers.
package page

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A Column says how a leaf of the schema is stored.
type Column struct {
	Type format.Type
	// Length is that of each value, for FixedLenByteArray.
	Length int
	// A slot whose definition level is below MaxDefinition has no value.
	MaxDefinition, MaxRepetition int32
}

// HasTexts reports whether values are bytes rather than words.
func (c Column) HasTexts() bool {
	return c.Type == format.ByteArray || c.Type == format.FixedLenByteArray || c.Type == format.Int96
}

// A Window holds some consecutive slots of a column.
type Window struct {
	Slots int
	// Definitions is empty if every slot has a value, and Repetitions if the column is in no list.
	Definitions, Repetitions []int32
	// One of these has the values. A word holds a bool as 0 or 1, an integer with its sign extended, or a float's bits.
	Words []uint64
	Texts []string
}

// A Cursor goes through a column chunk, a window at a time.
type Cursor struct {
	Column
	// Window is valid until the next call. Its strings may be kept.
	Window

	chunk  chunkBytes
	codec  format.CompressionCodec
	unread int64 // slots in the pages to come

	left                     int // slots of the current page after the window
	definitions, repetitions runs
	values                   values
	page                     []byte // holds the current one, decompressed
	arena                    scalar.Arena
	scratch                  struct{ definitions, repetitions []int32 }
}

// Open moves the cursor to the start of a chunk.
func (c *Cursor) Open(file io.ReaderAt, size int64, chunk *ChunkMetadata) {
	c.chunk = chunkBytes{file: file, size: size, offset: chunk.Start(), buffer: c.chunk.buffer}
	c.chunk.end = c.chunk.offset + chunk.TotalCompressedSize
	c.codec, c.unread, c.left, c.Window = chunk.Codec, chunk.NumValues, 0, Window{}
	c.values.dictionary = dictionary{words: c.values.dictionary.words[:0]}
}

// Left counts the slots after the window.
func (c *Cursor) Left() int64 { return c.unread + int64(c.left) }

// Next moves the window on, to at most so many slots. It needs some to be Left.
func (c *Cursor) Next(most int) {
	for c.left == 0 {
		c.nextPage(0)
	}
	slots := min(most, c.left)
	c.left -= slots
	c.Window = Window{Slots: slots}
	present := slots
	if c.MaxDefinition > 0 && !c.definitions.skipRepeats(c.MaxDefinition, slots) {
		levels := c.definitions.read(&c.scratch.definitions, slots)
		for _, level := range levels {
			if level < c.MaxDefinition {
				present--
			}
		}
		if present < slots {
			c.Definitions = levels
		}
	}
	if c.MaxRepetition > 0 {
		c.Repetitions = c.repetitions.read(&c.scratch.repetitions, slots)
	}
	if c.HasTexts() {
		c.Texts = c.values.nextTexts(c.Column, present, &c.arena)
	} else {
		c.Words = c.values.nextWords(c.Column, present)
	}
}

// Skip passes over slots. It does not decompress the pages that hold no others.
func (c *Cursor) Skip(slots int64) {
	for slots > 0 {
		if c.left == 0 {
			slots -= c.nextPage(slots)
			continue
		}
		c.Next(int(min(slots, 1024)))
		slots -= int64(c.Slots)
	}
	c.Window = Window{}
}

// nextPage loads a page, unless it has at most so many slots, whose number it then returns.
func (c *Cursor) nextPage(skippable int64) (skipped int64) {
	if c.unread <= 0 {
		panic("a column has fewer values than there are rows")
	}
	header := c.chunk.header()
	slots := header.DataPageHeader.V.NumValues + header.DataPageHeaderV2.V.NumValues
	if slots < 0 || int64(slots) > c.unread || header.CompressedPageSize < 0 || header.UncompressedPageSize < 0 {
		panic("a page's sizes are impossible")
	}
	c.unread -= int64(slots)
	if header.Type != format.DictionaryPage && int64(slots) <= skippable {
		c.chunk.pass(int(header.CompressedPageSize))
		return int64(slots)
	}
	if max(header.CompressedPageSize, header.UncompressedPageSize) > MaxSize {
		panic(Unsupported(fmt.Sprintf("a page of more than %d MiB", MaxSize>>20)))
	}
	stored := c.chunk.take(int(header.CompressedPageSize))
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(stored) {
		panic("a page does not match its checksum")
	}
	c.left = int(slots)
	c.load(&header, stored)
	return 0
}

func (c *Cursor) load(header *format.PageHeader, stored []byte) {
	c.page = padded(c.page, int(header.UncompressedPageSize))
	switch header.Type {
	case format.DictionaryPage:
		decompress(c.codec, c.page, stored)
		c.values.loadDictionary(c.Column, c.page, int(header.DictionaryPageHeader.V.NumValues), &c.arena)
	case format.DataPage:
		decompress(c.codec, c.page, stored)
		h := &header.DataPageHeader.V
		rest := c.repetitions.startLevels(c.page, c.MaxRepetition, h.RepetitionLevelEncoding)
		rest = c.definitions.startLevels(rest, c.MaxDefinition, h.DefinitionLevelEncoding)
		c.values.start(c.Column, h.Encoding, rest, c.left)
	case format.DataPageV2: // whose levels are never compressed
		h := &header.DataPageHeaderV2.V
		levels := h.RepetitionLevelsByteLength + h.DefinitionLevelsByteLength
		codec := c.codec
		if h.IsCompressed.Valid && !h.IsCompressed.V {
			codec = format.Uncompressed
		}
		copy(c.page, stored[:levels])
		decompress(codec, c.page[levels:], stored[levels:])
		c.repetitions = runs{data: c.page[:h.RepetitionLevelsByteLength], width: levelWidth(c.MaxRepetition)}
		c.definitions = runs{data: c.page[h.RepetitionLevelsByteLength:levels], width: levelWidth(c.MaxDefinition)}
		c.values.start(c.Column, h.Encoding, c.page[levels:], c.left)
	default:
		panic("a page is of an unknown kind")
	}
}

func levelWidth(highest int32) int { return bits.Len32(uint32(highest)) }

// startLevels takes the levels that start a first version's data page, and returns the rest.
func (r *runs) startLevels(page []byte, highest int32, encoding format.Encoding) (rest []byte) {
	if highest == 0 {
		return page
	}
	if encoding != format.RLE {
		panic(Unsupported("levels in the encoding " + encoding.String()))
	}
	end := 4 + int(binary.LittleEndian.Uint32(page))
	rest = page[end:]
	*r = runs{data: page[4:end], width: levelWidth(highest)}
	return rest
}
