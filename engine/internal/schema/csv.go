package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
)

// A table is the sample as some options read it.
type table struct {
	reading
	options files.Options
	columns columnSet
	first   *files.Table // of the first file that has one
	top     [][]string   // its first rows
	// enquoted counts the cells that still have quotes at both ends.
	enquoted int
}

// topRows is how many rows the header is compared with.
const topRows = 200

func (e *examiner) readTable(options files.Options) *table {
	t := &table{options: options}
	request := files.Request{Format: csv.Format{}, Pattern: e.request.Pattern, Options: options}
	var current *files.File
	var guesses []*guess
	t.reading = e.read(request, reflect.TypeFor[[]string](), sampleRows,
		func(f *files.File, row reflect.Value) (size int) {
			if f != current {
				current, guesses = f, t.guessesFor(f.Table)
			}
			cells := row.Interface().([]string)
			for i, cell := range cells {
				guesses[i].observe(cell, f.Table.Separator)
				size += len(cell) + 1
				if len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
					t.enquoted++
				}
			}
			if f.Table == t.first && len(t.top) < topRows {
				t.top = append(t.top, cells)
			}
			return size
		})
	if t.err != nil {
		return t
	}
	tables := 0
	for _, f := range t.input.Files {
		if f.Table != nil {
			tables++
			for _, g := range t.guessesFor(f.Table) {
				g.files++
			}
		}
	}
	for _, g := range t.columns.list {
		g.absent = g.files < tables
	}
	if tables == 0 {
		t.err = fmt.Errorf("%s is empty", bucket.Shown(e.request.Pattern))
	}
	return t
}

func (t *table) guessesFor(file *files.Table) (guesses []*guess) {
	if t.first == nil {
		t.first = file
	}
	for _, column := range file.Columns {
		guesses = append(guesses, t.columns.named(column.Name))
	}
	return guesses
}

// A remedy is an option that may read more of a file's rows, and what shows that it is the right one.
type remedy struct {
	set   func(*files.Options)
	suits func(*table) bool
}

var remedies = []remedy{
	{set: func(o *files.Options) { o.Comment = '#' }},
	{set: func(o *files.Options) { o.BackslashEscapes = true }},
	{
		set: func(o *files.Options) { o.NoQuotes, o.BackslashEscapes = true, false },
		suits: func(t *table) bool {
			return t.enquoted <= t.rows/10 || t.first.Separator == "\t" && t.enquoted < t.rows
		},
	},
	{
		set:   func(o *files.Options) { o.RowNames = true },
		suits: func(t *table) bool { return t.bad == 0 && t.namesItsRows() },
	},
	{set: func(o *files.Options) { o.ShortRows = true }},
}

// namesItsRows reports whether no two of the first rows start alike.
func (t *table) namesItsRows() bool {
	names := map[string]bool{}
	for _, row := range t.top {
		names[row[0]] = true
	}
	return len(names) == len(t.top)
}

// with reads the sample again with one more option.
func (e *examiner) with(t *table, set func(*files.Options)) *table {
	options := t.options
	set(&options)
	return e.readTable(options)
}

// bestTable reads the sample with the options that leave the fewest bad rows.
func (e *examiner) bestTable() *table {
	t := e.readTable(files.Options{SkipBadRows: true, Encoding: e.request.Encoding})
	for _, r := range remedies {
		if t.err == nil && t.bad == 0 || errors.Is(t.err, csv.ErrWideRecord) {
			break
		}
		other := e.with(t, r.set)
		isBetter := other.err == nil && (t.err != nil && other.bad == 0 || other.bad < t.bad && other.rows >= t.rows)
		if isBetter && (r.suits == nil || r.suits(other)) {
			t = other
		}
	}
	if t.err != nil || len(t.columns.list) > 1 {
		return t
	}
	if t.columns.list[0].isText() {
		spaced := e.with(t, func(o *files.Options) { o.Whitespace = true })
		hasValues := slices.ContainsFunc(spaced.columns.list, func(g *guess) bool { return !g.isText() })
		if spaced.err == nil && spaced.bad == 0 && spaced.rows == t.rows && hasValues {
			return spaced
		}
	}
	// In a single column, that is how DuckDB and PostgreSQL write a missing value.
	if slices.ContainsFunc(t.doubts, func(d files.Doubt) bool { return strings.Contains(d.Example, "KeepEmptyRows") }) {
		return e.with(t, func(o *files.Options) { o.KeepEmptyRows = true })
	}
	return t
}

func (e *examiner) csv() (*rowtype.Sketch, error) {
	t := e.bestTable()
	if t.err != nil {
		return nil, t.err
	}
	if t.rows == 0 && t.bad > 0 {
		return nil, t.firstBad
	}
	header := headerOf(t)
	switch header.verdict {
	case isData:
		t = e.with(t, func(o *files.Options) { o.NoHeader = true })
		e.Notes = append(e.Notes, "the first row looks like the others, so it is read as data; if it is a header, "+
			"leave out NoHeader")
	case isComment:
		t = e.with(t, func(o *files.Options) { o.NoHeader, o.Comment = true, '#' })
	case isUncertain:
		e.Notes = append(e.Notes, "the first row is taken for the header; if it is data, pass renoir.NoHeader")
	}
	if t.err != nil {
		return nil, t.err
	}
	for _, column := range t.first.Columns {
		e.Columns = append(e.Columns, column.Name)
	}
	e.Rows, e.Notes = t.top[:min(len(t.top), shownRows)], append(e.Notes, t.allNotes()...)
	e.request.Format, e.request.Options = csv.Format{}, t.options
	e.request.SkipBadRows = t.bad > 0
	row := e.sketchOf(t)
	if len(header.names) == len(row.Parts) {
		for i, name := range header.names {
			row.Parts[i].Name = name
		}
	}
	return row, nil
}

// sketchOf also adds the option that text columns need for their missing values.
func (e *examiner) sketchOf(t *table) *rowtype.Sketch {
	var shown conventions
	for _, g := range t.columns.list {
		if !g.isText() {
			shown = shown.with(g.shown)
		}
	}
	row := &rowtype.Sketch{Type: rowtype.StructSketch}
	for _, g := range t.columns.list {
		row.Parts = append(row.Parts, g.finish(shown))
		for _, mark := range g.marks {
			if !slices.Contains(e.request.Missing, mark) {
				e.request.Missing = append(e.request.Missing, mark)
				e.Notes = append(e.Notes, fmt.Sprintf("the text column %s has %s, "+
					"which Missing(%[2]q) reads as nil; leave that out if %[2]s is a value",
					files.Quote(g.Name), mark))
			}
		}
	}
	return row
}
