package parquet

import (
	"fmt"
	"io"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// Rows reads a share of a file into users' rows, a field at a time. It touches only the columns that they use.
type Rows struct {
	file    *openFile
	rowType reflect.Type
	layout  string
	bad     *files.BadRows
	arena   scalar.Arena

	fields  []fillFunc
	cursors []*cursor
	lacking []lackingField

	unread []int  // fields
	spans  []span // those not yet reached
	// These count the file's rows from 0: the next to be read, and the ends of its span and of its group.
	row, end, groupEnd int64

	at     int           // the row being filled, in its batch
	faults map[int]error // the first of each row in the batch, which is still read to its end
}

// A fillFunc stores one field in n adjacent rows.
type fillFunc func(rows unsafe.Pointer, n int)

// NewRows returns the rows of the Parquet format. A share of the file's bytes stands for the same share of its rows.
func NewRows(in *files.Input, share files.Share, rowType reflect.Type, bad *files.BadRows) (_ *Rows, err error) {
	defer recoverDamage(share.Name, &err)
	file, err := open(share)
	if err != nil {
		return nil, err
	}
	r := &Rows{
		file: file, rowType: rowType, layout: in.TimeLayout, bad: bad,
		unread: in.Unread, spans: file.spans(), faults: map[int]error{},
	}
	return r, r.bindRows()
}

// A span is some rows of one group.
type span struct {
	group    *rowGroup
	first    int64 // the number of the group's first row in the file
	from, to int64 // in the group
}

// spans returns the share's part of the rows that are not skipped.
func (f *openFile) spans() (spans []span) {
	var first, wanted int64
	for i := range f.RowGroups {
		group := &f.RowGroups[i]
		if _, skipped := slices.BinarySearch(f.Skipped, i); !skipped {
			spans = append(spans, span{group: group, first: first})
			wanted += group.NumRows
		}
		first += group.NumRows
	}
	rowAt := func(offset int64) int64 {
		high, low := bits.Mul64(uint64(wanted), uint64(offset))
		row, _ := bits.Div64(high, low, uint64(f.Size))
		return int64(row)
	}
	from, to := rowAt(f.From), rowAt(f.To)
	for i := range spans {
		rows := spans[i].group.NumRows
		spans[i].from, spans[i].to = max(from, 0), min(to, rows)
		from, to = from-rows, to-rows
	}
	return slices.DeleteFunc(spans, func(s span) bool { return s.from >= s.to })
}

func (r *Rows) bindRows() error {
	root := r.file.root
	if !rowtype.IsStruct(r.rowType) {
		if len(root.children) == 1 {
			root = root.children[0]
		}
		return r.bindField(root, rowtype.Field{Type: r.rowType})
	}
	if r.rowType.Kind() == reflect.Pointer { // so that a row with no fields is not nil
		slab := scalar.NewSlab(r.rowType.Elem())
		r.fields = append(r.fields, r.rowByRow(func(row unsafe.Pointer) { *(*unsafe.Pointer)(row) = slab.New() }))
	}
	return r.eachField(root, r.rowType, r.bindField)
}

// bindField adds the function that fills a field of the rows.
func (r *Rows) bindField(n *node, field rowtype.Field) error {
	if len(r.unread) > 0 && rowtype.IsStruct(r.rowType) && slices.Contains(r.unread, ownerOf(r.rowType, field)) {
		return nil
	}
	read, err := r.bind(n, field.Type)
	if err != nil {
		return err
	}
	offset, direct := field.Offset()
	if n.kind != leafNode || !direct {
		r.fields = append(r.fields, r.rowByRow(func(row unsafe.Pointer) { read(field.Make(row)) }))
		return nil
	}
	c, size := r.cursors[len(r.cursors)-1], r.rowType.Size()
	storeAll := r.storeWindow(n, field.Type, c)
	r.fields = append(r.fields, func(rows unsafe.Pointer, count int) {
		for r.at = 0; r.at < count; {
			c.advance(count - r.at)
			if storeAll(unsafe.Add(rows, uintptr(r.at)*size+offset), size) {
				r.at += c.Slots
				continue
			}
			for range c.Slots { // each may be at fault
				read(unsafe.Add(rows, uintptr(r.at)*size+offset))
				r.at++
			}
		}
	})
	return nil
}

func (r *Rows) rowByRow(read func(row unsafe.Pointer)) fillFunc {
	size := r.rowType.Size()
	return func(rows unsafe.Pointer, n int) {
		for r.at = 0; r.at < n; r.at++ {
			read(unsafe.Add(rows, uintptr(r.at)*size))
		}
	}
}

// Read implements files.Rows.
func (r *Rows) Read(rows unsafe.Pointer, n int) (count int, err error) {
	defer recoverDamage(r.file.Name, &err)
	if r.row == r.end {
		if len(r.spans) == 0 {
			return 0, io.EOF
		}
		r.openSpan()
	}
	n = int(min(int64(n), r.end-r.row))
	for _, fill := range r.fields {
		fill(rows, n)
	}
	r.row += int64(n)
	if r.row == r.groupEnd {
		r.checkGroupEnd()
	}
	if len(r.faults) == 0 {
		return n, nil
	}
	return r.dropFaulty(reflect.SliceAt(r.rowType, rows, n))
}

func (r *Rows) openSpan() {
	s := r.spans[0]
	r.spans = r.spans[1:]
	r.row, r.end, r.groupEnd = s.first+s.from, s.first+s.to, s.first+s.group.NumRows
	for _, c := range r.cursors {
		r.file.openChunk(&c.Cursor, s.group, c.column)
		c.skipRows(s.from)
	}
}

func (r *Rows) checkGroupEnd() {
	for _, c := range r.cursors {
		if c.MaxRepetition > 0 && c.ready() {
			panic("a column has more values than there are rows")
		}
	}
}

// dropFaulty moves the sound rows to the front, up to a fault that is not to be skipped.
func (r *Rows) dropFaulty(rows reflect.Value) (kept int, err error) {
	defer clear(r.faults)
	for i := range rows.Len() {
		switch fault := r.faults[i]; {
		case fault == nil:
			rows.Index(kept).Set(rows.Index(i))
			kept++
		case scalar.IsAmbiguous(fault):
			return kept, fault
		default:
			if err := r.bad.Report(func() error { return fault }); err != nil {
				return kept, err
			}
		}
	}
	rows.Slice(kept, rows.Len()).Clear()
	return kept, nil
}

func (r *Rows) blame(n *node, err error) {
	if r.faults[r.at] == nil {
		r.faults[r.at] = fmt.Errorf("%s: row %d, column %s: %w", r.file.Name, r.row+int64(r.at)+1, n.path, err)
	}
}
