package csv

import (
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// People put rows into tables that are no data: units below the header, totals at the end.
// A row that looks like those may still be data, so it is pointed out and never left out.

// noteUnits points out text between the header and a column of numbers or dates.
func (p *examiner) noteUnits(f files.Share, l layout, lineOf func(row) int) {
	rows := l.rows[l.header+1:]
	first := slices.IndexFunc(rows, func(r row) bool { return r.numbers() > 0 })
	if first < 0 || first > mostHeadings {
		return
	}
	for _, r := range rows[:first] {
		if slices.ContainsFunc(r.texts(), func(i int) bool { return p.refusesText(f.Table, i) }) {
			continue // it is a bad row, and reported as one
		}
		for _, i := range r.texts() {
			if isUnit(r.cells[i], i, rows[first:]) {
				p.Note("%s: line %d has %s above a column of numbers or dates; it is read like the other rows, so Filter it out if it holds units or headings",
					f.Name, lineOf(r), files.Quote(r.cells[i]))
				return
			}
		}
	}
}

// texts lists the cells that are not missing values.
func (r row) texts() (columns []int) {
	for i, cell := range r.cells {
		if !scalar.IsMissing([]byte(cell)) {
			columns = append(columns, i)
		}
	}
	return columns
}

// refusesText reports whether a column fills a field that takes only numbers or times.
func (p *examiner) refusesText(table *files.Table, column int) bool {
	return column < len(table.Columns) && slices.ContainsFunc(table.Columns[column].Fields, func(field int) bool {
		kind := scalar.KindOf(rowtype.Target(rowtype.Columns(p.Row)[field].Type))
		return kind.IsNumber() || kind == scalar.Time
	})
}

// isUnit reports whether most values below are numbers or dates, and none repeats the unit, as they would a word such as "unknown".
func isUnit(unit string, column int, below []row) bool {
	lead := 0
	for _, r := range below {
		switch {
		case column >= len(r.cells) || scalar.IsMissing([]byte(r.cells[column])):
		case r.cells[column] == unit:
			return false
		case IsNumberOrDate(r.cells[column]):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

var totalsLabels = []string{"total", "totals", "grandtotal", "sum", "totale", "totaal", "summe", "gesamt"}

// noteTotals points out a last row that looks like a spreadsheet's totals, which would double every sum.
func (p *examiner) noteTotals(f files.Share) {
	const tail, quicklyRead = 4 << 10, 256 << 10
	if !f.Splittable() && f.Size > quicklyRead || f.Table.Separator == "" {
		return
	}
	f.From = max(0, f.Size-tail)
	reader, err := textfile.NewReader(f)
	splitter, label := NewSplitter(f.Table.Separator), ""
	for err == nil { // a fault shows again when the rows are read
		var block, line []byte
		for block, err = reader.Next(); len(block) > 0; {
			line, block = textfile.CutLine(block)
			splitter.Split(line)
			if i := slices.IndexFunc(splitter.Cells, func(c Cell) bool { return len(c.Text) > 0 }); i >= 0 {
				label = string(splitter.Cells[i].Text)
			}
		}
	}
	if slices.Contains(totalsLabels, rowtype.Fold(strings.TrimSuffix(label, ":"))) {
		p.Note("%s: the last row starts with %q; it is read like the others, so Filter it out if it holds totals", f.Name, label)
	}
}
