// Package write writes streams to files, which take their names only once the
// whole job has succeeded.
package write

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/parquet"
	"github.com/renoir-go/renoir/engine/internal/worker/files/record"
)

// An encoder writes rows in one format.
type encoder interface {
	Write(row unsafe.Pointer) error
	// EndBatch follows the last use of the rows so far.
	EndBatch() error
	Close() error
}

// An Output is one file, or one for each replica.
type Output struct {
	// Header, if set before Start, orders the columns of rows that are maps.
	Header *files.Header

	request files.Request
	rowType reflect.Type
	path    string

	mu        sync.Mutex
	parts     map[int]*Part
	newFolder string // made for the parts, if it was missing
}

// A Part is the file of one replica.
type Part struct {
	*staged
	layers  []func() error // finish the encoder, the compressor and the buffer, in that order
	encoder encoder
	rowSize uintptr
}

// InParts reports whether a path asks for a file for each replica.
func InParts(path string) bool { return strings.Contains(filepath.Base(path), "*") }

// Check returns what is wrong with a request, without touching any file. Its
// errors complete a sentence that starts with the writer's name.
func Check(request files.Request, rowType reflect.Type) error {
	path := request.Pattern
	switch {
	case path == "":
		return errors.New("takes a path; this is empty")
	case strings.Count(path, "*") > 1 || strings.Contains(path, "*") && !InParts(path):
		return fmt.Errorf("cannot write %s: a path may have one *, in the file's own name", path)
	case request.Format == files.Parquet && isGzip(path):
		return fmt.Errorf("cannot write %s: Parquet compresses its columns itself, so leave out .gz", path)
	case request.Format != files.JSONLines && record.IsStruct(rowType) && len(record.Columns(rowType)) == 0:
		return fmt.Errorf("cannot write %s: it has no fields", record.TypeName(rowType))
	}
	return nil
}

func isGzip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// New returns an output that has touched no file yet.
func New(request files.Request, rowType reflect.Type) *Output {
	return &Output{request: request, rowType: rowType, path: files.ExpandHome(request.Pattern), parts: map[int]*Part{}}
}

// Direct reports whether the target is a device, where what is written cannot be taken back.
func (o *Output) Direct() bool {
	info, err := os.Stat(o.path)
	return err == nil && info.Mode()&os.ModeDevice != 0
}

// Start begins a replica's part, and drops what an earlier attempt at the job wrote to it.
func (o *Output) Start(replica int) (*Part, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if earlier := o.parts[replica]; earlier != nil {
		earlier.discard()
	}
	if InParts(o.path) && os.Mkdir(filepath.Dir(o.path), 0o777) == nil {
		o.newFolder = filepath.Dir(o.path)
	}
	file, err := stage(o.partName(replica))
	if err != nil {
		return nil, files.Cannot("write", o.partName(replica), err)
	}
	p := &Part{staged: file, rowSize: o.rowType.Size()}
	o.parts[replica] = p
	return p, p.start(o.request, o.rowType, o.Header)
}

// partDigits is fixed so that names sort in the replicas' order, and so that
// an earlier run's parts can be told from other files that the pattern matches.
const partDigits = 5

func (o *Output) partName(i int) string {
	return strings.Replace(o.path, "*", fmt.Sprintf("%0*d", partDigits, i), 1)
}

func (p *Part) start(request files.Request, rowType reflect.Type, order *files.Header) (err error) {
	buffer := bufio.NewWriterSize(p.file, 64<<10)
	var w io.Writer = buffer
	p.layers = []func() error{buffer.Flush}
	if isGzip(p.name) {
		zipper := gzip.NewWriter(buffer)
		w, p.layers = zipper, []func() error{zipper.Close, buffer.Flush}
	}
	switch request.Format {
	case files.CSV:
		p.encoder, err = newCSV(w, request, rowType, order)
	case files.JSONLines:
		p.encoder = newJSONLines(w, request, rowType)
	default:
		p.encoder = parquet.NewWriter(w, rowType, newJSON("").append)
	}
	if err != nil {
		return files.Cannot("write", p.name, err)
	}
	p.layers = append([]func() error{p.encoder.Close}, p.layers...)
	return nil
}

// Write appends n adjacent values at rows. If it fails, culprit is the index of the row at fault, or -1.
func (p *Part) Write(rows unsafe.Pointer, n int) (culprit int, err error) {
	for i := range n {
		if err := p.encoder.Write(unsafe.Add(rows, uintptr(i)*p.rowSize)); err != nil {
			if _, isDisk := errors.AsType[*os.PathError](err); isDisk {
				i = -1
			}
			return i, files.Cannot("write", p.name, err)
		}
	}
	if err := p.encoder.EndBatch(); err != nil {
		return -1, files.Cannot("write", p.name, err)
	}
	return -1, nil
}

// Finish completes the file under its temporary name. What is likely to fail,
// such as a full disk, fails here and not in Commit.
func (p *Part) Finish() error {
	for _, finish := range append(p.layers, p.close) {
		if err := finish(); err != nil {
			return files.Cannot("write", p.name, err)
		}
	}
	return nil
}

// Commit gives the finished files their names, and removes the other parts of an earlier run.
func (o *Output) Commit() error {
	defer o.Abort()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.parts {
		if err := p.commit(); err != nil {
			return files.Cannot("write", p.name, err)
		}
	}
	o.newFolder = ""
	// An earlier run's parts are numbered without gaps, unlike files that only look like them.
	for i := len(o.parts); InParts(o.path); i++ {
		if err := os.Remove(o.partName(i)); errors.Is(err, os.ErrNotExist) {
			break
		} else if err != nil {
			return files.Cannot("remove the earlier part", o.partName(i), err)
		}
	}
	return nil
}

// Abort removes what has not been committed.
func (o *Output) Abort() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.parts {
		p.discard()
	}
	if o.newFolder != "" {
		os.Remove(o.newFolder)
	}
}
