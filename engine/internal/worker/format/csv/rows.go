package csv

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A Shape is a way for a row type to hold a record.
type Shape uint8

// The shapes.
const (
	ByField Shape = iota
	ByName        // map[string]string
	InOrder       // []string
)

// ShapeOf returns the shape of rows of type t.
func ShapeOf(t reflect.Type) Shape {
	switch {
	case t.Kind() == reflect.Map && t.ConvertibleTo(reflect.TypeFor[map[string]string]()):
		return ByName
	case t.Kind() == reflect.Slice && t.ConvertibleTo(reflect.TypeFor[[]string]()):
		return InOrder
	}
	return ByField
}

// Rows reads a share's records into users' rows.
type Rows struct {
	records  *Records
	table    *files.Table
	bad      *files.BadRows
	rowType  reflect.Type
	shape    Shape
	bindings []binding
	numeric  *numericTable
	arena    scalar.Arena
}

// NewRows returns the rows of the CSV format, for a file that has a Table.
func NewRows(share files.Share, rowType reflect.Type, bad *files.BadRows) (*Rows, error) {
	records, err := NewRecords(share, share.Table.Separator)
	r := &Rows{records: records, table: share.Table, bad: bad, rowType: rowType, shape: ShapeOf(rowType)}
	fields := rowtype.Columns(rowType)
	for i, column := range r.table.Columns {
		for _, field := range column.Fields {
			r.bindings = append(r.bindings, newBinding(i, fields[field], column.Notation, &r.arena))
		}
	}
	r.numeric = newNumericTable(r.table.Separator, len(r.table.Columns), r.bindings)
	return r, err
}

// Read implements files.Rows.
func (r *Rows) Read(rows unsafe.Pointer, n int) (int, error) {
	size := r.rowType.Size()
	for i := 0; i < n; {
		row := unsafe.Add(rows, uintptr(i)*size)
		if r.numeric != nil {
			if length := r.numeric.readRow(row, r.records.block[r.records.used:]); length > 0 {
				r.records.used += length
				i++
				continue
			}
		}
		if err := r.records.Next(); err != nil {
			return i, err
		}
		cells := r.records.Cells
		if len(cells[0].Text) == 0 && IsBlank(cells) {
			continue
		}
		column, err := r.check(cells)
		if err == nil {
			column, err = r.fill(row, cells)
		}
		if err == nil {
			i++
			continue
		}
		if err := r.reject(column, err); err != nil {
			return i, err
		}
		reflect.NewAt(r.rowType, row).Elem().SetZero()
		if r.bad.Pause() {
			return i, nil
		}
	}
	return n, nil
}

// wholeRow is the column of a fault that is not one cell's.
const wholeRow = -1

var (
	errStray     = errors.New("has text after its closing quote; a quote inside quotes is written twice")
	errRunsOn    = errors.New("opens a quote that is not closed on its line, and a later quote does not end the cell either")
	errTooFew    = errors.New("too few cells")
	errTooMany   = errors.New("too many cells")
	lineEndBytes = "\r\n"
)

func (r *Rows) check(cells []Cell) (column int, err error) {
	for i := range cells {
		switch {
		case !cells[i].Stray:
		case bytes.ContainsAny(cells[i].Text, lineEndBytes):
			return i, errRunsOn
		case r.table.Separator != "\t": // tab-separated files often have no quoting at all
			return i, errStray
		}
	}
	if len(cells) < r.table.Required {
		return wholeRow, errTooFew
	}
	for i := len(r.table.Columns); i < len(cells); i++ {
		if len(cells[i].Text) > 0 {
			return wholeRow, errTooMany
		}
	}
	return 0, nil
}

func (r *Rows) fill(row unsafe.Pointer, cells []Cell) (column int, err error) {
	value := func(i int) string {
		if i >= len(cells) {
			return ""
		}
		return r.arena.String(cells[i].Value())
	}
	switch r.shape {
	case ByName:
		values := make(map[string]string, len(r.table.Columns))
		for i := range r.table.Columns {
			values[r.table.Columns[i].Name] = value(i)
		}
		*(*map[string]string)(row) = values
	case InOrder:
		values := make([]string, len(r.table.Columns))
		for i := range values {
			values[i] = value(i)
		}
		*(*[]string)(row) = values
	default:
		for i := range r.bindings {
			b := &r.bindings[i]
			if err := b.set(b.field.Make(row), &cells[b.column]); err != nil {
				return b.column, err
			}
		}
	}
	return 0, nil
}

// reject returns the error for the latest record, or nil if it is to be skipped.
func (r *Rows) reject(column int, cause error) error {
	describe := func() error {
		cells := r.records.Cells
		if column == wholeRow {
			return r.records.ErrorAt(0, "", fmt.Errorf("the row has %s, but the table has %s: %s",
				files.Count(len(cells), "cell"), files.Count(len(r.table.Columns), "column"), files.Quote(bytes.TrimRight(r.records.Raw(), lineEndBytes))))
		}
		where := fmt.Sprintf("column %d", column+1)
		if column < len(r.table.Columns) {
			where += " (" + r.table.Columns[column].Name + ")"
		}
		return r.records.ErrorAt(column, where, fmt.Errorf("%s %w", files.Quote(cells[column].Text), cause))
	}
	// Skipping these would drop good rows: all that a stray quote has swallowed, or all with a low day of the month.
	if errors.Is(cause, errRunsOn) || scalar.IsAmbiguous(cause) {
		return describe()
	}
	return r.bad.Report(describe)
}
