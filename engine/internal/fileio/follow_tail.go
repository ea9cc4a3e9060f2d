package fileio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/charset"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
)

// A tail is one followed file.
type tail struct {
	source   *Source
	name     string
	note     func(string)
	file     *os.File
	identity fs.FileInfo

	size      int64     // when it was last measured
	active    time.Time // when it last grew or matched
	matches   bool      // the source's pattern
	successor *tail     // the next file to have had its name
	// ended says that its writer has left it, so that its last line is whole even without a line end.
	ended bool
	spent bool
	tailPlace
}

// A tailPlace is how far a file has been read. It starts anew when the file is truncated.
type tailPlace struct {
	offset int64
	// first and last are copies of the first bytes that were read, and of those just before offset.
	first, last []byte
	encoding    charset.Name // empty for UTF-8
	raw         []byte       // what follows the last line end
	text        []byte       // whole lines, decoded, that have not been taken
	lines       int          // before text
	// input has no files until there has been a row to examine.
	input files.Input
}

const (
	stretchBytes = 1 << 20
	copiedBytes  = 1 << 10
)

func openTail(source *Source, name string, note func(string)) (*tail, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, files.Cannot("read", name, err)
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, files.Cannot("read", name, err)
	}
	t := &tail{source: source, name: name, note: note, file: file, identity: info}
	t.size, t.active, t.matches = info.Size(), time.Now(), true
	return t, nil
}

func (t *tail) measure() error {
	info, err := t.file.Stat()
	if err != nil {
		return files.Cannot("read", t.name, err)
	}
	if info.Size() != t.size || t.matches {
		t.size, t.active = info.Size(), time.Now()
	}
	if t.successor != nil && t.successor.size > 0 {
		t.ended = true
	}
	t.spent = !t.matches && time.Since(t.active) > lingering
	return nil
}

// closeIfSpent is called between passes.
func (t *tail) closeIfSpent() bool {
	if t.spent {
		t.file.Close()
	}
	return t.spent
}

func (t *tail) noteUnfinished() {
	if rest := slices.Concat(t.text, t.raw); len(t.raw) > 0 || t.wholeRecords() < len(t.text) {
		t.note(fmt.Sprintf("%s: a row that had not been finished is left out: %s",
			t.name, files.Quote(rest[t.wholeRecords():])))
	}
}

// take returns the next rows, or nil if the file has no more for now.
func (t *tail) take(ctx context.Context) (*stretch, error) {
	length, err := t.peek(ctx)
	if length == 0 || err != nil {
		return nil, err
	}
	s := &stretch{input: t.input, text: t.text[:length], linesBefore: t.lines}
	s.input.Files = slices.Clone(t.input.Files)
	s.input.Files[0].Size = int64(length)
	t.input.Files[0].Start = 0
	t.text, t.lines = bytes.Clone(t.text[length:]), t.lines+textfile.CountLines(s.text)
	return s, nil
}

// peek reads until text starts with some rows, and returns their length, or 0.
func (t *tail) peek(ctx context.Context) (int, error) {
	for more := true; more; {
		var err error
		more, err = t.read()
		if err != nil {
			return 0, err
		}
		if len(t.input.Files) == 0 && t.wholeRecords() > 0 {
			if err := t.examine(ctx); err != nil {
				return 0, err
			}
		}
		if length := t.wholeRecords(); length > 0 && len(t.input.Files) > 0 {
			return length, nil
		}
		if len(t.text)+len(t.raw) > files.MaxRecord {
			cause := fmt.Errorf("the row is longer than the limit of %d MiB", files.MaxRecord>>20)
			return 0, &files.RowError{File: t.name, Line: t.lines + 1, Err: cause}
		}
	}
	return 0, nil
}

func (t *tail) isComplete() bool { return (t.ended || t.spent) && t.offset >= t.size }

// wholeRecords returns how much of text lies before any record whose quotes are still open.
func (t *tail) wholeRecords() int {
	switch {
	case t.source.Format != (csv.Format{}) || t.isComplete():
		return len(t.text)
	case len(t.input.Files) == 0:
		return csv.WholeRecords(t.text, nil, &t.source.Options)
	}
	f := &t.input.Files[0]
	return int(f.Start) + csv.WholeRecords(t.text[f.Start:], f.Table, &t.source.Options)
}

// read adds the file's next whole lines to text, and reports whether more may follow at once.
func (t *tail) read() (more bool, err error) {
	data := make([]byte, min(max(t.size-t.offset, 0), stretchBytes))
	n, err := t.file.ReadAt(data, t.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, files.Cannot("read", t.name, err)
	}
	// This is asked afterwards, so that no byte of a later text is taken for the rest of this one.
	if !t.has(t.first, 0) || !t.has(t.last, t.offset-int64(len(t.last))) {
		t.noteUnfinished()
		t.note(t.name + " has been truncated or rewritten, and is read again from its start")
		t.tailPlace = tailPlace{}
		return true, t.measure()
	}
	more, data = n == stretchBytes, data[:n]
	isStart := t.lines+len(t.text)+len(t.raw) == 0
	t.offset += int64(n)
	t.first = append(t.first, data[:min(n, copiedBytes-len(t.first))]...)
	t.last = append(t.last, data[max(0, n-copiedBytes):]...)
	t.last = slices.Delete(t.last, 0, max(0, len(t.last)-copiedBytes))
	if isStart && bytes.HasPrefix(t.first, []byte{0, 0}) {
		data = bytes.TrimLeft(data, "\x00") // a writer that does not append leaves a hole in a file that was truncated
	}
	t.raw = append(t.raw, data...)
	if n == 0 && !t.isComplete() {
		return false, nil
	}
	return more, t.decode()
}

func (t *tail) has(want []byte, offset int64) bool {
	var room [copiedBytes]byte
	n, _ := t.file.ReadAt(room[:len(want)], offset) // a fault shows in the next read
	return bytes.Equal(room[:n], want)
}

// decode moves the whole lines from raw to text.
func (t *tail) decode() error {
	if t.lines+len(t.text) == 0 {
		if err := t.detectEncoding(); err != nil {
			return err
		}
	}
	end := len(t.raw)
	if !t.isComplete() {
		end = wholeLines(t.raw, t.encoding)
	}
	lines := t.raw[:end]
	if t.encoding != "" {
		var err error
		lines, err = io.ReadAll(t.encoding.Decode(bytes.NewReader(lines)))
		if err != nil {
			return files.Cannot("read", t.name, err)
		}
	}
	if t.lines+len(t.text) == 0 {
		lines = bytes.TrimPrefix(lines, []byte("\ufeff"))
	}
	t.text, t.raw = append(t.text, lines...), bytes.Clone(t.raw[end:])
	return nil
}

func (t *tail) detectEncoding() error {
	if compression := compressionOf(t.raw); compression != nil {
		return fmt.Errorf("cannot Follow %s: it is compressed with %v; use a pattern that leaves it out",
			t.name, compression)
	}
	switch {
	case bytes.HasPrefix(t.raw, []byte("\ufeff")):
		t.encoding = ""
	case bytes.HasPrefix(t.raw, []byte("\xff\xfe")):
		t.encoding = "utf-16le"
	case bytes.HasPrefix(t.raw, []byte("\xfe\xff")):
		t.encoding = "utf-16be"
	default:
		t.encoding = charset.Name(t.source.Encoding)
		return detectEncoding(&files.File{Name: t.name}, t.raw[:min(len(t.raw), 512)], t.source.Encoding)
	}
	return nil
}

// wholeLines returns where the last line ends in text that has not been decoded.
func wholeLines(raw []byte, encoding charset.Name) int {
	lf, cr := encoding.Encode("\n"), encoding.Encode("\r")
	last := len(raw) - len(raw)%len(lf)
	for end := last; end > 0; end -= len(lf) {
		// A final CR may be half of a line end.
		if bytes.HasSuffix(raw[:end], lf) || bytes.HasSuffix(raw[:end], cr) && end < last {
			return end
		}
	}
	return 0
}

// examine sets input, unless the text has no row yet.
func (t *tail) examine(ctx context.Context) error {
	text := t.text[:t.wholeRecords()]
	file := files.File{Name: t.name, Size: int64(len(text)), Remote: inMemory(text), Partition: partitionOf(t.name)}
	in := files.Input{Request: t.source.Request, Files: []files.File{file}}
	survey := &files.Survey{Input: &in, Context: ctx, Row: t.source.RowType, Normalize: norm.NFC.String}
	err := in.Format.Examine(survey)
	_, inRow := errors.AsType[*files.RowError](err)
	isTable := in.Format == csv.Format{}
	if err != nil && !inRow && !isTable && ctx.Err() == nil { // later values may have the key that these lack
		survey.Note("so far, %v", err)
		err = nil
	}
	if err != nil {
		return err
	}
	if isTable && (in.Files[0].Table == nil || in.Files[0].Start == file.Size) {
		return nil
	}
	if err := survey.Finish(); err != nil {
		return err
	}
	for _, note := range survey.Notes {
		t.note(note)
	}
	in.Files[0].Remote, t.input = nil, in
	return nil
}
