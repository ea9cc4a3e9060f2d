package textfile

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Open returns a file's text from an offset on: decompressed and decoded.
// Its errors name the file, and it returns io.EOF only at the true end.
func Open(f *files.File, content io.ReaderAt, offset int64) (io.Reader, error) {
	if f.Splittable() {
		return &plainReader{f, content, offset}, nil
	}
	var source io.Reader = &plainReader{f, content, 0}
	if f.Gzip {
		unzipped, err := gzip.NewReader(bufio.NewReaderSize(source, blockSize))
		if err != nil {
			return nil, gzipError(f, err)
		}
		source = gzipReader{f, unzipped}
	}
	if f.Decoder != nil {
		source = f.Decoder.Decode(bufio.NewReaderSize(source, blockSize))
	}
	if _, err := io.CopyN(io.Discard, source, offset); errors.Is(err, io.EOF) {
		return nil, changed(f)
	} else if err != nil {
		return nil, err
	}
	return source, nil
}

func changed(f *files.File) error {
	return fmt.Errorf("%s became shorter while it was being read", f.Name)
}

// A plainReader reads as many bytes as the file had when the job started.
type plainReader struct {
	file    *files.File
	content io.ReaderAt
	offset  int64
}

func (r *plainReader) Read(p []byte) (int, error) {
	size := r.file.Size
	if size == 0 {
		size = math.MaxInt64
	}
	if r.offset >= size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), size-r.offset)]
	n, err := r.content.ReadAt(p, r.offset)
	r.offset += int64(n)
	switch {
	case n == len(p):
		return n, nil
	case !errors.Is(err, io.EOF):
		return n, files.Cannot("read", r.file.Name, err)
	case r.file.Size > 0:
		return n, changed(r.file)
	}
	return n, io.EOF
}

type gzipReader struct {
	file   *files.File
	source io.Reader
}

func (r gzipReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(r.file, err)
	}
	return n, err
}

func gzipError(f *files.File, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is truncated: its gzip data ends too early", f.Name)
	}
	return fmt.Errorf("%s is a damaged gzip file: %w", f.Name, err)
}
