package files

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/connector"
)

// An Output is one file, or one for each replica. It is a connector.Output.
type Output struct {
	Request // with a Writable format
	// Columns orders the columns of rows that are maps.
	Columns ColumnOrder
}

// InParts reports whether a writer's path asks for a file for each replica.
func (r *Request) InParts() bool { return strings.Contains(filepath.Base(r.Pattern), "*") }

// IsGzip reports whether a writer's path asks for compression.
func (r *Request) IsGzip() bool { return strings.EqualFold(filepath.Ext(r.Pattern), ".gz") }

// FileName returns the name of the file to which a writer's replica contributes.
func (r *Request) FileName(replica int) string {
	// The digits are fixed so that names sort in the replicas' order, and so that
	// an earlier run's parts can be told from other files that the pattern matches.
	return strings.Replace(r.Pattern, "*", fmt.Sprintf("%05d", replica), 1)
}

// Open implements connector.Output.
func (out Output) Open(r connector.Replica, part io.Writer) (connector.Writer, error) {
	w := &writer{name: out.FileName(r.Index()), rowSize: r.Row().Size(), first: r.Index() == 0 || out.InParts()}
	if out.IsGzip() {
		w.zipper = gzip.NewWriter(part) // a gzip file may have several members
		part = w.zipper
	}
	var err error
	w.encoder, err = out.Format.(Writable).NewEncoder(part, &out, r.Row(), w.first)
	return w, w.explain(err)
}

type writer struct {
	name    string
	rowSize uintptr
	first   bool
	hasRows bool
	encoder Encoder
	zipper  *gzip.Writer // nil for no compression
}

func (w *writer) Write(rows any) (int, error) {
	w.hasRows = true
	slice := reflect.ValueOf(rows)
	start := slice.UnsafePointer()
	for i := range slice.Len() {
		if err := w.encoder.Write(unsafe.Add(start, uintptr(i)*w.rowSize)); err != nil {
			return i, w.explain(err)
		}
	}
	return slice.Len(), w.explain(w.encoder.EndBatch())
}

func (w *writer) Flush() error {
	err := w.encoder.Flush()
	if w.zipper != nil && (w.first || w.hasRows) { // some readers take an empty member for the file's end
		err = errors.Join(err, w.zipper.Close())
	}
	return w.explain(err)
}

func (w *writer) Close() error { return nil }

func (w *writer) explain(err error) error {
	if err == nil {
		return nil
	}
	return Cannot("write", w.name, err)
}
