package page

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// values decodes the values of one page. They are plain, or numbers in runs; other encodings are made plain first.
type values struct {
	plain  []byte
	copied string // the start of plain
	bit    int    // the next, in plain booleans

	inRuns     bool
	runs       runs // indexes into the dictionary, or booleans
	dictionary dictionary

	converted []byte
	numbers   []int32
	words     []uint64
	texts     []string
}

// A dictionary's strings are made once, and shared by all the rows that have them.
type dictionary struct {
	words []uint64
	texts []string
}

func (v *values) loadDictionary(c Column, page []byte, size int, arena *scalar.Arena) {
	if size < 0 || size > 8*len(page) {
		panic("a dictionary's size is impossible")
	}
	v.start(c, format.Plain, page, size)
	if c.HasTexts() {
		v.dictionary.texts = slices.Clone(v.nextTexts(c, size, arena))
	} else {
		v.dictionary.words = append(v.dictionary.words[:0], v.nextWords(c, size)...)
	}
}

// width returns the bytes of a plain value, or 0 if those vary or are less than one.
func (c Column) width() int {
	switch c.Type {
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return c.Length
	}
	return 0
}

// start takes a page's values, of which there are at most as many as slots.
func (v *values) start(c Column, encoding format.Encoding, data []byte, slots int) {
	v.plain, v.copied, v.bit, v.inRuns = data, "", 0, false
	if len(data) == 0 { // all are null
		return
	}
	switch {
	case encoding == format.Plain:
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary: //nolint:staticcheck // in old files
		v.inRuns, v.runs = true, runs{data: data[1:], width: int(data[0])}
	case encoding == format.RLE && c.Type == format.Boolean:
		v.inRuns, v.runs = true, runs{data: data[4:], width: 1}
		v.dictionary.words = append(v.dictionary.words[:0], 0, 1)
	case encoding == format.ByteStreamSplit && c.width() > 0:
		v.plain = v.joinStreams(data, c.width())
	case encoding == format.DeltaBinaryPacked && !c.HasTexts():
		v.plain = v.addDeltas(data, c.width(), slots)
	case (encoding == format.DeltaByteArray || encoding == format.DeltaLengthByteArray) && c.HasTexts():
		v.plain = v.completeTexts(c, data, encoding == format.DeltaByteArray, slots)
	default:
		panic(Unsupported("the encoding " + encoding.String() + " for " + c.Type.String()))
	}
}

// take returns the next n plain bytes.
func (v *values) take(n int) []byte {
	if n > len(v.plain) {
		panic("a page has fewer values than its header says")
	}
	data := v.plain[:n]
	v.plain = v.plain[n:]
	return data
}

func (v *values) nextWords(c Column, n int) []uint64 {
	if !v.inRuns && c.width() == 8 { // the supported processors are little-endian, as the format is
		return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(v.take(8*n)))), n)
	}
	v.words = slices.Grow(v.words[:0], n)[:n]
	switch {
	case v.inRuns:
		gather(v.words, v.dictionary.words, v.runs.read(&v.numbers, n))
	case c.Type == format.Boolean:
		for i := range v.words {
			v.words[i] = uint64(v.plain[v.bit/8] >> (v.bit % 8) & 1)
			v.bit++
		}
	default:
		data := v.take(4 * n)
		for i := range v.words {
			v.words[i] = uint64(int32(binary.LittleEndian.Uint32(data[4*i:])))
		}
	}
	return v.words
}

func (v *values) nextTexts(c Column, n int, arena *scalar.Arena) []string {
	v.texts = slices.Grow(v.texts[:0], n)[:n]
	if v.inRuns {
		gather(v.texts, v.dictionary.texts, v.runs.read(&v.numbers, n))
		return v.texts
	}
	if c.Type == format.ByteArray {
		for rest := v.texts; len(rest) > 0; {
			rest = rest[v.cutTexts(rest):]
		}
		return v.texts
	}
	for i := range v.texts {
		v.texts[i] = arena.String(v.take(c.width()))
	}
	return v.texts
}

// cutTexts fills some of texts, at least one, and returns their number.
// They are parts of one copy of the page's bytes, which has each after its length.
func (v *values) cutTexts(texts []string) (n int) {
	const prefix = 4
	plain := v.plain
	first := prefix
	if len(plain) >= prefix {
		first += int(binary.LittleEndian.Uint32(plain))
	}
	if first > len(plain) {
		panic("a page has fewer values than its header says")
	}
	if first > len(v.copied) {
		v.copied = string(plain[:max(first, min(scalar.ChunkSize, len(plain)))])
	}
	copied, at := v.copied, 0
	for ; n < len(texts) && at+prefix <= len(copied); n++ {
		end := at + prefix + int(binary.LittleEndian.Uint32(plain[at:]))
		if end > len(copied) {
			break
		}
		texts[n], at = copied[at+prefix:end], end
	}
	v.plain, v.copied = plain[at:], copied[at:]
	return n
}

// Out of line, its loop keeps all in registers.
//
//go:noinline
func gather[T any](values, dictionary []T, indexes []int32) {
	values = values[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(dictionary)) {
			panic("an index lies outside its dictionary")
		}
		values[i] = dictionary[index]
	}
}

// joinStreams takes the first bytes of all values, then their second bytes, and so on.
func (v *values) joinStreams(data []byte, width int) []byte {
	count := len(data) / width
	v.converted = padded(v.converted, count*width)
	for stream := range width {
		for i, b := range data[stream*count:][:count] {
			v.converted[i*width+stream] = b
		}
	}
	return v.converted
}

// addDeltas always works in 64 bits, since DuckDB's deltas of 32-bit numbers may have 33.
func (v *values) addDeltas(data []byte, width, slots int) []byte {
	checkDeltaCount(data, slots)
	numbers, err := new(delta.BinaryPackedEncoding).DecodeInt64(nil, data)
	if err != nil {
		panic(err)
	}
	v.converted = padded(v.converted, 8*len(numbers))
	for i, number := range numbers {
		binary.LittleEndian.PutUint64(v.converted[i*width:], uint64(number))
	}
	return v.converted[:width*len(numbers)]
}

// checkDeltaCount keeps the library from allocating whatever a damaged page claims, in the third number of its header.
func checkDeltaCount(data []byte, slots int) {
	var count uint64
	for range 3 {
		var length int
		count, length = binary.Uvarint(data)
		data = data[length:]
	}
	if count > uint64(min(slots, MaxSize/8)) {
		panic("a page has more values than its header says")
	}
}

// completeTexts takes texts after their lengths.
// If they have prefixes, each leaves out the start that it shares with the one before.
func (v *values) completeTexts(c Column, data []byte, prefixes bool, slots int) []byte {
	checkDeltaCount(data, slots)
	decode := new(delta.LengthByteArrayEncoding).DecodeByteArray
	if prefixes {
		encoding := new(delta.ByteArrayEncoding)
		if encoding.EstimateDecodeByteArraySize(data) > MaxSize {
			panic(Unsupported("a page whose texts take more than 1 GiB"))
		}
		decode = encoding.DecodeByteArray
	}
	texts, offsets, err := decode(nil, data, nil)
	if err != nil {
		panic(err)
	}
	if c.Type != format.ByteArray {
		return texts
	}
	v.converted = v.converted[:0]
	for i := 1; i < len(offsets); i++ {
		v.converted = binary.LittleEndian.AppendUint32(v.converted, offsets[i]-offsets[i-1])
		v.converted = append(v.converted, texts[offsets[i-1]:offsets[i]]...)
	}
	return v.converted
}
