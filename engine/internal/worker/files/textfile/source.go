package textfile

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Open returns a file's text from an offset on: decompressed and decoded.
// Its errors name the file, and it returns io.EOF only at the true end.
func Open(f files.Share, offset int64) (io.Reader, error) {
	content := exactContent{f.File, f.Content}
	size := f.Size
	if size == 0 {
		size = math.MaxInt64
	}
	if f.Compression == nil && f.Decoder == nil {
		return stoppable{f.Context, io.NewSectionReader(content, offset, size-offset)}, nil
	}
	var source io.Reader = io.NewSectionReader(content, 0, size)
	if f.Compression != nil {
		unpacked, err := f.Compression.Decompress(io.NewSectionReader(content, 0, size))
		if err != nil {
			return nil, explain(f.File, err)
		}
		source = decompressed{f.File, unpacked}
	}
	source = stoppable{f.Context, source}
	if f.Decoder != nil {
		source = f.Decoder.Decode(bufio.NewReaderSize(source, blockSize))
	}
	if _, err := io.CopyN(io.Discard, source, offset); errors.Is(err, io.EOF) {
		return nil, shorter(f.File)
	} else if err != nil {
		return nil, err
	}
	return source, nil
}

// A readError is a fault in getting a file's bytes, and no sign that they are damaged.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

func shorter(f *files.File) error {
	return readError{fmt.Errorf("%s became shorter while it was being read", f.Name)}
}

// An exactContent has at least as many bytes as the file had when the job started.
type exactContent struct {
	file    *files.File
	content io.ReaderAt
}

func (c exactContent) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.content.ReadAt(p, offset)
	switch {
	case n == len(p):
		return n, nil
	case !errors.Is(err, io.EOF):
		return n, readError{files.Cannot("read", c.file.Name, err)}
	case c.file.Size > 0:
		return n, shorter(c.file)
	}
	return n, io.EOF
}

type stoppable struct {
	ctx    context.Context
	source io.Reader
}

func (r stoppable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}

type decompressed struct {
	file   *files.File
	source io.Reader
}

func (r decompressed) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = explain(r.file, err)
	}
	return n, err
}

// explain words a decompressor's error.
func explain(f *files.File, err error) error {
	if cause, ok := errors.AsType[readError](err); ok {
		return cause
	}
	if refusal, ok := errors.AsType[files.Refusal](err); ok {
		return fmt.Errorf("%s %w", f.Name, refusal)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is truncated: its %v data ends too early", f.Name, f.Compression)
	}
	return fmt.Errorf("%s is a damaged %v file: %w", f.Name, f.Compression, err)
}
