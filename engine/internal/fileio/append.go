package fileio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
)

// Appending is a connector.Sink that adds each batch to the end of a text file, from one replica in the session.
// It opens the file for each batch, and so goes on with a new one if that is rotated.
type Appending struct {
	files.Request
	// Header, if not nil, orders the columns of rows that are maps.
	Header *files.Header
}

// Plan implements connector.Sink, with errors like Sink's.
func (a Appending) Plan(row reflect.Type) (connector.Writing, error) {
	if _, err := (Sink{Request: a.Request}).Plan(row); err != nil {
		return connector.Writing{}, err
	}
	path, err := filepath.Abs(files.ExpandHome(a.Pattern))
	info, statErr := os.Stat(path)
	if bucket.IsAddress(a.Pattern) || a.InParts() || a.IsGzip() || statErr == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("cannot Append to %s: that takes one ordinary file on this machine, without compression",
			a.Pattern)
	}
	return connector.Writing{Output: appendedFile{a, path}, OneReplica: true, InSession: true}, err
}

type appendedFile struct {
	Appending
	path string
}

func (f appendedFile) Open(r connector.Replica, _ io.Writer) (connector.Writer, error) {
	a := &appender{appendedFile: f, replica: r, output: files.Output{Request: f.Request, Columns: f.Header.Order()}}
	var err error
	a.rows, err = a.newWriter(&a.pending, false)
	return a, err
}

type appender struct {
	appendedFile
	replica connector.Replica
	output  files.Output
	rows    connector.Writer
	pending bytes.Buffer
	started bool
	checked bool   // that the file does not end inside quotes
	header  []byte // what a file starts with, once the writer has started
}

func (a *appender) newWriter(w io.Writer, withHeader bool) (connector.Writer, error) {
	output := a.output
	output.NoHeader = output.NoHeader || !withHeader
	return output.Open(a.replica, w)
}

// start finds the header: the part of the first rows' text that is not there without it.
func (a *appender) start(write func(connector.Writer) error) error {
	var with, without bytes.Buffer
	for _, text := range []*bytes.Buffer{&with, &without} {
		w, err := a.newWriter(text, text == &with)
		if err == nil {
			err = write(w)
		}
		if err != nil {
			return err
		}
	}
	a.started, a.header = true, with.Bytes()[:with.Len()-without.Len()]
	return nil
}

func (a *appender) Write(rows any) (int, error) {
	if !a.started {
		first := reflect.ValueOf(rows).Slice(0, 1).Interface()
		err := a.start(func(w connector.Writer) error {
			_, err := w.Write(first)
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	n, err := a.rows.Write(rows)
	return n, cmp.Or(a.store(), err) // the rows before a bad one are kept, as those of earlier batches are
}

// Flush makes the file, with its header, if there have been no rows.
func (a *appender) Flush() error {
	if a.started {
		return nil
	}
	return cmp.Or(a.start(connector.Writer.Flush), a.store())
}

func (a *appender) Close() error { return nil }

// appending keeps the session's jobs from giving one file two headers.
var appending sync.Mutex

func (a *appender) store() error {
	appending.Lock()
	defer appending.Unlock()
	defer a.pending.Reset()
	_ = os.MkdirAll(filepath.Dir(a.path), 0o777) // any fault shows when the file is opened
	file, err := os.OpenFile(a.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		err = errors.Join(a.addTo(file), file.Close())
	}
	if err != nil {
		return files.Cannot("append to", a.Pattern, err)
	}
	return nil
}

func (a *appender) addTo(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	lead, err := a.lead(file, info.Size())
	if err != nil {
		return err
	}
	// One write keeps other programs' lines from falling between these.
	n, err := file.Write(append(lead, a.pending.Bytes()...))
	if err != nil && n > 0 {
		_ = os.Truncate(a.path, info.Size()) // a full disk is to leave no half row
	}
	return err
}

// lead returns what must come before the rows in a file, or why they do not fit it.
func (a *appender) lead(file *os.File, size int64) ([]byte, error) {
	const bom = "\ufeff"
	head := make([]byte, min(size, int64(2*len(a.header)+512)))
	if _, err := file.ReadAt(head, 0); err != nil {
		return nil, err
	}
	theirs, _ := textfile.CutLine(bytes.TrimPrefix(head, []byte(bom)))
	ours, _ := textfile.CutLine(a.header)
	switch {
	case size == 0 || string(head) == bom:
		return bytes.Clone(a.header), nil
	case a.pending.Len() == 0:
		return nil, nil
	case compressionOf(head) != nil || bytes.IndexByte(head, 0) >= 0:
		return nil, errors.New("it is not plain text in UTF-8")
	case len(ours) > 0 && !sameHeadings(theirs, ours):
		return nil, fmt.Errorf("it starts with %s, but these rows have the header %s; "+
			"use another file, or renoir.NoHeader if this one has none", files.Quote(theirs), files.Quote(ours))
	}
	if err := a.checkQuotes(file, size); err != nil {
		return nil, err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], size-1); err != nil || last[0] == '\n' || last[0] == '\r' {
		return nil, err
	}
	return []byte{'\n'}, nil
}

// checkQuotes looks only once, since it may have to read far back.
func (a *appender) checkQuotes(file *os.File, size int64) error {
	if a.checked || a.Format != (csv.Format{}) {
		return nil
	}
	a.checked = true
	open, err := csv.EndsInQuotes(file, size, a.Request)
	if open {
		return errors.New("it ends inside a cell's quotes, which would take in the new rows; " +
			"mend or remove its last row")
	}
	return err
}

// sameHeadings ignores what a reader does when it matches a heading with a field.
func sameHeadings(a, b []byte) bool {
	plain := strings.NewReplacer(`"`, "", " ", "", "_", "", "-", "")
	return strings.EqualFold(plain.Replace(string(a)), plain.Replace(string(b)))
}
