package keep

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Extension ends the names of an entry's files of frames.
const Extension = ".frames"

// A frame has its payload's length and CRC-32 before it.
const headerSize = 8 + 4

// Append adds frames to the part of a file that counts, and returns the length to commit.
// produce calls its argument with each frame's payload.
func (e *Entry) Append(name string, produce func(write func([]byte) error) error) (length int64, err error) {
	file, err := os.OpenFile(filepath.Join(e.path, name), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	length = e.Files[name]
	if err := file.Truncate(length); err != nil {
		return 0, err
	}
	out := bufio.NewWriter(io.NewOffsetWriter(file, length))
	err = produce(func(payload []byte) error {
		header := binary.LittleEndian.AppendUint64(make([]byte, 0, headerSize), uint64(len(payload)))
		header = binary.LittleEndian.AppendUint32(header, crc32.ChecksumIEEE(payload))
		_, _ = out.Write(header) // the next write fails too
		length += headerSize + int64(len(payload))
		_, err := out.Write(payload)
		return err
	})
	if err == nil {
		err = cmp.Or(out.Flush(), file.Sync())
	}
	return length, err
}

// Read hands over the payload of each frame that counts in a file. An error from take means that it is damaged.
func (e *Entry) Read(ctx context.Context, name string, take func([]byte) error) error {
	file, err := os.Open(filepath.Join(e.path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return e.Damaged(name)
	} else if err != nil {
		return err
	}
	defer file.Close()
	in := bufio.NewReader(file)
	var header [headerSize]byte
	for left := e.Files[name]; left > 0 && ctx.Err() == nil; {
		_, err := io.ReadFull(in, header[:])
		size := binary.LittleEndian.Uint64(header[:])
		left -= headerSize
		if err != nil || left < 0 || size > uint64(left) {
			return e.Damaged(name)
		}
		payload := make([]byte, size)
		_, err = io.ReadFull(in, payload)
		if err != nil || crc32.ChecksumIEEE(payload) != binary.LittleEndian.Uint32(header[8:]) || take(payload) != nil {
			return e.Damaged(name)
		}
		left -= int64(size)
	}
	return ctx.Err()
}

// A ChunkHeader precedes some of one replica's elements in a frame.
type ChunkHeader struct{ Replica, Replicas, Elements, Last int64 }

// A RoundHeader precedes a round's metrics, as float64s, and then its state in a frame.
type RoundHeader struct{ Nanoseconds, Metrics int64 }
