package csv

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// tableByPosition returns the table of a file with no header, and where its comments end in the sample.
func (p *examiner) tableByPosition(f *files.File, layouts []layout, s sample) (*files.Table, int, error) {
	// The number of fields settles 1,5;2,5, and a lone 1,5 if commas are known to be decimal.
	likeliest, needed := layouts[0], len(p.positions(f, maxCells, false))
	exact := slices.IndexFunc(layouts, func(l layout) bool {
		isDecimal := l.separator == "" && likeliest.separator == "," && likeliest.width == 2 &&
			p.Decimal == scalar.Comma
		return l.width == needed && (l.fit == likeliest.fit || isDecimal)
	})
	l := layouts[max(exact, 0)]
	data := layout{rows: l.rows[l.header:], width: l.width}
	width, extent := l.width, data.extent()
	if p.ShortRows {
		for _, r := range data.rows {
			width, extent = max(width, len(r.cells)), max(extent, r.extent)
		}
	}
	positions := p.positions(f, width, true)
	if p.ShortRows && l.separator != "" {
		width = max(width, len(positions))
	}
	if width < len(positions) {
		return nil, 0, fmt.Errorf("%s has %s, but %s has %s. %s", f.Name, english.PlainPlural(width, "column"),
			gotype.Name(p.Row), english.PlainPlural(len(positions), "field"), ifOtherSeparator)
	}
	table := &files.Table{Separator: l.separator, Columns: namedColumns(nil, width),
		Required: max(extent, len(positions))}
	table.QuotesAll = data.rows[0].quotesAll()
	for column, i := range positions {
		table.Columns[column].Name, table.Columns[column].Fields = p.fields[i].GoName, []int{i}
	}
	for i, field := range p.fields {
		if !slices.Contains(positions, i) {
			_ = p.Lacks(f, field, nil) // the file spares it
		}
	}
	if len(positions) > 0 && extent > len(positions) {
		p.Note("%s has %d columns, and %s takes the first %d", f.Name, extent, gotype.Name(p.Row), len(positions))
	}
	return table, p.skipComments(f, table, l.rows[:l.header], s), nil
}

// positions returns the field for each of the first columns. Fields that the file
// spares take none if there are too few, and a slice that Spreads takes all that are left over.
func (p *examiner) positions(f *files.File, width int, spread bool) []int {
	list := func(withSpared bool, sliceItems int) (positions []int) {
		for i, field := range p.fields {
			items := 1
			switch {
			case field.IsPath() || !withSpared && f.Spares(field):
				items = 0
			case field.Spreads() && field.Type.Kind() == reflect.Array:
				items = field.Type.Len()
			case field.Spreads():
				items, sliceItems = sliceItems, 1
			}
			positions = append(positions, slices.Repeat([]int{i}, items)...)
		}
		return positions
	}
	withSpared := len(list(true, 1)) <= width
	positions := list(withSpared, 1)
	if spread && len(positions) < width {
		return list(withSpared, 1+width-len(positions))
	}
	return positions
}

// skipComments returns the end of the last of the leading # lines that does not fit the table, or 0.
func (p *examiner) skipComments(f *files.File, table *files.Table, hashed []row, s sample) int {
	bound := boundFields(table, p.fields)
	for i, r := range slices.Backward(hashed) {
		if len(r.cells) >= table.Required && r.extent <= len(table.Columns) && p.fits(r, bound) {
			continue
		}
		p.Note("%s: the # lines up to line %d are left out as comments", f.Name, s.lineOf(r))
		if i+1 < len(hashed) {
			p.Note("%s: line %d starts with # too, but is read as a row; if it is a comment, pass renoir.Comment('#')",
				f.Name, s.lineOf(hashed[i+1]))
		}
		return r.end
	}
	return 0
}

// fits reports whether a row has numbers or dates wherever its fields need them.
func (p *examiner) fits(r row, bound [][]rowtype.Field) bool {
	for _, i := range r.texts() {
		if i < len(bound) && refusesText(bound[i]) && !isNumberOrDate(r.cells[i]) &&
			!p.IsMarkedMissing([]byte(r.cells[i])) {
			return false
		}
	}
	return true
}
