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
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/files"
	"github.com/renoir-go/renoir/engine/internal/files/parquet"
	"github.com/renoir-go/renoir/engine/internal/files/record"
)

// An encoder writes rows in one format.
type encoder interface {
	Write(rows unsafe.Pointer, n int) error
	Close() error
}

// An Output is one file, or one for each replica. Different parts may be
// written at the same time.
type Output struct {
	path      string
	parts     []*part
	newFolder string // made for the parts, if it was missing
}

type part struct {
	*staged
	layers  []func() error // finish the encoder, the compressor and the buffer, in that order
	encoder encoder
}

// InParts reports whether a path asks for a file for each replica.
func InParts(path string) bool { return strings.Contains(filepath.Base(path), "*") }

// Check returns what is wrong with a request, without touching any file.
func Check(request files.Request, rowType reflect.Type) error {
	path := request.Pattern
	switch {
	case path == "":
		return errors.New("the path is empty")
	case strings.Count(path, "*") > 1 || strings.Contains(path, "*") && !InParts(path):
		return fmt.Errorf("%s may have one *, in the file's own name", path)
	case request.Format == files.Parquet && isGzip(path):
		return fmt.Errorf("%s cannot end in .gz: Parquet compresses its columns itself", path)
	case request.Format != files.JSONLines && record.IsStruct(rowType) && len(record.Columns(rowType)) == 0:
		return fmt.Errorf("%s has no fields to write", record.TypeName(rowType))
	}
	return nil
}

func isGzip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// Create starts an output with a part for each replica, or one part if the path has no *.
func Create(request files.Request, rowType reflect.Type, replicas int) (*Output, error) {
	o := &Output{path: files.ExpandHome(request.Pattern)}
	if !InParts(o.path) {
		replicas = 1
	} else if os.Mkdir(filepath.Dir(o.path), 0o777) == nil {
		o.newFolder = filepath.Dir(o.path)
	}
	for i := range replicas {
		file, err := stage(o.partName(i))
		if err == nil {
			o.parts = append(o.parts, &part{staged: file})
			err = o.parts[i].start(request, rowType)
		}
		if err != nil {
			o.Abort()
			return nil, err
		}
	}
	return o, nil
}

// partDigits is fixed so that names sort in the replicas' order, and so that
// an earlier run's parts can be told from other files that the pattern matches.
const partDigits = 5

func (o *Output) partName(i int) string {
	return strings.Replace(o.path, "*", fmt.Sprintf("%0*d", partDigits, i), 1)
}

func (p *part) start(request files.Request, rowType reflect.Type) (err error) {
	buffer := bufio.NewWriterSize(p.file, 64<<10)
	var w io.Writer = buffer
	p.layers = []func() error{buffer.Flush}
	if isGzip(p.name) {
		zipper := gzip.NewWriter(buffer)
		w, p.layers = zipper, []func() error{zipper.Close, buffer.Flush}
	}
	switch request.Format {
	case files.CSV:
		p.encoder, err = newCSV(w, request, rowType)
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

// Write appends n adjacent values at rows to a part.
func (o *Output) Write(part int, rows unsafe.Pointer, n int) error {
	if err := o.parts[part].encoder.Write(rows, n); err != nil {
		return files.Cannot("write", o.parts[part].name, err)
	}
	return nil
}

// Finish completes the files under their temporary names. What is likely to
// fail, such as a full disk, fails here and not in Commit.
func (o *Output) Finish() error {
	for _, p := range o.parts {
		for _, finish := range append(p.layers, p.close) {
			if err := finish(); err != nil {
				return files.Cannot("write", p.name, err)
			}
		}
	}
	return nil
}

// Commit gives the finished files their names, and removes the other parts of an earlier run.
func (o *Output) Commit() error {
	for _, p := range o.parts {
		if err := p.commit(); err != nil {
			o.Abort()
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
	for _, p := range o.parts {
		p.discard()
	}
	if o.newFolder != "" {
		os.Remove(o.newFolder)
	}
}
