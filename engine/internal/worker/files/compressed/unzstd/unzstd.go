// Package unzstd reads Zstandard. It needs a module, so only jobs that read such a file link it.
package unzstd

import (
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func init() { connector.Register(Zstd{}) }

// Zstd is a files.Compression.
type Zstd struct{}

func (Zstd) String() string { return "zstd" }

func (Zstd) Decompress(packed *io.SectionReader) (io.Reader, error) {
	// With a concurrency of 1 it starts no goroutine, and so needs no Close.
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(files.MaxWindow))
	return reader{decoder}, err
}

type reader struct{ decoder *zstd.Decoder }

func (r reader) Read(p []byte) (int, error) {
	n, err := r.decoder.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = files.ErrLargeWindow
	}
	return n, err
}
