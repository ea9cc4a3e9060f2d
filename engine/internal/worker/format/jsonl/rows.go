package jsonl

import (
	"bytes"
	"errors"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// Rows reads a share's lines into users' rows. Blank lines are passed over.
type Rows struct {
	reader      *textfile.Reader
	block, rest []byte
	decoder     *Decoder
	rowType     reflect.Type
	isStruct    bool
	bad         *files.BadRows
}

// NewRows returns the rows of the JSON Lines format.
func NewRows(share files.Share, rowType reflect.Type, layout string, bad *files.BadRows) (*Rows, error) {
	reader, err := textfile.NewReader(share)
	decoder := NewDecoder(rowType, layout, new(scalar.Arena))
	return &Rows{reader: reader, decoder: decoder, rowType: rowType, isStruct: rowType.Kind() == reflect.Struct && rowtype.IsStruct(rowType), bad: bad}, err
}

var errNullRow = errors.New("the line is null, not an object")

// Read implements files.Rows.
func (r *Rows) Read(rows unsafe.Pointer, n int) (count int, err error) {
	for size := r.rowType.Size(); count < n; {
		if len(r.rest) == 0 {
			if r.block, err = r.reader.Next(); err != nil {
				return count, err
			}
			r.rest = r.block
		}
		before := r.block[:len(r.block)-len(r.rest)]
		var line []byte
		line, r.rest = textfile.CutLine(r.rest)
		trimmed := bytes.TrimSpace(line)
		if len(trimmed) == 0 {
			continue
		}
		row := unsafe.Add(rows, uintptr(count)*size)
		cause := r.decoder.Decode(row, line)
		if r.isStruct && string(trimmed) == "null" {
			cause = errNullRow
		}
		if cause == nil {
			count++
			continue
		}
		describe := func() error { return r.reader.ErrorAt(r.reader.Place(before), "", cause) }
		if scalar.IsAmbiguous(cause) {
			return count, describe()
		}
		if err := r.bad.Report(describe); err != nil {
			return count, err
		}
		reflect.NewAt(r.rowType, row).Elem().SetZero()
		if r.bad.Pause() {
			return count, nil
		}
	}
	return n, nil
}
