package csv

import (
	"cmp"
	"errors"
	"io"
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
	input    *files.Input
	file     *files.File
	table    *files.Table
	records  *Records
	bad      *files.BadRows
	rowType  reflect.Type
	shape    Shape
	guarded  bool // the file may be WriteCSV's, with its apostrophes
	bindings []binding
	numeric  *numericTable
	plain    *plainTable
	arena    scalar.Arena

	last   []byte // the latest row, while its block is in the buffer
	totals string // the label of that row, if it may hold totals
	empty  int    // empty rows since then
}

func newRows(in *files.Input, share files.Share, rowType reflect.Type, bad *files.BadRows) (*Rows, error) {
	records, err := NewRecords(share, share.Table.Separator, &in.Options)
	r := &Rows{input: in, file: share.File, table: share.Table, records: records, bad: bad, rowType: rowType,
		shape: ShapeOf(rowType)}
	r.guarded = !in.Verbatim && !r.table.QuotesAll
	for i, fields := range boundFields(r.table, rowtype.Columns(rowType)) {
		for _, field := range fields {
			b := newBinding(i, field, r.table.Columns[i].Notation, &r.arena)
			b.guarded = r.guarded
			if len(in.Missing) > 0 {
				b.isMarked = in.IsMarkedMissing
			}
			r.bindings = append(r.bindings, b)
		}
	}
	if len(in.Missing) == 0 {
		r.numeric = newNumericTable(r.table.Separator, len(r.table.Columns), r.bindings)
	}
	r.plain = newPlainTable(r.table, &in.Options, r.bindings, &r.arena)
	if r.plain != nil {
		r.plain.enter(records.block)
		records.onBlock = r.plain.enter
	}
	return r, err
}

// Read implements files.Rows.
func (r *Rows) Read(rows unsafe.Pointer, n int) (int, error) {
	size, taken := r.rowType.Size(), 0
	for i := 0; i < n; {
		row := unsafe.Add(rows, uintptr(i)*size)
		if taken > files.BatchBytes {
			return i, nil
		}
		if count, length := r.readQuickly(row, n-i); count > 0 {
			i, taken = i+count, taken+length
			continue
		}
		if err := r.next(); err != nil {
			return i, err
		}
		taken += len(r.records.Raw()) + len(r.table.Columns)
		column, err := r.tidy()
		if err == nil {
			column, err = r.fill(row, r.records.Cells)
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

// readQuickly reads up to n of the block's next lines, as long as they are usual ones. It returns their
// number and their length.
func (r *Rows) readQuickly(rows unsafe.Pointer, n int) (count, total int) {
	if r.empty > 0 {
		return 0, 0
	}
	rest, size, last := r.records.block[r.records.used:], r.rowType.Size(), 0
	for ; count < n; count++ {
		row, length, touched := unsafe.Add(rows, uintptr(count)*size), 0, false
		if r.numeric != nil {
			length = r.numeric.readRow(row, rest[total:])
		}
		if length == 0 && r.plain != nil {
			length, touched = r.plain.readRow(row, rest[total:])
		}
		if length == 0 {
			if touched {
				reflect.NewAt(r.rowType, row).Elem().SetZero()
			}
			break
		}
		last, total = total, total+length
	}
	if count > 0 {
		r.records.used += total
		r.last = rest[last:total]
	}
	return count, total
}

// next moves to the next record that is a row.
func (r *Rows) next() error {
	records := r.records
	for {
		if records.used == len(records.block) && r.last != nil {
			r.totals, r.last = records.totalsLabel(r.last), nil
		}
		err := records.Next()
		switch {
		case errors.Is(err, io.EOF):
			return cmp.Or(r.noteEnd(), err)
		case err != nil:
			return err
		case len(records.Cells[0].Text) > 0 || !isBlank(records.Cells, r.table.QuotesAll):
			r.last = records.Raw()
			r.noteEmptyRows()
			return nil
		case records.IsComment:
		case r.input.KeepEmptyRows:
			r.pad()
			return nil
		default:
			r.empty++
		}
	}
}

// pad gives the record an empty cell for each that it lacks.
func (r *Rows) pad() {
	for len(r.records.Cells) < len(r.table.Columns) {
		r.records.Cells = append(r.records.Cells, Cell{})
	}
}

func (r *Rows) fill(row unsafe.Pointer, cells []Cell) (column int, err error) {
	value := func(i int) string {
		if i >= len(cells) || r.input.IsMarkedMissing(cells[i].Text) {
			return ""
		}
		return r.arena.String(cells[i].Text)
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
