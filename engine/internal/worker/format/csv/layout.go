package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// separators are in the order that settles a tie: a comma is often part of a value, a tab seldom.
var separators = []string{"\t", ";", ",", "|"}

// A row is a record of the sample that is not blank.
type row struct {
	cells      []string
	start, end int  // in the sample
	stray      bool // it has misplaced quotes
	filled     int  // cells that are not empty
	extent     int  // cells up to the last of those
}

// A layout is one way to see the sample as a table.
type layout struct {
	separator string
	rows      []row
	width     int // the usual number of cells
	header    int // index into rows
	fit       int // bytes of the sample that it explains
}

// sampleRows bounds the rows that detection looks at, and so the lines above a header.
const sampleRows = 200

// mostHeadings bounds the rows of further headings, above a header or below it.
const mostHeadings = 3

func newLayout(sample []byte, separator string, hasHeader bool) layout {
	l := layout{separator: separator, width: 1}
	splitter := NewSplitter(separator)
	bytesByWidth := map[int]int{}
	for at := 0; at < len(sample); {
		length, closed := splitter.Split(sample[at:])
		if !closed {
			break
		}
		if at += length; IsBlank(splitter.Cells) {
			continue
		}
		r := newRow(splitter.Cells, at-length, at)
		l.rows = append(l.rows, r)
		if width := len(r.cells); width > 1 {
			if bytesByWidth[width] += length; bytesByWidth[width] > bytesByWidth[l.width] {
				l.width = width
			}
		}
	}
	if hasHeader {
		l.header = l.findHeader()
	}
	if len(l.rows) > 0 && len(l.rows[l.header].cells) > 1 {
		for i, r := range l.rows[l.header:] {
			if !r.stray && (len(r.cells) == l.width || i == 0 && r.extent == l.extent()) {
				l.fit += r.end - r.start
			}
		}
		l.fit++
	}
	return l
}

func newRow(cells []Cell, start, end int) row {
	r := row{start: start, end: end}
	for i := range cells {
		r.cells, r.stray = append(r.cells, string(cells[i].Value())), r.stray || cells[i].Stray
		if len(bytes.TrimSpace(cells[i].Text)) > 0 {
			r.filled, r.extent = r.filled+1, i+1
		}
	}
	return r
}

// numbers counts the cells that are numbers or dates.
func (r row) numbers() (n int) {
	for _, cell := range r.cells {
		if IsNumberOrDate(cell) {
			n++
		}
	}
	return n
}

// IsNumberOrDate reports whether a cell is unlikely to be a column's name.
func IsNumberOrDate(cell string) bool {
	_, _, isNumber := scalar.MarkOf([]byte(cell))
	_, _, isDate := scalar.OrderOf([]byte(cell))
	return isNumber || isDate
}

// extent returns how many columns hold anything in the rows of the usual width.
func (l *layout) extent() (extent int) {
	for _, r := range l.rows {
		if len(r.cells) == l.width {
			extent = max(extent, r.extent)
		}
	}
	return extent
}

// findHeader passes over the titles and export details above a table. It stays
// at the top when the row that it would reach looks like data, or has no table
// below it: taking a row for a title would lose it.
func (l *layout) findHeader() int {
	extent := l.extent()
	isTitle := func(r row) bool {
		if len(r.cells) != l.width {
			return r.extent < extent
		}
		unnamedIndex := r.cells[0] == "" && r.filled == extent-1
		return 2*r.filled <= extent && !unnamedIndex
	}
	header := slices.IndexFunc(l.rows, func(r row) bool { return !isTitle(r) })
	if header <= 0 {
		return 0
	}
	below, regular := l.rows[header+1:], 0
	for _, r := range below {
		if len(r.cells) == l.width {
			regular++
		}
	}
	hasTable := regular > 0 && 3*regular >= 2*len(below) && header <= 10+regular
	if hasTable && l.rows[header].numbers() == 0 {
		return header
	}
	if wide := slices.IndexFunc(l.rows[:header], func(r row) bool { return r.filled > 1 }); wide >= 0 {
		if wide == 0 || hasTable {
			return wide
		}
	} else if hasTable && extent > 2 && l.rows[header].numbers() < l.rows[header].filled {
		return header // such as Country, 2023, 2024
	}
	return 0
}

// isInsideTable reports whether the rows right above the header are as full as
// it is, and too many for headings of groups: it is then a row of data.
func (l *layout) isInsideTable() bool {
	header := l.rows[l.header]
	return l.header > mostHeadings && !slices.ContainsFunc(l.rows[l.header-mostHeadings-1:l.header], func(r row) bool {
		return len(r.cells) != len(header.cells) || r.filled < header.filled || strings.HasPrefix(r.cells[0], "#")
	})
}

// layoutsOf returns the ways to see the sample, the likeliest first. The last
// resort, unless the separator is given, is a single column.
func layoutsOf(sample []byte, separator string, hasHeader bool) (layouts []layout) {
	if separator != "" {
		return []layout{newLayout(sample, separator, hasHeader)}
	}
	for _, separator := range separators {
		if bytes.Contains(sample, []byte(separator)) {
			layouts = append(layouts, newLayout(sample, separator, hasHeader))
		}
	}
	// Among those that explain nothing, the single column comes first.
	layouts = slices.Insert(layouts, 0, newLayout(sample, "", hasHeader))
	slices.SortStableFunc(layouts, func(a, b layout) int { return b.fit - a.fit })
	return layouts
}
