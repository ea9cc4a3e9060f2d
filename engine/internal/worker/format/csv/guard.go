package csv

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A spreadsheet runs a cell as a formula if it starts with one of a few
// characters. The writer puts an apostrophe before such text, as spreadsheets
// themselves do, and quotes the cell; the reader takes it off again. Quoted text that
// already has apostrophes before such a start gets one more, so nothing is lost.

// startsFormula reports whether text starts as a formula does, after any apostrophes.
func startsFormula(text []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeft(text, "' \n"))
	switch first {
	case '=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠':
		return true
	}
	return false
}

// needsGuard reports whether text is written with an apostrophe before it, given whether it needs quotes anyway.
func needsGuard(text []byte, quoted bool) bool {
	switch {
	case !startsFormula(text):
		return false
	case text[0] == '\'':
		return quoted
	case text[0] != '-' && text[0] != '+':
		return true
	}
	_, _, isNumber := scalar.MarkOf(text)
	return !isNumber && !bytes.EqualFold(text[1:], []byte("Inf")) && !bytes.EqualFold(text[1:], []byte("Infinity"))
}

// unguarded returns the cell's text without the writer's guard.
func (c *Cell) unguarded() []byte {
	if c.Quoted && len(c.Text) > 1 && c.Text[0] == '\'' && startsFormula(c.Text) {
		return c.Text[1:]
	}
	return c.Text
}

// onlyApostrophes reports whether a quoted *string has one apostrophe too many. That tells "" from nil
// where quotes cannot: in a row that has nothing else, and in the files of earlier releases.
func onlyApostrophes(text []byte) bool { return len(text) > 0 && len(bytes.TrimLeft(text, "'")) == 0 }

// needsQuotes reports whether the writer quotes text for what it holds. Other
// separators than the file's count too, so that no reader takes them for that.
func needsQuotes(text, separator []byte) bool {
	return bytes.ContainsAny(text, "\"\n\r,;\t|\ufeff") || len(separator) > 0 && bytes.Contains(text, separator) ||
		len(bytes.TrimSpace(text)) < len(text) || bytes.HasPrefix(text, []byte("sep="))
}

// isOverquoted reports whether a cell has quotes that the writer would not have given it.
func (c *Cell) isOverquoted(separator []byte) bool {
	return c.Quoted && len(c.Text) > 0 && c.Text[0] != '\'' && !needsQuotes(c.Text, separator)
}

// unusual marks the bytes that may call for quotes, or for a look at the text's encoding.
var unusual = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c >= utf8.RuneSelf || strings.ContainsRune(`",;|=`, rune(c))
	}
	return table
}()

// isPlainText reports whether text surely needs neither quotes nor a guard, between commas, tabs or pipes.
func isPlainText(text string) bool {
	for i := range len(text) {
		if unusual[text[i]] {
			return false
		}
	}
	return text != "" && text[0] >= '0' && text[0] != '@' && text[len(text)-1] != ' '
}
