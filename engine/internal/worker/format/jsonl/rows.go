package jsonl

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// A valueReader cuts a share into the values that are its rows.
type valueReader interface {
	// next returns a value that is valid until the next call, or io.EOF.
	next() ([]byte, error)
	// errorAt returns err with the file and the line of an offset in the latest value.
	errorAt(offset int, err error) error
}

type openFunc func(share files.Share, row reflect.Type) (valueReader, error)

// A lineReader takes each line for a value. Blank lines are passed over.
type lineReader struct {
	reader      *textfile.Reader
	block, rest []byte
	start       int // of the latest line, in block
}

func openLines(share files.Share, _ reflect.Type) (valueReader, error) {
	reader, err := textfile.NewReader(share)
	return &lineReader{reader: reader}, err
}

func (r *lineReader) next() (line []byte, err error) {
	for len(bytes.TrimSpace(line)) == 0 {
		if len(r.rest) == 0 {
			r.block, err = r.reader.Next()
			if err != nil {
				return nil, err
			}
			r.rest = r.block
		}
		r.start = len(r.block) - len(r.rest)
		line, r.rest = textfile.CutLine(r.rest)
	}
	return line, nil
}

func (r *lineReader) errorAt(_ int, err error) error {
	return r.reader.ErrorAt(r.reader.Place(r.block[:r.start]), "", err)
}

// rows reads a share's values into users' rows.
type rows struct {
	values   valueReader
	decoder  *Decoder
	rowType  reflect.Type
	isStruct bool
	bad      *files.BadRows
}

func newRows(in *files.Input, share files.Share, rowType reflect.Type, bad *files.BadRows,
	open openFunc) (*rows, error) {
	values, err := open(share, rowType)
	r := &rows{values: values, decoder: newDecoder(rowType, in, new(scalar.Arena), false), rowType: rowType, bad: bad}
	r.isStruct = rowType.Kind() == reflect.Struct && rowtype.IsStruct(rowType)
	if o := r.decoder.objects[rowtype.Target(rowType)]; o != nil {
		o.required = slices.DeleteFunc(o.required, func(i int) bool { return share.HasConstant(o.fields[i]) })
	}
	return r, err
}

var errNullRow = errors.New("the value is null, not an object")

// Read implements files.Rows.
func (r *rows) Read(dst unsafe.Pointer, n int) (count int, err error) {
	for size, taken := r.rowType.Size(), 0; count < n && taken <= files.BatchBytes; {
		value, err := r.values.next()
		if err != nil {
			return count, err
		}
		taken += len(value)
		row := unsafe.Add(dst, uintptr(count)*size)
		cause := r.decoder.Decode(row, value)
		if r.isStruct && value[0] != '{' && string(bytes.TrimSpace(value)) == "null" {
			cause = errNullRow
		}
		if cause == nil {
			count++
			continue
		}
		if err := r.reject(cause); err != nil {
			return count, err
		}
		reflect.NewAt(r.rowType, row).Elem().SetZero()
		if r.bad.Pause() {
			break
		}
	}
	return count, nil
}

// reject returns the error for the latest value, or nil if it is to be skipped.
func (r *rows) reject(cause error) error {
	describe := func() error { return r.values.errorAt(r.decoder.at, cause) }
	// Where no line end bounds a value, one with a bracket or a quote too few takes in good ones.
	_, isSyntax := errors.AsType[*syntaxError](cause)
	_, byLines := r.values.(*lineReader)
	if scalar.IsAmbiguous(cause) || isSyntax && !byLines {
		return describe()
	}
	return r.bad.Report(describe)
}
