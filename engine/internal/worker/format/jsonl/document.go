package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// A documentReader cuts a whole file into the items of its arrays, or its values one
// after another, wherever its lines end. It finds their ends, and leaves their insides to a Decoder.
type documentReader struct {
	name   string
	source io.Reader
	depth  int // of the lists in the rows' type, whose brackets belong to the rows

	buffer []byte
	at     int // in buffer
	lines  int // before buffer
	start  int // of the latest value, in buffer
	eof    bool

	inArray, afterItem bool
}

func openDocument(share files.Share, row reflect.Type) (valueReader, error) {
	source, err := textfile.Open(share, share.Start)
	r := &documentReader{name: share.Name, source: source}
	for t := rowtype.Target(row); isList(t) && r.depth < 16; t = rowtype.Target(t.Elem()) {
		r.depth++
	}
	return r, err
}

func isList(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && scalar.KindOf(t) == scalar.None &&
		!scalar.Has[Unmarshaler](t)
}

var (
	errLongValue = fmt.Errorf("the value is longer than the limit of %d MiB", files.MaxRecord>>20)
	errOpenValue = errors.New("the value that starts here has no end: the file is truncated, " +
		"or lacks a bracket or a quote")
	errOpenArray = errors.New("the file ends inside its array, so it is truncated")
)

func (r *documentReader) next() ([]byte, error) {
	for {
		first, err := r.skipSpace()
		switch {
		case errors.Is(err, io.EOF) && r.inArray:
			return nil, r.errorAt(0, errOpenArray)
		case err != nil:
			return nil, err
		case r.inArray && first == ']':
			r.inArray, r.afterItem = false, false
		case r.afterItem && first == ',':
			r.afterItem = false
		case r.afterItem:
			return nil, r.errorAt(0, errors.New("JSON needs a comma or ] here, not "+files.Quote(r.buffer[r.at:])))
		case !r.inArray && first == '[' && r.holdsRows():
			r.inArray = true
		default:
			r.afterItem = r.inArray
			return r.value()
		}
		r.at++
	}
}

// skipSpace moves to the next token, and returns its first byte.
func (r *documentReader) skipSpace() (byte, error) {
	for {
		r.at = len(r.buffer) - len(bytes.TrimLeft(r.buffer[r.at:], " \t\r\n"))
		r.start = r.at
		if r.at < len(r.buffer) {
			return r.buffer[r.at], nil
		}
		if err := r.fill(); err != nil {
			return 0, err
		}
	}
}

// holdsRows reports whether the array that starts here is nested deeper than a row is.
func (r *documentReader) holdsRows() bool {
	if r.depth > 0 && len(r.buffer)-r.at < 4<<10 {
		_ = r.fill() // a fault shows again when the value is read
	}
	rest := r.buffer[r.at:]
	opening := rest[:len(rest)-len(bytes.TrimLeft(rest, "[ \t\r\n"))]
	return r.depth == 0 || bytes.Count(opening, []byte("[")) > r.depth
}

func (r *documentReader) value() ([]byte, error) {
	for {
		length := valueLength(r.buffer[r.start:], r.eof)
		if length == 0 && len(r.buffer)-r.start > files.MaxRecord {
			return nil, r.errorAt(0, errLongValue)
		}
		if length > 0 {
			r.at = r.start + length
			return r.buffer[r.start:r.at], r.validate(r.buffer[r.start:r.at])
		}
		if err := r.fill(); errors.Is(err, io.EOF) {
			return nil, r.errorAt(0, errOpenValue)
		} else if err != nil {
			return nil, err
		}
	}
}

func (r *documentReader) validate(value []byte) error {
	if utf8.Valid(value) {
		return nil
	}
	for rest := value; ; {
		offset := len(value) - len(rest)
		var line []byte
		line, rest = textfile.CutLine(rest)
		if !utf8.Valid(line) {
			return r.errorAt(offset, textfile.NotUTF8(line))
		}
	}
}

// valueLength returns the length of the value that text starts with, or 0 if that may go on after it.
func valueLength(text []byte, isAll bool) int {
	if first := text[0]; first != '{' && first != '[' && first != '"' {
		if end := bytes.IndexAny(text[1:], " \t\r\n,[]{}\""); end >= 0 {
			return 1 + end
		} else if isAll {
			return len(text)
		}
		return 0
	}
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if depth == 0 && !inString {
			return i + 1
		}
	}
	return 0
}

// fill drops what lies before the latest value, and at least doubles what is left.
func (r *documentReader) fill() error {
	if r.eof {
		return io.EOF
	}
	dropped := bytes.TrimSuffix(r.buffer[:r.start], []byte("\r")) // which may be half of a line end
	r.lines += textfile.CountLines(dropped)
	kept := r.buffer[len(dropped):]
	r.start, r.at = r.start-len(dropped), r.at-len(dropped)
	if size := min(max(64<<10, 2*len(kept)), files.MaxRecord+2); cap(r.buffer) < size {
		r.buffer = make([]byte, size)
	}
	r.buffer = append(r.buffer[:0], kept...)
	for len(r.buffer) < cap(r.buffer) && !r.eof {
		n, err := r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer, r.eof = r.buffer[:len(r.buffer)+n], errors.Is(err, io.EOF)
		if err != nil && !r.eof {
			return err
		}
	}
	return nil
}

func (r *documentReader) errorAt(offset int, err error) error {
	return &files.RowError{File: r.name, Line: 1 + r.lines + textfile.CountLines(r.buffer[:r.start+offset]), Err: err}
}
