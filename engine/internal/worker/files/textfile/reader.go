// Package textfile turns a share of a file into blocks of whole UTF-8 lines,
// whatever the file's compression, encoding and line ends.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

const (
	firstBlockSize = 16 << 10
	blockSize      = 64 << 10
)

var errLongLine = fmt.Errorf("the line is longer than the limit of %d MiB", files.MaxRecord>>20)

// A Reader reads the lines that begin in a share. A line ends with LF, CR LF or CR.
type Reader struct {
	share  files.Share
	source io.Reader
	eof    bool
	// partial is set while the unread bytes start in the previous share's last line.
	partial bool

	buffer []byte
	unread []byte // the end of buffer
	offset int64  // of unread, in the text
	limit  int64

	blockOffset int64
}

// NewReader returns a reader for a share. If the file cannot be split, the
// share must be all of it.
func NewReader(share files.Share) (*Reader, error) {
	r := &Reader{share: share, offset: share.Start, limit: math.MaxInt64}
	if share.Splittable() {
		r.limit = share.To
		if share.From > share.Start {
			r.offset, r.partial = share.From-1, true
		}
	}
	var err error
	r.source, err = Open(share, r.offset)
	return r, err
}

// Next returns the next block of lines, or io.EOF after the share's last. The
// block is valid until the next call.
func (r *Reader) Next() ([]byte, error) {
	return r.validate(r.NextRaw())
}

// NextRaw is Next for callers that look only at ASCII.
func (r *Reader) NextRaw() ([]byte, error) {
	if r.partial {
		if _, err := r.take(r.offset + 1); err != nil {
			return nil, err
		}
		r.partial = false
	}
	if r.offset >= r.limit {
		return nil, io.EOF
	}
	return r.take(r.limit)
}

// Overrun returns the next block even if it lies past the share, for a record
// of several lines that began inside it.
func (r *Reader) Overrun() (block []byte, inShare bool, err error) {
	if r.offset < r.limit {
		block, err = r.Next()
		return block, true, err
	}
	block, err = r.validate(r.take(math.MaxInt64))
	return block, false, err
}

// take returns some whole lines, all of which begin before limit.
func (r *Reader) take(limit int64) ([]byte, error) {
	for {
		end := r.wholeLines()
		if end == 0 {
			if err := r.fill(); err != nil {
				return nil, err
			}
			continue
		}
		if last := limit - 1 - r.offset; last < int64(end) {
			_, rest := CutLine(r.unread[last:end])
			end -= len(rest)
		}
		block := r.unread[:end]
		r.unread, r.blockOffset = r.unread[end:], r.offset
		r.offset += int64(end)
		return block, nil
	}
}

// wholeLines returns how many unread bytes make whole lines.
func (r *Reader) wholeLines() int {
	if r.eof {
		return len(r.unread)
	}
	// A final CR may be half of a line end.
	rest := bytes.TrimSuffix(r.unread, []byte{'\r'})
	if bytes.IndexByte(rest, '\n') >= 0 {
		return bytes.LastIndexByte(rest, '\n') + 1
	}
	if bytes.IndexByte(rest, '\r') >= 0 {
		return bytes.LastIndexByte(rest, '\r') + 1
	}
	return 0
}

func (r *Reader) fill() error {
	if r.eof {
		return io.EOF
	}
	if len(r.unread) > files.MaxRecord+1 {
		r.blockOffset = r.offset
		return r.ErrorAt(r.Place(nil), "", errLongLine)
	}
	// The first blocks are small, since often only the first rows are wanted.
	if need := max(firstBlockSize, min(4*len(r.buffer), blockSize), 2*len(r.unread)); len(r.buffer) < need {
		r.buffer = make([]byte, min(need, files.MaxRecord+2))
	}
	n := copy(r.buffer, r.unread)
	for n < len(r.buffer) && !r.eof {
		got, err := r.source.Read(r.buffer[n:])
		n += got
		r.eof = errors.Is(err, io.EOF)
		if err != nil && !r.eof {
			return err
		}
	}
	r.unread = r.buffer[:n]
	return nil
}

// validate cuts the latest block before a line that is not UTF-8, and fails if that is its first.
func (r *Reader) validate(block []byte, err error) ([]byte, error) {
	if err != nil || utf8.Valid(block) {
		return block, err
	}
	valid := 0
	line, rest := CutLine(block)
	for utf8.Valid(line) {
		valid = len(block) - len(rest)
		line, rest = CutLine(rest)
	}
	if valid == 0 {
		return nil, r.ErrorAt(r.Place(nil), "", NotUTF8(line))
	}
	r.unread = block[valid : len(block)+len(r.unread)]
	r.offset = r.blockOffset + int64(valid)
	return block[:valid], nil
}

// NotUTF8 returns the error for a line in another encoding.
func NotUTF8(line []byte) error {
	return fmt.Errorf(`the line is not UTF-8: %s; pass the file's encoding, `+
		`as in renoir.Encoding("windows-1252"), or renoir.Encoding("utf-8") to replace stray bytes`, files.Quote(line))
}

// CutLine splits text after its first line, and drops that line's end.
func CutLine(text []byte) (line, rest []byte) {
	// Looking in short stretches keeps a file that has only CRs from being searched to its end for each LF.
	const stretch = 512
	for from := 0; from < len(text); from += stretch {
		part := text[from:min(from+stretch, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return text[:from+cr], bytes.TrimPrefix(text[from+cr+1:], []byte{'\n'})
		}
		if lf >= 0 {
			return text[:from+lf], text[from+lf+1:]
		}
	}
	return text, nil
}

// CountLines returns the number of line ends in text.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte{'\n'})
	if crs := bytes.Count(text, []byte{'\r'}); crs > 0 {
		n += crs - bytes.Count(text, []byte("\r\n"))
	}
	return n
}

// A Place is a line of a file, whose number is found only if it is needed.
type Place struct {
	offset int64
	// LinesOn counts the lines from that offset.
	LinesOn int
}

// Place returns the place that follows before, which is the start of the latest block.
func (r *Reader) Place(before []byte) Place { return Place{r.blockOffset, CountLines(before)} }

// ErrorAt returns err with the file's name and the number of the line at p.
// It reads the file again up to there: a replica that starts in the middle
// cannot know the number otherwise.
func (r *Reader) ErrorAt(p Place, where string, err error) error {
	source, readErr := Open(r.share, 0)
	if readErr != nil {
		return readErr
	}
	counter := lineCounter{}
	if _, readErr := io.CopyN(&counter, source, p.offset); readErr != nil {
		return readErr
	}
	return &files.RowError{File: r.share.Name, Line: 1 + counter.lines + p.LinesOn, Place: where, Err: err}
}

type lineCounter struct {
	lines   int
	afterCR bool
}

func (c *lineCounter) Write(text []byte) (int, error) {
	if len(text) > 0 {
		c.lines += CountLines(text)
		if c.afterCR && text[0] == '\n' {
			c.lines--
		}
		c.afterCR = text[len(text)-1] == '\r'
	}
	return len(text), nil
}
