// Package csv splits CSV text into cells and reads them into users' rows.
//
// The grammar is RFC 4180's, widened: any line end, spaces around cells, and
// quotes inside a cell that does not start with one. It has no errors that stop
// the splitter, so every reader of a file agrees on where its records end.
package csv

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// A Cell is one cell of a record.
type Cell struct {
	// Text has no quotes or surrounding spaces. It is valid until the next record is split.
	Text   []byte
	Quoted bool
	// Stray is set if text follows the closing quote. Text is then the cell as written.
	Stray bool
	// Offset is where the cell starts in its record.
	Offset int
}

// maxCells bounds a record, so that a line of separators does not take forty times its size.
const maxCells = 1 << 20

// A Splitter splits text that holds whole lines into records.
type Splitter struct {
	separator   []byte
	comment     []byte // starts a line that is no record
	quotes      bool
	backslashes bool
	whitespace  bool
	class       [256]uint8
	unescaped   []byte

	// Cells are those of the latest record. There is at least one, and one too many if it has more than maxCells.
	Cells []Cell
	// IsComment says that it was a comment. Its one cell is empty.
	IsComment bool
}

const (
	classStop  = 1 << iota // a line end, or the separator's first byte
	classSpace             // dropped around a cell
)

// newSplitter returns a splitter. With an empty separator, each record is one cell.
func newSplitter(separator string, o *files.Options) *Splitter {
	s := &Splitter{separator: []byte(separator), quotes: !o.NoQuotes, backslashes: o.BackslashEscapes,
		whitespace: o.Whitespace}
	if o.Comment != 0 {
		s.comment = utf8.AppendRune(nil, o.Comment)
	}
	s.class[' '], s.class['\t'] = classSpace, classSpace
	s.class['\n'], s.class['\r'] = classStop, classStop
	if s.whitespace {
		s.class[' '], s.class['\t'] = classStop, classStop
	} else if separator != "" {
		s.class[separator[0]] = classStop
	}
	return s
}

// Split sets Cells to the first record of lines, and returns its length with
// its line end. It reports false if the lines end inside quotes; Cells then
// ends with the open cell.
func (s *Splitter) Split(lines []byte) (length int, closed bool) {
	s.Cells, s.unescaped, s.IsComment = s.Cells[:0], s.unescaped[:0], s.startsComment(lines)
	if s.IsComment {
		s.Cells = append(s.Cells, Cell{})
		_, rest := textfile.CutLine(lines)
		return len(lines) - len(rest), true
	}
	for i := s.skipRun(lines, 0); ; i += len(s.separator) {
		for i < len(lines) && s.class[lines[i]] == classSpace {
			i++
		}
		s.Cells = append(s.Cells[:min(len(s.Cells), maxCells)], Cell{Offset: i})
		cell := &s.Cells[len(s.Cells)-1]
		if i < len(lines) && lines[i] == '"' && s.quotes {
			i = s.quoted(lines, cell)
			if i < 0 {
				return len(lines), false
			}
		} else {
			i = s.cellEnd(lines, i)
			cell.Text = s.trimEnd(lines[cell.Offset:i])
			if s.backslashes && bytes.IndexByte(cell.Text, '"') >= 0 {
				cell.Text = bytes.ReplaceAll(cell.Text, []byte(`\"`), []byte(`"`))
			}
		}
		i = s.skipRun(lines, i)
		switch {
		case i == len(lines):
			return i, true
		case lines[i] == '\n':
			return i + 1, true
		case lines[i] != '\r' && s.whitespace:
			i-- // the run's last byte is the separator
		case lines[i] != '\r':
		case i+1 < len(lines) && lines[i+1] == '\n':
			return i + 2, true
		default:
			return i + 1, true
		}
	}
}

func (s *Splitter) startsComment(line []byte) bool {
	return s.comment != nil && bytes.HasPrefix(line, s.comment)
}

// skipRun passes over spaces and tabs, if they are what separates the cells.
func (s *Splitter) skipRun(lines []byte, i int) int {
	for s.whitespace && i < len(lines) && (lines[i] == ' ' || lines[i] == '\t') {
		i++
	}
	return i
}

func (s *Splitter) cellEnd(lines []byte, i int) int {
	for ; i < len(lines); i++ {
		if c := lines[i]; s.class[c] == classStop && (c < utf8.RuneSelf || s.separatorAt(lines, i)) {
			break
		}
	}
	return i
}

func (s *Splitter) separatorAt(lines []byte, i int) bool {
	return len(lines)-i >= len(s.separator) && string(lines[i:i+len(s.separator)]) == string(s.separator)
}

func (s *Splitter) trimEnd(cell []byte) []byte {
	for len(cell) > 0 && s.class[cell[len(cell)-1]] == classSpace {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// quoted reads a cell that starts with a quote, and returns where it ends, or -1.
func (s *Splitter) quoted(lines []byte, cell *Cell) int {
	closing, escapes := s.closingQuote(lines, cell.Offset+1)
	if closing < 0 {
		return -1
	}
	end := s.cellEnd(lines, closing+1)
	if len(s.trimEnd(lines[closing+1:end])) > 0 {
		cell.Text, cell.Stray = s.trimEnd(lines[cell.Offset:end]), true
		return end
	}
	cell.Text, cell.Quoted = lines[cell.Offset+1:closing], true
	if escapes {
		cell.Text = s.unescape(cell.Text)
	}
	return end
}

// unescape returns what the text between a cell's quotes stands for.
func (s *Splitter) unescape(text []byte) []byte {
	start := len(s.unescaped)
	for i := 0; i < len(text); i++ {
		if text[i] == '"' || s.isBackslashEscape(text, i) {
			i++
		}
		s.unescaped = append(s.unescaped, text[i])
	}
	return s.unescaped[start:]
}

func (s *Splitter) isBackslashEscape(text []byte, i int) bool {
	return s.backslashes && text[i] == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\')
}

// closingQuote returns the first quote from i on that is not escaped, or -1.
func (s *Splitter) closingQuote(lines []byte, i int) (at int, escapes bool) {
	for {
		var next int
		if s.backslashes {
			next = bytes.IndexAny(lines[i:], `"\`)
		} else {
			next = bytes.IndexByte(lines[i:], '"')
		}
		if next < 0 {
			return -1, escapes
		}
		i += next
		switch {
		case s.isBackslashEscape(lines, i) || lines[i] == '"' && i+1 < len(lines) && lines[i+1] == '"':
			i, escapes = i+2, true
		case lines[i] == '"':
			return i, escapes
		default:
			i++
		}
	}
}

// openingQuote returns the first quote from i on that starts a cell, or -1. The text at i lies outside quotes.
func (s *Splitter) openingQuote(lines []byte, i int) int {
	inComment := i == 0 && s.startsComment(lines)
	for ; ; i++ {
		next := bytes.IndexByte(lines[i:], '"')
		if next < 0 {
			return -1
		}
		if s.comment != nil {
			if lineEnd := bytes.LastIndexAny(lines[i:i+next], lineEndBytes); lineEnd >= 0 {
				inComment = s.startsComment(lines[i+lineEnd+1:])
			}
		}
		i += next
		if !inComment && s.endsCell(s.trimEnd(lines[:i])) {
			return i
		}
	}
}

// endsCell reports whether a new cell starts after text.
func (s *Splitter) endsCell(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	last := text[len(text)-1]
	return last < utf8.RuneSelf && s.class[last] == classStop ||
		len(s.separator) > 1 && bytes.HasSuffix(text, s.separator)
}

// insideAfter reports whether lines end inside quotes, given whether they start so.
func (s *Splitter) insideAfter(lines []byte, inside bool) bool {
	for i := 0; ; i, inside = i+1, !inside {
		if inside {
			i, _ = s.closingQuote(lines, i)
		} else {
			i = s.openingQuote(lines, i)
		}
		if i < 0 {
			return inside
		}
	}
}

// restOfRecord returns the length of the record that lines start in the middle
// of, inside quotes. It reports false if the record goes on after them.
func (s *Splitter) restOfRecord(lines []byte) (length int, closed bool) {
	lineEnd := 0
	for i := 0; ; i++ {
		i, _ = s.closingQuote(lines, i)
		if i < 0 {
			return len(lines), false
		}
		if i >= lineEnd {
			_, rest := textfile.CutLine(lines[i:])
			lineEnd = len(lines) - len(rest)
		}
		i = s.openingQuote(lines[:lineEnd], i+1)
		if i < 0 {
			return lineEnd, true
		}
	}
}

// isBlank reports whether a record is an empty row of a spreadsheet. A quote marks a row of
// values, unless the file quotes all text: there only a row of missing values, as WriteCSV has it, is one.
func isBlank(cells []Cell, quotesAll bool) bool {
	quoted := false
	for i := range cells {
		if len(cells[i].Text) > 0 {
			return false
		}
		quoted = quoted || cells[i].Quoted
	}
	return !quoted || quotesAll && !isAllMissing(cells)
}

// isAllMissing reports whether a record is empty but for quotes in its first cell.
func isAllMissing(cells []Cell) bool {
	return cells[0].Quoted && len(cells[0].Text) == 0 &&
		!slices.ContainsFunc(cells[1:], func(c Cell) bool { return c.Quoted || len(c.Text) > 0 })
}
