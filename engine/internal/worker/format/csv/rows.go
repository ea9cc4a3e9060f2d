package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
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
	r := &Rows{input: in, file: share.File, table: share.Table, records: records, bad: bad, rowType: rowType, shape: ShapeOf(rowType)}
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

// readQuickly reads up to n of the block's next lines, as long as they are usual ones. It returns their number and their length.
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

// wholeRow is the column of a fault that is not one cell's.
const wholeRow = -1

var (
	errStray  = errors.New("has text after its closing quote; a quote inside quotes is written twice")
	errRunsOn = errors.New("opens a quote that is not closed on its line, and a later quote does not end the cell either")
	errMerged = errors.New("opens a quote that takes in the rows below it" + ifNoQuotes +
		`; if the cell does hold those lines, pass renoir.Separator('\t')`)
	errTooFew  = errors.New("too few cells")
	errTooMany = errors.New("too many cells")
)

const lineEndBytes = "\r\n"

// tidy checks the record's form, and leaves each column a cell with no guard, which is Quoted only if it has a value.
func (r *Rows) tidy() (column int, err error) {
	cells, firstQuoted := r.records.Cells, -1
	for i := range cells {
		switch cell := &cells[i]; {
		case cell.Quoted:
			if firstQuoted < 0 {
				firstQuoted = i
			}
			if r.guarded {
				cell.Text = cell.unguarded()
			}
			cell.Quoted = len(cell.Text) > 0 || !r.table.QuotesAll && (i > 0 || !isAllMissing(cells))
		case !cell.Stray:
		case bytes.ContainsAny(cell.Text, lineEndBytes):
			return i, errRunsOn
		case r.table.Separator != "\t": // tab-separated files often have no quoting at all
			return i, errStray
		}
	}
	if firstQuoted >= 0 && r.isMerged(firstQuoted) {
		return firstQuoted, errMerged
	}
	if r.input.ShortRows {
		r.pad()
	} else if len(cells) < r.table.Required {
		return wholeRow, errTooFew
	}
	for i := len(r.table.Columns); i < len(cells); i++ {
		if len(cells[i].Text) > 0 {
			return wholeRow, errTooMany
		}
	}
	return 0, nil
}

// isMerged reports whether stray quotes have made one record of several rows. Only where tabs
// were found to separate the cells is that sure enough: elsewhere the record is valid CSV, and gets a note.
func (r *Rows) isMerged(quoted int) bool {
	record := r.records.Raw()
	if _, rest := textfile.CutLine(record); len(rest) == 0 || !looksMerged(record, r.records.Cells, r.table.Separator) {
		return false
	}
	if r.table.Separator == "\t" && r.input.Separator == 0 {
		return true
	}
	r.bad.Doubt(r.input.Pattern, "quoted cells whose lines look like rows: #", 1, func() string {
		text := files.Quote(r.records.Cells[quoted].Text)
		return "; the first: " + r.records.ErrorAt(quoted, "", errors.New(text+ifNoQuotes)).Error()
	})
	return false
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

// reject returns the error for the latest record, or nil if it is to be skipped.
func (r *Rows) reject(column int, cause error) error {
	describe := func() error {
		cells, advice := r.records.Cells, r.advice(column, cause)
		if column == wholeRow {
			return r.records.ErrorAt(0, "", fmt.Errorf("the row has %s, but the table has %s: %s%s", files.Count(len(cells), "cell"),
				files.Count(len(r.table.Columns), "column"), files.Quote(bytes.TrimRight(r.records.Raw(), lineEndBytes)), advice))
		}
		where := fmt.Sprintf("column %d", column+1)
		if column < len(r.table.Columns) {
			where += " (" + r.table.Columns[column].Name + ")"
		}
		return r.records.ErrorAt(column, where, fmt.Errorf("%s %w%s", files.Quote(cells[column].Text), cause, advice))
	}
	// Skipping these would drop good rows: all that a stray quote has swallowed, or all with a low day of the month.
	if errors.Is(cause, errRunsOn) || errors.Is(cause, errMerged) || scalar.IsAmbiguous(cause) {
		return describe()
	}
	return r.bad.Report(describe)
}

// advice names the option, if any, that would make the latest record a good row.
func (r *Rows) advice(column int, cause error) string {
	record, cells := r.records.Raw(), r.records.Cells
	switch {
	case errors.Is(cause, errMerged):
	case record[0] == '#':
		return "; if lines that start with # are comments, pass renoir.Comment('#')"
	case r.records.mayHaveBackslashes(record):
		return ifBackslashes
	case errors.Is(cause, errStray) || errors.Is(cause, errRunsOn):
		return ifNoQuotes
	case column == wholeRow && r.table.Separator == " " && !r.input.Whitespace:
		return "; if runs of spaces separate the cells, pass renoir.Whitespace"
	case errors.Is(cause, errTooFew):
		return "; if rows may leave out their last cells, pass renoir.ShortRows"
	case errors.Is(cause, errTooMany):
		if len(cells) == len(r.table.Columns)+1 && !r.input.NoHeader && !r.input.RowNames {
			return "; if the first column has no heading, pass renoir.RowNames"
		}
	case !scalar.IsMissing(cells[column].Text) && !r.input.IsMarkedMissing(cells[column].Text):
		return scalar.AdviseMissing(cells[column].Text)
	}
	return ""
}
