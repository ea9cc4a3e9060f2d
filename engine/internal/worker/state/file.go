package state

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// A File holds chunks of bytes, each after its length. It lasts no longer than a session, so it needs no version.
type File struct {
	file *os.File
	size int64
}

const lengthSize = 8

// OpenFile takes the flags of os.OpenFile.
func OpenFile(path string, flags int) (*File, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file, size}, nil
}

// Size is also the offset of the next chunk.
func (f *File) Size() int64 { return f.size }

// Append adds a chunk.
func (f *File) Append(chunk []byte) error {
	for _, part := range [][]byte{binary.LittleEndian.AppendUint64(nil, uint64(len(chunk))), chunk} {
		if _, err := f.file.WriteAt(part, f.size); err != nil {
			return err
		}
		f.size += int64(len(part))
	}
	return nil
}

// Read returns the chunk at an offset, in the memory of reuse if that is enough, and the offset of the next.
func (f *File) Read(offset int64, reuse []byte) (chunk []byte, next int64, err error) {
	var header [lengthSize]byte
	_, err = f.file.ReadAt(header[:], offset)
	start, length := offset+lengthSize, binary.LittleEndian.Uint64(header[:])
	if err != nil || length > uint64(f.size-start) {
		return nil, 0, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	chunk = batch.Resize(reuse, int(length))
	_, err = f.file.ReadAt(chunk, start)
	return chunk, start + int64(length), err
}

// Close leaves the file where it is.
func (f *File) Close() error { return f.file.Close() }
