package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// separators are in the order that settles a tie: a comma is often part of a value, a tab seldom.
var separators = []string{"\t", ";", ",", "|"}

// A row is a record of the sample that is not blank.
type row struct {
	cells      []string // without the writer's guards
	written    []string // with them
	start, end int      // in the sample
	stray      bool     // it has misplaced quotes
	filled     int      // cells that are not empty
	extent     int      // cells up to the last of those
	hashed     bool     // it starts with #
	spaced     bool     // a space follows a separator, as in prose
	overquoted bool     // some plain text is in quotes
	bareText   bool     // some text is not
}

// A layout is one way to see the sample as a table.
type layout struct {
	separator string
	rows      []row
	comments  int // rows at the top that start with # and are no part of the table
	width     int // the usual number of cells
	header    int // index into rows
	fit       int // bytes of the sample that it explains
}

// sampleRows bounds the rows that detection looks at, and so the lines above a header.
const sampleRows = 200

// mostHeadings bounds the rows of further headings, above a header or below it.
const mostHeadings = 3

func newLayout(sample []byte, separator string, o *files.Options) layout {
	l := layout{separator: separator, rows: rowsOf(sample, newSplitter(separator, o), !o.NoHeader)}
	hashed := max(0, slices.IndexFunc(l.rows, func(r row) bool { return !r.hashed }))
	if o.RowNames {
		addRowNames(l.rows[hashed:])
	}
	l.width = usualWidth(l.rows[hashed:])
	if !o.NoHeader {
		l.comments = l.countComments(hashed)
		table := layout{rows: l.rows[l.comments:], width: l.width}
		l.header = l.comments + table.findHeader()
	} else {
		l.header = hashed // until the rows' type tells comments from data
	}
	if len(l.rows) > 0 && (len(l.rows[l.header].cells) > 1 || o.ShortRows && o.NoHeader && l.width > 1) {
		for i, r := range l.rows[l.header:] {
			if !r.stray && (len(r.cells) == l.width || i == 0 && r.extent == l.extent()) {
				l.fit += r.end - r.start
			}
		}
		l.fit++
	}
	return l
}

func rowsOf(sample []byte, splitter *Splitter, hasHeader bool) (rows []row) {
	for at, cells := 0, 0; at < len(sample) && cells <= 2*maxCells; {
		length, closed := splitter.Split(sample[at:])
		if line, rest := textfile.CutLine(sample[at:]); !closed && sample[at] == '#' { // a quote in a comment
			length, closed = len(sample[at:])-len(rest), true
			splitter.Cells = append(splitter.Cells[:0], Cell{Text: line})
		}
		if !closed {
			break
		}
		if !isBlank(splitter.Cells, hasHeader) || len(splitter.Cells) > maxCells {
			rows, cells = append(rows, newRow(splitter, sample[at:at+length], at)), cells+len(splitter.Cells)
		}
		at += length
	}
	return rows
}

func newRow(s *Splitter, text []byte, start int) row {
	r := row{start: start, end: start + len(text), hashed: text[0] == '#'}
	r.spaced = len(s.separator) > 0 && !s.whitespace && bytes.Contains(text, append(slices.Clip(s.separator), ' '))
	r.cells, r.written = make([]string, len(s.Cells)), make([]string, len(s.Cells))
	for i, cell := range s.Cells {
		r.written[i] = string(cell.Text)
		r.cells[i] = r.written[i][len(cell.Text)-len(cell.unguarded()):]
		r.stray = r.stray || cell.Stray
		r.overquoted = r.overquoted || cell.isOverquoted(s.separator)
		r.bareText = r.bareText || !cell.Quoted && !scalar.IsMissing(cell.Text) && !isNumberOrDate(r.cells[i])
		if len(bytes.TrimSpace(cell.Text)) > 0 {
			r.filled, r.extent = r.filled+1, i+1
		}
	}
	return r
}

// usualWidth returns the number of cells, above one, that most of the text has.
func usualWidth(rows []row) int {
	usual, bytesByWidth := 1, map[int]int{}
	for _, r := range rows {
		if width := len(r.cells); width > 1 {
			bytesByWidth[width] += r.end - r.start
			if bytesByWidth[width] > bytesByWidth[usual] {
				usual = width
			}
		}
	}
	return usual
}

// addRowNames gives an empty first heading to a header that is one cell short of the rows below it.
func addRowNames(rows []row) {
	for i := 0; i+1 < len(rows); i++ {
		header, width := &rows[i], len(rows[i+1].cells)
		if len(header.cells) == width && width > 1 {
			return
		}
		if len(header.cells) == width-1 && (i+2 == len(rows) || len(rows[i+2].cells) <= width) {
			header.cells, header.written = slices.Insert(header.cells, 0, ""), slices.Insert(header.written, 0, "")
			header.extent++
			return
		}
	}
}

// countComments tells the comments among the first rows, which start with #, from a header such as
// #chrom,pos and its rows.
func (l *layout) countComments(hashed int) int {
	if hashed == 0 {
		return 0
	}
	next, below := l.rows[hashed], l.rows[hashed+1:]
	isNumeric := func(r row) bool { return r.numbers() > 0 }
	if !isNumeric(next) && len(below) > 0 && isNumeric(below[0]) && strings.HasPrefix(l.rows[hashed-1].cells[0], "# ") {
		return hashed // next is the header
	}
	for i := hashed - 1; i >= 0; i-- {
		r := l.rows[i]
		if len(r.cells) != l.width ||
			!isNumeric(next) && (r.spaced && !next.spaced || l.width == 1 && strings.HasPrefix(r.cells[0], "# ")) {
			return i + 1
		}
	}
	return 0
}

// numbers counts the cells that are numbers or dates.
func (r row) numbers() (n int) {
	for _, cell := range r.cells {
		if isNumberOrDate(cell) {
			n++
		}
	}
	return n
}

// isNumberOrDate reports whether a cell is unlikely to be a column's name.
func isNumberOrDate(cell string) bool {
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
		return len(r.cells) != len(header.cells) || r.filled < header.filled || r.hashed
	})
}

// layoutsOf returns the ways to see the sample, the likeliest first. The last
// resort, unless the separator is given, is a single column.
func layoutsOf(sample []byte, separator string, o *files.Options) (layouts []layout) {
	if separator != "" {
		return []layout{newLayout(sample, separator, o)}
	}
	for _, separator := range separators {
		if bytes.Contains(sample, []byte(separator)) {
			layouts = append(layouts, newLayout(sample, separator, o))
		}
	}
	// Among those that explain nothing, the single column comes first.
	layouts = slices.Insert(layouts, 0, newLayout(sample, "", o))
	slices.SortStableFunc(layouts, func(a, b layout) int { return b.fit - a.fit })
	return layouts
}
