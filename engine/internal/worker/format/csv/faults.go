package csv

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
	"github.com/renoir-go/renoir/internal/common/english"
)

// wholeRow is the column of a fault that is not one cell's.
const wholeRow = -1

var (
	errStray  = errors.New("has text after its closing quote; a quote inside quotes is written twice")
	errRunsOn = errors.New("opens a quote that is not closed on its line, " +
		"and a later quote does not end the cell either")
	errMerged = errors.New("opens a quote that takes in the rows below it" + ifNoQuotes +
		`; if the cell does hold those lines, pass renoir.Separator('\t')`)
	errTooFew  = errors.New("too few cells")
	errTooMany = errors.New("too many cells")
)

const lineEndBytes = "\r\n"

// tidy checks the record's form, and leaves each column a cell with no guard, which is Quoted only if it has a value.
func (r *Rows) tidy() (column int, err error) {
	cells, firstQuoted := r.records.Cells, -1
	for i := range cells {
		switch cell := &cells[i]; {
		case cell.Quoted:
			if firstQuoted < 0 {
				firstQuoted = i
			}
			if r.guarded {
				cell.Text = cell.unguarded()
			}
			cell.Quoted = len(cell.Text) > 0 || !r.table.QuotesAll && (i > 0 || !isAllMissing(cells))
		case !cell.Stray:
		case bytes.ContainsAny(cell.Text, lineEndBytes):
			return i, errRunsOn
		case r.table.Separator != "\t": // tab-separated files often have no quoting at all
			return i, errStray
		}
	}
	if firstQuoted >= 0 && r.isMerged(firstQuoted) {
		return firstQuoted, errMerged
	}
	if r.input.ShortRows {
		r.pad()
	} else if len(cells) < r.table.Required {
		return wholeRow, errTooFew
	}
	for i := len(r.table.Columns); i < len(cells); i++ {
		if len(cells[i].Text) > 0 {
			return wholeRow, errTooMany
		}
	}
	return 0, nil
}

// isMerged reports whether stray quotes have made one record of several rows. Only where tabs
// were found to separate the cells is that sure enough: elsewhere the record is valid CSV, and gets a note.
func (r *Rows) isMerged(quoted int) bool {
	record := r.records.Raw()
	if _, rest := textfile.CutLine(record); len(rest) == 0 || !looksMerged(record, r.records.Cells, r.table.Separator) {
		return false
	}
	if r.table.Separator == "\t" && r.input.Separator == 0 {
		return true
	}
	r.bad.Doubt(r.input.Pattern, "quoted cells whose lines look like rows: #", 1, func() string {
		text := files.Quote(r.records.Cells[quoted].Text)
		return "; the first: " + r.records.ErrorAt(quoted, "", errors.New(text+ifNoQuotes)).Error()
	})
	return false
}

// reject returns the error for the latest record, or nil if it is to be skipped.
func (r *Rows) reject(column int, cause error) error {
	describe := func() error {
		cells, advice := r.records.Cells, r.advice(column, cause)
		if column == wholeRow {
			return r.records.ErrorAt(0, "", fmt.Errorf("the row has %s, but the table has %s: %s%s",
				english.PlainPlural(len(cells), "cell"),
				english.PlainPlural(len(r.table.Columns),
					"column"), files.Quote(bytes.TrimRight(r.records.Raw(), lineEndBytes)), advice))
		}
		where := fmt.Sprintf("column %d", column+1)
		if column < len(r.table.Columns) {
			where += " (" + r.table.Columns[column].Name + ")"
		}
		return r.records.ErrorAt(column, where, fmt.Errorf("%s %w%s", files.Quote(cells[column].Text), cause, advice))
	}
	// Skipping these would drop good rows: all that a stray quote has swallowed, or all with a low day of the month.
	if errors.Is(cause, errRunsOn) || errors.Is(cause, errMerged) || scalar.IsAmbiguous(cause) {
		return describe()
	}
	return r.bad.Report(describe)
}

// advice names the option, if any, that would make the latest record a good row.
func (r *Rows) advice(column int, cause error) string {
	record, cells := r.records.Raw(), r.records.Cells
	switch {
	case errors.Is(cause, errMerged):
	case record[0] == '#':
		return "; if lines that start with # are comments, pass renoir.Comment('#')"
	case r.records.mayHaveBackslashes(record):
		return ifBackslashes
	case errors.Is(cause, errStray) || errors.Is(cause, errRunsOn):
		return ifNoQuotes
	case column == wholeRow && r.table.Separator == " " && !r.input.Whitespace:
		return "; if runs of spaces separate the cells, pass renoir.Whitespace"
	case errors.Is(cause, errTooFew):
		return "; if rows may leave out their last cells, pass renoir.ShortRows"
	case errors.Is(cause, errTooMany):
		if len(cells) == len(r.table.Columns)+1 && !r.input.NoHeader && !r.input.RowNames {
			return "; if the first column has no heading, pass renoir.RowNames"
		}
	case !scalar.IsMissing(cells[column].Text) && !r.input.IsMarkedMissing(cells[column].Text):
		return scalar.AdviseMissing(cells[column].Text)
	}
	return ""
}
