package csv

import (
	"bytes"
	"fmt"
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
func (p *examiner) noteUnits(f *files.File, m match, s sample) {
	rows := m.rows[m.header+1:]
	first := slices.IndexFunc(rows, func(r row) bool { return r.numbers() > 0 })
	if first < 0 || first > mostHeadings {
		return
	}
	for _, r := range rows[:first] {
		if !p.fits(r, boundFields(m.table, p.fields)) {
			continue // it is a bad row, and reported as one
		}
		for _, i := range r.texts() {
			if isUnit(r.cells[i], i, rows[first:]) && !p.IsMarkedMissing([]byte(r.cells[i])) {
				p.Note("%s: line %d has %s above a column of numbers or dates; it is read like the other rows, "+
					"so Filter it out if it holds units or headings",
					f.Name, s.lineOf(r), files.Quote(r.cells[i]))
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

// refusesText reports whether any of a column's fields takes only numbers or times.
func refusesText(fields []rowtype.Field) bool {
	return slices.ContainsFunc(fields, func(field rowtype.Field) bool {
		kind := scalar.KindOf(rowtype.Target(field.Type))
		return kind.IsNumber() || kind == scalar.Time
	})
}

// isUnit reports whether most values below are numbers or dates, and none repeats the unit, as they
// would a word such as "unknown".
func isUnit(unit string, column int, below []row) bool {
	lead := 0
	for _, r := range below {
		switch {
		case column >= len(r.cells) || scalar.IsMissing([]byte(r.cells[column])):
		case r.cells[column] == unit:
			return false
		case isNumberOrDate(r.cells[column]):
			lead++
		default:
			lead--
		}
	}
	return lead > 0
}

var totalsLabels = []string{"total", "totals", "grandtotal", "sum", "totale", "totaal", "summe", "gesamt"}

// totalsLabel returns a record's first text if that is what spreadsheets call their totals.
func (s *Splitter) totalsLabel(record []byte) string {
	s.Split(record)
	i := slices.IndexFunc(s.Cells, func(c Cell) bool { return len(c.Text) > 0 })
	if i < 0 || len(s.Cells) == 1 || len(s.Cells[i].Text) > 20 {
		return ""
	}
	label := string(s.Cells[i].Text)
	if !slices.Contains(totalsLabels, rowtype.Fold(strings.TrimSuffix(label, ":"))) {
		return ""
	}
	return label
}

// noteEnd follows a share's last record. Whether totals or empty rows there deserve a note depends on what comes after.
func (r *Rows) noteEnd() error {
	if r.totals == "" && r.empty == 0 {
		return nil
	}
	follows, err := r.records.rowFollows(r.table.QuotesAll)
	if follows {
		r.noteEmptyRows()
	} else if r.totals != "" {
		r.bad.Doubt(r.input.Pattern, "rows of totals read like the others: #", 1, func() string {
			return fmt.Sprintf("; the last row of %s starts with %q, so Filter it out if it holds totals",
				r.file.Name, r.totals)
		})
	}
	return err
}

func (r *Rows) noteEmptyRows() {
	if r.empty > 0 {
		r.bad.Doubt(r.input.Pattern, "empty rows left out between others: #", r.empty, func() string {
			return "; renoir.KeepEmptyRows reads them as rows of missing values"
		})
	}
	r.empty = 0
}

// looksMerged reports whether a record of several lines would make as many rows of its table, were
// its quotes ordinary text. Two stray quotes, as in "Hold on and 12", make such a record.
func looksMerged(record []byte, cells []Cell, separator string) bool {
	if len(cells) < 2 || bytes.Contains(record, []byte(`""`)) {
		return false
	}
	likely := len(cells) > 2 || separator == "\t"
	for len(record) > 0 {
		var line []byte
		line, record = textfile.CutLine(record)
		if bytes.Count(line, []byte(separator)) != len(cells)-1 {
			return false
		}
		for i, text := range bytes.Split(line, []byte(separator)) {
			if _, _, isNumber := scalar.MarkOf(cells[i].Text); !isNumber {
				continue
			}
			if _, _, isNumber := scalar.MarkOf(text); !isNumber && !scalar.IsMissing(text) && string(text) != `\N` {
				return false
			}
			likely = true
		}
	}
	return likely
}
