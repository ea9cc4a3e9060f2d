package csv

import (
	"bytes"
	"unicode/utf8"
)

// A spreadsheet runs a cell as a formula if it starts with one of a few
// characters. The writer puts an apostrophe before such text, as spreadsheets
// themselves do, and quotes the cell; the reader takes it off again. Text that
// already has apostrophes before such a start gets one more, so nothing is lost.

// NeedsGuard reports whether text is written with an apostrophe before it.
func NeedsGuard(text []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeft(text, "' \n"))
	switch first {
	case '=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠':
		return true
	}
	return false
}

// OnlyApostrophes reports whether the text of a *string is written with an
// apostrophe before it, which tells "" from nil.
func OnlyApostrophes(text []byte) bool { return len(bytes.TrimLeft(text, "'")) == 0 }

// Value returns the cell's text without the writer's guard.
func (c *Cell) Value() []byte {
	if c.Quoted && len(c.Text) > 1 && c.Text[0] == '\'' && NeedsGuard(c.Text) {
		return c.Text[1:]
	}
	return c.Text
}
