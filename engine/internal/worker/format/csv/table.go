package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// A sample is a file's first lines.
type sample struct {
	text      []byte
	firstLine int
}

func (s sample) lineOf(r row) int { return s.firstLine + textfile.CountLines(s.text[:r.start]) }

// examineTable finds a CSV file's separator and header, binds its columns, and
// moves its Start to the first row.
func (p *examiner) examineTable(f files.Share) error {
	s, err := p.readSample(f)
	if err != nil {
		return err
	}
	separator := s.cutSeparatorLine(f.File)
	if p.Separator != 0 {
		separator = string(p.Separator)
	} else if p.Whitespace {
		separator = " "
	}
	layouts := layoutsOf(s.text, separator, &p.Options)
	if len(layouts[0].rows) == 0 {
		return p.confirmEmpty(f, layouts[0].separator)
	}
	for _, r := range layouts[0].rows {
		if len(r.cells) > maxCells {
			return &files.RowError{File: f.Name, Line: s.lineOf(r), Err: ErrWideRecord}
		}
	}
	start := 0
	if p.NoHeader {
		f.Table, start, err = p.tableByPosition(f.File, layouts, s)
	} else {
		f.Table, start, err = p.tableByHeader(f.File, layouts, s)
	}
	if err != nil {
		return err
	}
	// Empty rows above the first are not counted in the note on those between rows.
	for splitter := newSplitter(f.Table.Separator, &p.Options); start < len(s.text) && !p.KeepEmptyRows; {
		length, closed := splitter.Split(s.text[start:])
		if !closed || !isBlank(splitter.Cells, f.Table.QuotesAll) {
			break
		}
		start += length
	}
	f.Start, f.Whole = f.Start+int64(start), len(f.Table.Separator) > 1
	return p.gatherEvidence(f)
}

// cutSeparatorLine takes off a first line such as "sep=;", which names the separator for Excel.
func (s *sample) cutSeparatorLine(f *files.File) (separator string) {
	line, rest := textfile.CutLine(s.text)
	if len(line) != len("sep=;") || !strings.EqualFold(string(line[:4]), "sep=") || line[4] == '"' ||
		line[4] >= utf8.RuneSelf {
		return ""
	}
	f.Start += int64(len(s.text) - len(rest))
	s.text, s.firstLine = rest, 2
	return string(line[4:])
}

func (p *examiner) readSample(f files.Share) (sample, error) {
	const enough, mostBlank = 1 << 20, 16 << 20
	reader, err := textfile.NewReader(f)
	splitter := newSplitter("", &p.Options)
	var text []byte
	lines, blank := 0, 0
	for err == nil && lines < sampleRows && (len(text)-blank < enough || lines < 3) && blank < mostBlank {
		var block []byte
		block, err = reader.Next()
		for len(block) > 0 && lines < sampleRows {
			line, rest := textfile.CutLine(block)
			size := len(block) - len(rest)
			text, block = append(text, block[:size]...), rest
			isComment := splitter.startsComment(line) ||
				lines == 0 && blank < enough && bytes.HasPrefix(line, []byte("#"))
			if isComment || len(bytes.Trim(line, " \t,;|")) == 0 {
				blank += size
			} else {
				lines++
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return sample{text, 1}, err
}

// confirmEmpty deals with a file whose sample has no whole record.
func (p *examiner) confirmEmpty(f files.Share, separator string) error {
	if separator == "" {
		separator = ","
	}
	records, err := NewRecords(f, separator, &p.Options)
	for err == nil {
		err = records.Next()
		if err == nil && !isBlank(records.Cells, true) {
			return records.ErrorAt(0, "", fmt.Errorf("the first row runs over more than %d lines, "+
				"or lies below 16 MiB of empty ones; is a quote not closed?", sampleRows))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	p.NoteEmpty(f.File)
	return nil
}

// quotesAll reports whether the row is another program's, which quotes any text.
func (r row) quotesAll() bool { return r.overquoted && !r.bareText }

// boundFields returns the fields that each column fills. A field that Spreads gives each of its columns an item.
func boundFields(table *files.Table, fields []rowtype.Field) [][]rowtype.Field {
	items, next := make([]int, len(fields)), make([]int, len(fields))
	for _, column := range table.Columns {
		for _, i := range column.Fields {
			items[i]++
		}
	}
	bound := make([][]rowtype.Field, len(table.Columns))
	for c, column := range table.Columns {
		for _, i := range column.Fields {
			field := fields[i]
			if field.Spreads() && column.Name != field.Name {
				field = field.Item(next[i], items[i])
				next[i]++
			}
			bound[c] = append(bound[c], field)
		}
	}
	return bound
}
