// Package unxz reads xz. It needs a module, so only jobs that read such a file link it.
package unxz

import (
	"errors"
	"io"

	"github.com/mikelolasagasti/xz"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func init() { connector.Register(XZ{}) }

// XZ is a files.Compression.
type XZ struct{}

func (XZ) String() string { return "xz" }

func (XZ) Decompress(packed *io.SectionReader) (io.Reader, error) {
	decoder, err := xz.NewReader(packed, files.MaxWindow)
	return reader{decoder}, translate(err)
}

type reader struct{ decoder *xz.Reader }

func (r reader) Read(p []byte) (int, error) {
	n, err := r.decoder.Read(p)
	return n, translate(err)
}

func translate(err error) error {
	switch {
	case errors.Is(err, xz.ErrMemlimit):
		return files.ErrLargeWindow
	case errors.Is(err, xz.ErrBuf):
		return io.ErrUnexpectedEOF
	}
	return err
}
