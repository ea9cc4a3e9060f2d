package csv

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A match is a row of the sample, taken as the header.
type match struct {
	layout
	table *files.Table
	shown []string // the names of the columns that have headings
	// lacking has the fields that have no column.
	lacking []rowtype.Field
}

// tableByHeader returns a file's table, and where its header ends in the sample.
func (p *examiner) tableByHeader(f *files.File, layouts []layout, s sample) (*files.Table, int, error) {
	m, err := p.findHeader(f, layouts)
	if err != nil {
		return nil, 0, err
	}
	for _, field := range m.lacking {
		if err := p.Lacks(f, field, rowtype.NoColumn(f.Name, p.Row, field, "csv", m.shown)); err != nil {
			return nil, 0, err
		}
	}
	header := m.rows[m.header]
	if m.header > 0 {
		p.Note("%s: the header is on line %d; the lines above it are left out", f.Name, s.lineOf(header))
	}
	if !rowtype.IsStruct(p.Row) && header.numbers() == header.filled {
		p.Note("%s: the header has only numbers or dates; if it is a row like the others, pass renoir.NoHeader", f.Name)
	}
	p.noteUnits(f, m, s)
	return m.table, header.end, nil
}

// findHeader takes the likeliest layout if the row type's fields are all in its header, and otherwise
// any row that has them all. Failing that, fields that can be nil may be left to other files.
func (p *examiner) findHeader(f *files.File, layouts []layout) (match, error) {
	likeliest, err := p.match(f, layouts[0], false)
	if err == nil {
		return likeliest, nil
	}
	if m, ok := p.searchHeader(f, layouts, false); ok {
		return m, nil
	}
	if len(p.Files) > 1 {
		likeliest, err = p.match(f, layouts[0], true)
		if err == nil && likeliest.fillsAny() {
			return likeliest, nil
		}
		if m, ok := p.searchHeader(f, layouts, true); ok {
			return m, nil
		}
		if err == nil {
			return likeliest, nil
		}
	}
	switch header := layouts[0].rows[layouts[0].header]; {
	case header.numbers() > 0:
		err = fmt.Errorf("%w. If the file has no header, pass renoir.NoHeader", err)
	case len(header.cells) == 1 && len(p.fields) > 1:
		err = fmt.Errorf("%w. %s", err, ifOtherSeparator)
	}
	return match{}, err
}

const ifOtherSeparator = "If runs of spaces separate the cells, pass renoir.Whitespace; " +
	"if another character does, renoir.Separator"

func (p *examiner) searchHeader(f *files.File, layouts []layout, mayLack bool) (match, bool) {
	for _, l := range layouts {
		// A header may look like a comment, but that is the last thing to try.
		for i := range l.rows {
			l.header = (l.comments + i) % len(l.rows)
			// Read as one column, any row of a table would do for a lone field.
			if l.separator == "" && l.header > 0 && layouts[0].fit > 0 || l.isInsideTable() {
				continue
			}
			if m, err := p.match(f, l, mayLack); err == nil && m.fillsAny() {
				return m, true
			}
		}
	}
	return match{}, false
}

func (m *match) fillsAny() bool {
	return slices.ContainsFunc(m.table.Columns, func(c files.Column) bool { return len(c.Fields) > 0 })
}

func (p *examiner) match(f *files.File, l layout, mayLack bool) (match, error) {
	header := l.rows[l.header]
	table := &files.Table{Separator: l.separator, Required: header.extent}
	table.QuotesAll = header.overquoted || l.header+1 < len(l.rows) && l.rows[l.header+1].quotesAll()
	if table.QuotesAll || p.Verbatim {
		header.cells = header.written
	}
	headings := make([]string, header.extent)
	for i := range headings {
		headings[i] = p.Normalize(strings.TrimSpace(header.cells[i]))
	}
	m := match{layout: l, table: table}
	if ShapeOf(p.Row) != ByField {
		width := header.extent
		for _, r := range l.rows[l.header:] {
			width = max(width, min(r.extent, len(header.cells)))
		}
		table.Columns = namedColumns(headings, width)
		return m, nil
	}
	// A cell under an empty name is no part of any field, however late it comes.
	table.Columns = namedColumns(headings, len(header.cells))
	for _, column := range table.Columns[:len(headings)] {
		m.shown = append(m.shown, column.Name)
	}
	// Fields such as p* come last, and take the columns that the others leave.
	for _, spreading := range []bool{false, true} {
		for i, field := range p.fields {
			if field.IsPath() || spreading != (field.Spreads() && !slices.Contains(m.shown, field.Name)) {
				continue
			}
			found, err := p.columnsFor(f, &m, field, headings, spreading)
			switch {
			case err != nil:
				return m, err
			case len(found) > 0:
			case f.Spares(field) || mayLack && field.CanBeNil():
				m.lacking = append(m.lacking, field)
			default:
				return m, rowtype.NoColumn(f.Name, p.Row, field, "csv", m.shown)
			}
			for _, column := range found {
				table.Columns[column].Fields = append(table.Columns[column].Fields, i)
			}
		}
	}
	return m, nil
}

func (p *examiner) columnsFor(f *files.File, m *match, field rowtype.Field, headings []string,
	spreading bool) ([]int, error) {
	field.Name, field.Plain = p.Normalize(field.Name), p.Normalize(field.Plain)
	switch {
	case spreading:
		return m.spread(f, field)
	case !rowtype.IsStruct(p.Row) && len(headings) == 1:
		return []int{0}, nil
	}
	found := field.Match(headings)
	if len(found) == 0 {
		found = field.Match(m.shown)
	}
	switch {
	case len(found) == 0 && !rowtype.IsStruct(p.Row):
		return nil, fmt.Errorf("%s has %s, so its rows need a struct, not %s; %%schema FILE prints one",
			f.Name, english.PlainPlural(len(headings), "column"), gotype.Name(p.Row))
	case len(found) > 1 && (!slices.Contains(m.shown, field.Plain) || !field.Tagged):
		return nil, fmt.Errorf("%s has several columns for the field %s; choose one with the tag `csv:%q` or `csv:%q`",
			f.Name, field.GoName, m.shown[found[0]], m.shown[found[1]])
	}
	return found[:min(len(found), 1)], nil
}

// spread returns the columns for the items of a field.
func (m *match) spread(f *files.File, field rowtype.Field) ([]int, error) {
	found := rowtype.MatchAll(field.Name, m.shown)
	if len(found) == 0 {
		found = rowtype.MatchAll(field.Plain, m.shown)
	}
	found = slices.DeleteFunc(found, func(i int) bool { return len(m.table.Columns[i].Fields) > 0 })
	if field.Type.Kind() == reflect.Array && len(found) > 0 && len(found) != field.Type.Len() {
		return nil, fmt.Errorf("%s has %s that match %q, but the field %s is a %s",
			f.Name, english.PlainPlural(len(found), "column"), field.Name, field.GoName, gotype.Name(field.Type))
	}
	return found, nil
}

// namedColumns gives each of width columns a name of its own.
func namedColumns(headings []string, width int) []files.Column {
	columns := make([]files.Column, width)
	isHeading, taken, repeats := map[string]bool{}, map[string]bool{}, map[string]int{}
	for i, heading := range headings {
		columns[i].Heading, isHeading[heading] = heading, true
	}
	for i := range columns {
		base := columns[i].Heading
		if base == "" {
			base = "column" + strconv.Itoa(i+1)
		}
		name := base
		for taken[name] || name != columns[i].Heading && isHeading[name] {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		columns[i].Name, taken[name] = name, true
	}
	return columns
}
