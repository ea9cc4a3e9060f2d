package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// examineTable finds a CSV file's separator and header, binds its columns, and
// moves its Start to the first row.
func (p *examiner) examineTable(f files.Share) error {
	sample, err := readSample(f)
	if err != nil {
		return err
	}
	separator, firstLine := "", 1
	// Excel takes a first line such as "sep=;" as the separator.
	if line, rest := textfile.CutLine(sample); len(line) == len("sep=;") && strings.EqualFold(string(line[:4]), "sep=") && line[4] != '"' && line[4] < utf8.RuneSelf {
		separator, firstLine, f.Start, sample = string(line[4:]), 2, f.Start+int64(len(sample)-len(rest)), rest
	}
	if p.Separator != 0 {
		separator = string(p.Separator)
	}
	layouts := layoutsOf(sample, separator, !p.NoHeader)
	if len(layouts[0].rows) == 0 {
		return p.confirmEmpty(f, layouts[0].separator)
	}
	if p.NoHeader {
		f.Table, err = p.tableByPosition(f, layouts)
	} else {
		var l layout
		if l, f.Table, err = p.tableByHeader(f, layouts); err == nil {
			lineOf := func(r row) int { return firstLine + textfile.CountLines(sample[:r.start]) }
			if l.header > 0 {
				p.Note("%s: the header is on line %d; the lines above it are left out", f.Name, lineOf(l.rows[l.header]))
			}
			p.noteUnits(f, l, lineOf)
			f.Start += int64(l.rows[l.header].end)
		}
	}
	if err != nil {
		return err
	}
	p.noteTotals(f)
	return p.gatherEvidence(f)
}

// readSample returns the file's first lines.
func readSample(f files.Share) ([]byte, error) {
	reader, err := textfile.NewReader(f)
	var sample []byte
	lines := 0
	for err == nil && lines < sampleRows && (len(sample) < 1<<20 || lines < 3) {
		var block []byte
		block, err = reader.Next()
		for len(block) > 0 && lines < sampleRows {
			line, rest := textfile.CutLine(block)
			sample, block = append(sample, block[:len(block)-len(rest)]...), rest
			if len(bytes.Trim(line, " \t,;|")) > 0 {
				lines++
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return sample, err
}

// confirmEmpty deals with a file whose sample has no whole record.
func (p *examiner) confirmEmpty(f files.Share, separator string) error {
	if separator == "" {
		separator = ","
	}
	records, err := NewRecords(f, separator)
	for err == nil {
		if err = records.Next(); err == nil && !IsBlank(records.Cells) {
			return records.ErrorAt(0, "", fmt.Errorf("the first row runs over more than %d lines; is a quote not closed?", sampleRows))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	p.Note("%s is empty", f.Name)
	return nil
}

// tableByHeader takes the likeliest layout if the row type's fields are all in
// its header, and otherwise any row that has them all.
func (p *examiner) tableByHeader(f files.Share, layouts []layout) (layout, *files.Table, error) {
	table, err := p.bind(f, layouts[0])
	if err == nil {
		return layouts[0], table, nil
	}
	for _, l := range layouts {
		for l.header = range l.rows {
			// Read as one column, any row of a table would do for a lone field.
			if l.separator == "" && l.header > 0 && layouts[0].fit > 0 || l.isInsideTable() {
				continue
			}
			if table, otherErr := p.bind(f, l); otherErr == nil {
				return l, table, nil
			}
		}
	}
	switch header := layouts[0].rows[layouts[0].header]; {
	case header.numbers() > 0:
		err = fmt.Errorf("%w. If the file has no header, pass renoir.NoHeader", err)
	case len(header.cells) == 1 && len(rowtype.Columns(p.Row)) > 1:
		err = fmt.Errorf("%w. If another character separates the cells, pass renoir.Separator", err)
	}
	return layout{}, nil, err
}

func (p *examiner) bind(f files.Share, l layout) (*files.Table, error) {
	header := l.rows[l.header]
	names := make([]string, header.extent)
	for i := range names {
		names[i] = p.Normalize(strings.TrimSpace(header.cells[i]))
	}
	table := &files.Table{Separator: l.separator, Required: header.extent}
	width := header.extent
	for _, r := range l.rows[l.header:] {
		width = max(width, min(r.extent, len(header.cells)))
	}
	table.Columns = namedColumns(names, width)
	if ShapeOf(p.Row) != ByField {
		return table, nil
	}
	// A cell under an empty name is no part of any field, however late it comes.
	table.Columns = namedColumns(names, len(header.cells))
	shown := make([]string, len(names))
	for i := range shown {
		shown[i] = table.Columns[i].Name
	}
	for i, field := range rowtype.Columns(p.Row) {
		name := p.Normalize(field.Name)
		found := rowtype.Match(name, names)
		if len(found) == 0 {
			found = rowtype.Match(name, shown)
		}
		if !rowtype.IsStruct(p.Row) && len(names) == 1 {
			found = []int{0}
		}
		switch {
		case len(found) == 0 && !rowtype.IsStruct(p.Row):
			return nil, fmt.Errorf("%s has %s, so its rows need a struct, not %s; %%schema FILE prints one",
				f.Name, files.Count(len(names), "column"), rowtype.TypeName(p.Row))
		case len(found) == 0:
			return nil, rowtype.NoColumn(f.Name, p.Row, field, "csv", shown)
		case len(found) > 1 && !slices.Contains(shown, field.Name) || len(found) > 1 && field.Name == field.GoName:
			return nil, fmt.Errorf("%s has several columns for the field %s; choose one with the tag `csv:%q` or `csv:%q`",
				f.Name, field.GoName, shown[found[0]], shown[found[1]])
		}
		table.Columns[found[0]].Fields = append(table.Columns[found[0]].Fields, i)
	}
	return table, nil
}

// namedColumns gives each of width columns a name of its own.
func namedColumns(names []string, width int) []files.Column {
	columns, taken := make([]files.Column, width), map[string]bool{}
	for i := range columns {
		base := "column" + strconv.Itoa(i+1)
		if i < len(names) && names[i] != "" {
			base = names[i]
		}
		name := base
		for n := 2; taken[name] || name != base && slices.Contains(names, name); n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		columns[i].Name, taken[name] = name, true
	}
	return columns
}

func (p *examiner) tableByPosition(f files.Share, layouts []layout) (*files.Table, error) {
	l := layouts[0]
	var fields []rowtype.Field
	if ShapeOf(p.Row) == ByField {
		fields = rowtype.Columns(p.Row)
		// The number of fields settles 1,5;2,5, and a lone 1,5 if commas are known to be decimal.
		exact := slices.IndexFunc(layouts, func(other layout) bool {
			return other.width == len(fields) && (other.fit == l.fit || other.separator == "" && l.separator == "," && l.width == 2 && p.Decimal == ',')
		})
		l = layouts[max(exact, 0)]
	}
	width := 1
	if l.separator != "" {
		width = l.width
	}
	if width < len(fields) {
		return nil, fmt.Errorf("%s has %s, but %s has %s; if another character separates the cells, pass renoir.Separator",
			f.Name, files.Count(width, "column"), rowtype.TypeName(p.Row), files.Count(len(fields), "field"))
	}
	table := &files.Table{Separator: l.separator, Columns: namedColumns(nil, width), Required: max(l.extent(), len(fields))}
	for i, field := range fields {
		table.Columns[i].Name, table.Columns[i].Fields = field.GoName, []int{i}
	}
	if len(fields) > 0 && l.extent() > len(fields) {
		p.Note("%s has %d columns, and %s takes the first %d", f.Name, l.extent(), rowtype.TypeName(p.Row), len(fields))
	}
	return table, nil
}
