// Package schema looks at a file and proposes a struct for its rows.
package schema

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/format/lines"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
)

// A Schema is what a file holds.
type Schema struct {
	// Columns names the cells of Rows, the file's first few.
	Columns []string
	Rows    [][]string
	// Source declares a struct for the rows and reads the file with it.
	Source string
	// Notes say what was left out, such as the lines above a header.
	Notes []string
}

const (
	shownRows = 5
	// sampleRows is how many rows of a text file the types are inferred from.
	sampleRows = 100_000
	batchRows  = 500
)

// Of examines the files that pattern matches.
func Of(ctx context.Context, pattern string) (*Schema, error) {
	found, err := fileio.Find(ctx, pattern)
	if err != nil {
		return nil, err
	}
	content, err := files.Disk{}.Open(&found[0])
	if err != nil {
		return nil, err
	}
	defer content.Close()
	magic := make([]byte, 4)
	n, _ := content.ReadAt(magic, 0) // a fault shows again when the file is read
	e := examiner{ctx: ctx, request: files.Request{Format: lines.Format{}, Pattern: pattern}}
	if bytes.Equal(magic[:n], []byte("PAR1")) || strings.EqualFold(filepath.Ext(pattern), ".parquet") {
		err = e.parquet(files.Share{File: &found[0], Content: content})
	} else {
		err = e.text()
	}
	return &e.Schema, err
}

type examiner struct {
	Schema
	ctx     context.Context
	request files.Request
}

func (e *examiner) prepare(rowType reflect.Type) (*files.Input, error) {
	reading, err := fileio.Source{Request: e.request, RowType: rowType}.Prepare(e.ctx)
	in, _ := reading.Input.(files.Input)
	e.Notes = reading.Notes
	return &in, err
}

// each calls visit for the first rows of the request's files.
func (e *examiner) each(rowType reflect.Type, limit int, visit func(in *files.Input, row reflect.Value)) error {
	in, err := e.prepare(rowType)
	if err != nil {
		return err
	}
	if e.request.Format == (csv.Format{}) {
		in.Files = in.Files[:1] // the others may have their columns in another order
	}
	reader := files.NewReader(in, rowType, 0, 1, files.Disk{})
	defer reader.Close()
	rows := reflect.MakeSlice(reflect.SliceOf(rowType), batchRows, batchRows)
	for limit > 0 && err == nil {
		var n int
		rows.Clear()
		n, err = reader.Read(rows.Slice(0, min(limit, batchRows)).Interface())
		for i := range n {
			visit(in, rows.Index(i))
		}
		if limit -= n; err == nil {
			err = e.ctx.Err()
		}
	}
	if reader.Bad.Count > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("left out %s; the first: %v", files.Count(reader.Bad.Count, "bad row"), reader.Bad.First))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (e *examiner) text() error {
	first := ""
	err := e.each(reflect.TypeFor[string](), sampleRows/100, func(_ *files.Input, line reflect.Value) {
		if first == "" {
			first = strings.TrimSpace(line.String())
		}
	})
	switch {
	case err != nil:
		return err
	case first == "":
		return fmt.Errorf("%s is empty", e.request.Pattern)
	case first[0] == '{' || first == "[" || strings.HasPrefix(first, "[{"):
		return e.jsonLines()
	}
	return e.csv()
}

func (e *examiner) parquet(first files.Share) error {
	e.request.Format = parquet.Format{}
	sketch, err := parquet.Describe(first)
	if err != nil {
		return err
	}
	for _, column := range sketch.Parts {
		e.Columns = append(e.Columns, column.Name)
	}
	e.Source = source(sketch, e.request)
	return e.each(previewType(sketch), shownRows, func(_ *files.Input, row reflect.Value) {
		var cells []string
		for i := range row.NumField() {
			cells = append(cells, preview(row.Field(i)))
		}
		e.Rows = append(e.Rows, cells)
	})
}

// previewType returns a type that reads a Parquet column with its values as text.
func previewType(s *rowtype.Sketch) reflect.Type {
	switch s.Type {
	case rowtype.SliceSketch:
		return reflect.SliceOf(previewType(s.Parts[0]))
	case rowtype.MapSketch:
		return reflect.MapOf(previewType(s.Parts[0]), previewType(s.Parts[1]))
	case rowtype.StructSketch:
		var fields []reflect.StructField
		for i, part := range s.Parts {
			tag := reflect.StructTag(fmt.Sprintf("parquet:%q", strings.ReplaceAll(part.Name, ",", " ")))
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: previewType(part), Tag: tag})
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeFor[string]()
}

func preview(v reflect.Value) string {
	if (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
		return ""
	}
	return strings.ToValidUTF8(fmt.Sprint(v), "?")
}
