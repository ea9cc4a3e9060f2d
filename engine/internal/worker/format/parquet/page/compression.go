package page

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	// It fails only for bad options.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	return decoder
})

// decompress fills page, whose length the header gave. No decoder may allocate more, whatever the data claims.
func decompress(codec format.CompressionCodec, page, stored []byte) {
	if len(page) == 0 {
		return
	}
	n, err := decompressInto(codec, page, stored)
	if err == nil && n != len(page) {
		err = errors.New("its length is wrong")
	}
	if err != nil {
		panic(fmt.Sprintf("a page cannot be decompressed as %v: %v", codec, err))
	}
}

func decompressInto(codec format.CompressionCodec, page, stored []byte) (int, error) {
	switch codec {
	case format.Uncompressed:
		return copy(page, stored), nil
	case format.Snappy:
		n, err := s2.DecodedLen(stored)
		if err == nil && n == len(page) {
			_, err = s2.Decode(page, stored)
		}
		return n, err
	case format.Zstd:
		decoded, err := zstdDecoder().DecodeAll(stored, page[:0])
		return len(decoded), err
	case format.Gzip:
		r, err := gzip.NewReader(bytes.NewReader(stored))
		if err != nil {
			return 0, err
		}
		return io.ReadFull(r, page)
	case format.Brotli:
		return io.ReadFull(brotli.NewReader(bytes.NewReader(stored)), page)
	case format.Lz4: // Hadoop means its own framing by this, and others a bare block
		if hadoopLZ4(page, stored) {
			return len(page), nil
		}
		return lz4.UncompressBlock(stored, page)
	case format.Lz4Raw:
		return lz4.UncompressBlock(stored, page)
	}
	panic(Unsupported("the compression " + codec.String()))
}

// hadoopLZ4 reports whether stored is blocks that fill page, each after its two lengths.
func hadoopLZ4(page, stored []byte) bool {
	for len(stored) >= 8 {
		whole, packed := int(binary.BigEndian.Uint32(stored)), int(binary.BigEndian.Uint32(stored[4:]))
		stored = stored[8:]
		if whole > len(page) || packed > len(stored) {
			return false
		}
		if n, err := lz4.UncompressBlock(stored[:packed], page[:whole]); err != nil || n != whole {
			return false
		}
		page, stored = page[whole:], stored[packed:]
	}
	return len(page) == 0 && len(stored) == 0
}
