package parquet

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	pq "github.com/parquet-go/parquet-go"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// Rows reads a share's row groups into users' rows. It touches only the columns that they use.
type Rows struct {
	file    *openFile
	rowType reflect.Type
	layout  string
	bad     *files.BadRows
	arena   scalar.Arena

	read    readFunc
	cursors []*cursor
	fault   error // the first in the current row, which is still read to its end

	groups   []pq.RowGroup
	row, end int64 // the next row's number in the file from 0, and that of its group's end
}

// NewRows returns the rows of the Parquet format. A share of the file's bytes
// stands for the row groups whose middle lies in that share of its rows.
func NewRows(share files.Share, rowType reflect.Type, layout string, bad *files.BadRows) (_ *Rows, err error) {
	defer recoverDamage(share.Name, &err)
	file, err := open(share)
	if err != nil {
		return nil, err
	}
	r := &Rows{file: file, rowType: rowType, layout: layout, bad: bad}
	root := file.root
	if !rowtype.IsStruct(rowType) && len(root.children) == 1 {
		root = root.children[0]
	}
	if r.read, err = r.bind(root, rowType); err != nil {
		return nil, err
	}
	var before, total int64
	for _, group := range file.RowGroups() {
		total += group.NumRows()
	}
	if total != file.NumRows() {
		return nil, damage(share.Name, "its counts of rows disagree")
	}
	for _, group := range file.RowGroups() {
		middle := min(int64(float64(before+group.NumRows()/2)/float64(max(total, 1))*float64(share.Size)), share.Size-1)
		if before += group.NumRows(); middle < share.From {
			r.row, r.end = before, before
		} else if middle < share.To {
			r.groups = append(r.groups, group)
		}
	}
	return r, nil
}

// Read implements files.Rows.
func (r *Rows) Read(rows unsafe.Pointer, n int) (count int, err error) {
	defer recoverDamage(r.file.name, &err)
	for count < n {
		if r.row >= r.end {
			if err := r.nextGroup(); err != nil {
				return count, err
			}
			continue
		}
		row := unsafe.Add(rows, uintptr(count)*r.rowType.Size())
		r.row++
		r.read(row)
		if r.fault == nil {
			count++
			continue
		}
		if scalar.IsAmbiguous(r.fault) {
			return count, r.fault
		}
		if err := r.bad.Report(func() error { return r.fault }); err != nil {
			return count, err
		}
		r.fault = nil
		reflect.NewAt(r.rowType, row).Elem().SetZero()
		if r.bad.Pause() {
			break
		}
	}
	return count, nil
}

func (r *Rows) nextGroup() error {
	for _, c := range r.cursors {
		if c.pages != nil && c.ready() {
			return damage(r.file.name, "a column has more values than there are rows")
		}
	}
	r.Close()
	if len(r.groups) == 0 {
		return io.EOF
	}
	chunks := r.groups[0].ColumnChunks()
	for _, c := range r.cursors {
		c.pages = chunks[c.column].Pages()
	}
	r.end, r.groups = r.row+r.groups[0].NumRows(), r.groups[1:]
	return nil
}

// Close frees the pages that are open.
func (r *Rows) Close() error {
	for _, c := range r.cursors {
		if c.pages != nil {
			c.pages.Close()
		}
		c.pages, c.values, c.unread = nil, nil, nil
	}
	return nil
}

func (r *Rows) blame(n *node, err error) {
	if r.fault == nil {
		r.fault = fmt.Errorf("%s: row %d, column %s: %w", r.file.name, r.row, n.path, err)
	}
}

// A cursor goes through the values of one leaf column in one row group.
type cursor struct {
	column int
	pages  pq.Pages
	page   pq.Page
	values pq.ValueReader
	buffer [256]pq.Value
	unread []pq.Value
}

// ready reports whether a value is left. Making sure may free the last one's bytes.
func (c *cursor) ready() bool { return len(c.unread) > 0 || c.fill() }

func (c *cursor) fill() bool {
	for {
		if c.values != nil {
			n, err := c.values.ReadValues(c.buffer[:])
			if c.unread = c.buffer[:n]; n > 0 {
				return true
			} else if !errors.Is(err, io.EOF) {
				panic(fmt.Errorf("a page cannot be decoded: %w", err))
			}
			pq.Release(c.page)
			c.values = nil
		}
		page, err := c.pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return false
		} else if err != nil {
			panic(err)
		}
		c.page, c.values = page, page.Values()
	}
}

func (c *cursor) peek() *pq.Value {
	if !c.ready() {
		panic("a column has fewer values than there are rows")
	}
	return &c.unread[0]
}

func (c *cursor) next() *pq.Value {
	v := c.peek()
	c.unread = c.unread[1:]
	return v
}
