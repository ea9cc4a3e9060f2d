// Package schema looks at a file and proposes a struct for its rows.
package schema

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/charset"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
	"github.com/renoir-go/renoir/engine/internal/worker/format/lines"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/redact"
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
	// sampleRows is how many rows of text files the types are inferred from, and sampleBytes how much text.
	sampleRows  = 100_000
	sampleBytes = 64 << 20
	batchRows   = 100
)

// Of examines the files that a glob matches. The name of their encoding may follow it, after a space.
func Of(ctx context.Context, argument string) (*Schema, error) {
	e := examiner{ctx: ctx, request: files.Request{Format: lines.Format{}}}
	e.request.Pattern, e.request.Encoding = cutEncoding(argument)
	found, _, err := fileio.Find(ctx, e.request.Pattern)
	if err != nil {
		return nil, err
	}
	row, err := e.sketch(found)
	if err != nil && strings.Contains(err.Error(), "renoir.Encoding(") {
		return nil, fmt.Errorf("%w. Here the name follows the file's: %%schema FILE ENCODING", err)
	} else if err != nil {
		return nil, err
	}
	addFolderColumns(row, found)
	if shown := redact.Text(e.request.Pattern); shown != e.request.Pattern {
		e.request.Pattern = shown
		e.Notes = append(e.Notes, "stars stand for the address's secret; put it back, or take it from os.Getenv")
	}
	e.Source = source(row, e.request)
	return &e.Schema, nil
}

func cutEncoding(argument string) (glob, encoding string) {
	space := strings.LastIndex(argument, " ")
	_, err := os.Stat(files.ExpandHome(argument))
	if space < 0 || err == nil || !charset.Name(argument[space+1:]).Known() {
		return argument, ""
	}
	glob = strings.TrimSpace(argument[:space])
	unquoted, _ := strconv.Unquote(glob)
	return cmp.Or(unquoted, glob), argument[space+1:]
}

// sketch goes by the first file's format.
func (e *examiner) sketch(found []files.File) (*rowtype.Sketch, error) {
	content, err := files.Disk{Context: e.ctx}.Open(&found[0])
	if err != nil {
		return nil, err
	}
	defer content.Close()
	magic := make([]byte, 4)
	_, _ = content.ReadAt(magic, 0) // a fault shows again when the file is read
	switch {
	case string(magic) == avro.Magic:
		return e.declared(avro.Format{}, avro.Describe, found)
	case string(magic) == "PAR1" || strings.EqualFold(filepath.Ext(found[0].Name), ".parquet"):
		return e.declared(parquet.Format{}, parquet.Describe, found)
	}
	return e.text()
}

type examiner struct {
	Schema
	ctx     context.Context
	request files.Request
}

// A reading is what came of reading the first rows of each file.
type reading struct {
	input    *files.Input
	rows     int
	partial  bool // there are more
	bad      int
	firstBad error
	doubts   []files.Doubt
	notes    []string
	err      error
}

// read calls visit for up to limit rows, which it takes from all of the files. Visit returns a row's size.
func (e *examiner) read(request files.Request, rowType reflect.Type, limit int,
	visit func(*files.File, reflect.Value) int) (r reading) {
	prepared, err := fileio.Source{Request: request, RowType: rowType}.Prepare(e.ctx)
	if err != nil {
		return reading{err: err}
	}
	all := prepared.Input.(files.Input)
	r.input, r.notes = &all, prepared.Notes
	bad := files.BadRows{Skip: request.SkipBadRows}
	batch := reflect.MakeSlice(reflect.SliceOf(rowType), batchRows, batchRows)
	size := 0
	for i := 0; i < len(all.Files) && r.err == nil; i++ {
		one, filesLeft := all, len(all.Files)-i
		one.Files = all.Files[i : i+1]
		reader := files.NewReader(e.ctx, &one, rowType, 0, 1, files.Disk{Context: e.ctx})
		reader.Bad = bad
		mostRows, mostBytes := r.rows+bad.Count+(limit-r.rows-bad.Count)/filesLeft, size+(sampleBytes-size)/filesLeft
		for more := true; more; {
			batch.Clear()
			var n int
			n, r.err = reader.Read(batch.Interface())
			for j := range n {
				size += visit(&all.Files[i], batch.Index(j))
			}
			r.rows += n
			more = r.err == nil && r.rows+reader.Bad.Count <= mostRows && size <= mostBytes
		}
		reader.Close()
		bad, r.partial = reader.Bad, r.partial || r.err == nil
		if errors.Is(r.err, io.EOF) {
			r.err = e.ctx.Err()
		}
	}
	r.bad, r.firstBad, r.doubts = bad.Count, bad.First, bad.Doubts
	return r
}

// allNotes also says what the types do not cover.
func (r *reading) allNotes() []string {
	notes := r.notes
	for _, doubt := range r.doubts {
		notes = append(notes, doubt.String())
	}
	if r.bad > 0 {
		notes = append(notes, fmt.Sprintf("SkipBadRows leaves out %s; the first: %v",
			english.PlainPlural(r.bad, "bad row"), r.firstBad))
	}
	if r.partial {
		notes = append(notes, fmt.Sprintf("the types come from a sample, the first %s; later rows may need others",
			english.PlainPlural(r.rows, "row")))
	}
	return notes
}

// startsJSON tells JSON from a table or a log whose first cell starts with a bracket.
var startsJSON = lazy.Regexp(`^(\{\s*["}]|\[\s*([\[\]{]|$))`)

// namesJSON settles that where the text does not, as with [1,2].
var namesJSON = lazy.Regexp(`(?i)\.(json|jsonl|ndjson)(\.\w+)?$`)

func (e *examiner) text() (*rowtype.Sketch, error) {
	prepared, err := fileio.Source{Request: e.request, RowType: reflect.TypeFor[string]()}.Prepare(e.ctx)
	if err != nil {
		return nil, err
	}
	in := prepared.Input.(files.Input)
	var head []byte
	err = (&files.Survey{Input: &in, Context: e.ctx}).Each(func(f files.Share) error {
		if len(head) > 0 {
			return nil
		}
		text, err := textfile.Open(f, f.Start)
		if err == nil {
			head, err = io.ReadAll(io.LimitReader(text, 64<<10))
		}
		head = bytes.TrimSpace(head)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case startsJSON().Match(head), bytes.HasPrefix(head, []byte("[")) && namesJSON().MatchString(in.Files[0].Name):
		return e.json()
	}
	return e.csv()
}

// addFolderColumns adds the columns that folders such as year=2021 give, unless the files have them too.
func addFolderColumns(row *rowtype.Sketch, found []files.File) {
	var names []string
	for _, part := range row.Parts {
		names = append(names, part.Name)
	}
	var columns columnSet
	for _, f := range found {
		for _, c := range f.Partition {
			if len(rowtype.Match(c.Name, names)) > 0 {
				continue
			}
			g := columns.named(c.Name)
			g.files++
			g.Nullable = g.Nullable || c.Missing
			if !c.Missing {
				g.observeValue(c.Text, "")
			}
		}
	}
	for _, g := range columns.list {
		g.absent = g.files < len(found) || g.Nullable
		row.Parts = append(row.Parts, g.finish(conventions{}))
	}
}
