// Package relay lets a job on a peer read the session's input files.
//
// If the peer sees the very same file, as on one machine or a shared disk, it
// reads that. Otherwise it asks the session for each block. A copy at the same
// path saves the transfer, but is never trusted by its size and date: the
// question carries the checksum of the copy's block, and the session answers
// with its own bytes unless they agree.
package relay

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/internal/common/oserror"
)

const (
	blockSize = 256 << 10
	// ahead is how many blocks are asked for before they are needed.
	ahead = 3
	// mostHeld lets a reader of columns go on from several places in turn.
	mostHeld = 64
)

// A Question asks for one block of a file.
type Question struct {
	Path  string
	Block int64
	// Offset and Length take the block's place for a remote file, of which nothing needless is fetched.
	Offset int64
	Length int
	// HasCopy says that the peer has a block there whose checksum is Sum.
	HasCopy bool
	Sum     uint64
}

// An Answer holds the block, which is short or empty at the file's end.
type Answer struct {
	Same  bool // then Bytes is left out
	Bytes []byte
	Error string
}

// checksum joins two CRCs that processors compute in hardware.
func checksum(block []byte) uint64 {
	return uint64(crc32.ChecksumIEEE(block))<<32 | uint64(crc32.Checksum(block, crc32.MakeTable(crc32.Castagnoli)))
}

func readBlock(file io.ReaderAt, number int64) ([]byte, error) {
	block := make([]byte, blockSize)
	n, err := file.ReadAt(block, number*blockSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return block[:n], err
}

// Inputs are the files that the session lets a job's peers read, by path.
type Inputs map[string]*files.File

// Answer runs in the session.
func (inputs Inputs) Answer(ctx context.Context, q Question) Answer {
	if inputs[q.Path] == nil {
		return Answer{Error: "it is not an input of this job"}
	}
	if remote := inputs[q.Path].Remote; remote != nil {
		stretch := make([]byte, q.Length)
		if n, err := remote.ReadAt(ctx, stretch, q.Offset); n < len(stretch) {
			return Answer{Error: err.Error()}
		}
		return Answer{Bytes: stretch}
	}
	file, err := inputs[q.Path].Open()
	var block []byte
	if err == nil {
		defer file.Close()
		block, err = readBlock(file, q.Block)
	}
	if err != nil {
		return Answer{Error: oserror.Cause(err).Error()}
	}
	if q.HasCopy && checksum(block) == q.Sum {
		return Answer{Same: true}
	}
	return Answer{Bytes: block}
}

// InSession is the session's own files.Access, for the Files that replicas have.
type InSession struct {
	files.Disk
	Inputs Inputs
}

// Open implements files.Access.
func (s InSession) Open(f *files.File) (files.Content, error) {
	if f.Remote != nil {
		f = s.Inputs[f.Path]
	}
	return s.Disk.Open(f)
}

// Beside is the files.Access of a job process on the session's machine, which asks only for remote files.
type Beside struct{ Access }

// Open implements files.Access.
func (b Beside) Open(f *files.File) (files.Content, error) {
	if f.Remote != nil {
		return b.Access.Open(f)
	}
	return files.Disk{}.Open(f)
}

// Access is a peer's files.Access. It sends a question to the session, and
// returns a channel on which the answer will come.
type Access func(Question) <-chan Answer

// Open implements files.Access.
func (ask Access) Open(f *files.File) (files.Content, error) {
	if f.Remote != nil {
		return f.Fetched(func(p []byte, offset int64) (int, error) {
			answer := <-ask(Question{Path: f.Path, Offset: offset, Length: len(p)})
			if answer.Error != "" {
				return 0, errors.New(answer.Error)
			}
			return copy(p, answer.Bytes), nil
		}), nil
	}
	c := &content{ask: ask, file: f, blocks: map[int64]*block{}}
	// Opening something other than a file may block.
	if info, err := os.Stat(f.Path); err == nil && info.Mode().IsRegular() && info.Size() == f.Size && f.Size > 0 {
		c.copy, err = os.Open(f.Path)
		if err == nil && f.Is(info) {
			c.copy.Close()
			return files.Disk{}.Open(f)
		}
	}
	return c, nil
}

// A content is read by one goroutine.
type content struct {
	ask    Access
	file   *files.File
	copy   *os.File // nil if the peer has none
	blocks map[int64]*block
	order  []int64 // of the blocks, oldest first
}

type block struct {
	bytes  []byte
	answer <-chan Answer // nil once bytes are known to be right
}

func (c *content) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		bytes, err := c.block(at / blockSize)
		if err != nil {
			return n, err
		}
		if at%blockSize >= int64(len(bytes)) {
			return n, io.EOF
		}
		n += copy(p[n:], bytes[at%blockSize:])
	}
	return n, nil
}

func (c *content) block(number int64) ([]byte, error) {
	wanted := number
	if c.blocks[number-1] != nil { // it is being read in order
		wanted = max(number, min(number+ahead, (c.file.Size-1)/blockSize))
	}
	for next := number; next <= wanted; next++ {
		if c.blocks[next] == nil {
			c.blocks[next] = c.request(next)
			c.order = append(c.order, next)
		}
	}
	b := c.blocks[number]
	for ; len(c.order) > mostHeld; c.order = c.order[1:] {
		delete(c.blocks, c.order[0])
	}
	if b.answer != nil {
		answer := <-b.answer
		if answer.Error != "" {
			delete(c.blocks, number)
			return nil, errors.New(answer.Error)
		}
		b.answer = nil
		if !answer.Same {
			b.bytes = answer.Bytes
		}
	}
	return b.bytes, nil
}

func (c *content) request(number int64) *block {
	b, q := new(block), Question{Path: c.file.Path, Block: number}
	if c.copy != nil {
		if bytes, err := readBlock(c.copy, number); err == nil {
			b.bytes, q.HasCopy, q.Sum = bytes, true, checksum(bytes)
		}
	}
	b.answer = c.ask(q)
	return b
}

func (c *content) Close() error {
	if c.copy == nil {
		return nil
	}
	return c.copy.Close()
}
