// Package csv splits CSV text into cells and reads them into users' rows.
//
// The grammar is RFC 4180's, widened: any line end, spaces around cells, and
// quotes inside a cell that does not start with one. It has no errors that stop
// the splitter, so every reader of a file agrees on where its records end.
package csv

import (
	"bytes"
	"unicode/utf8"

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

// A Splitter splits text that holds whole lines into records.
type Splitter struct {
	separator []byte
	class     [256]uint8
	unescaped []byte
	// Cells are those of the latest record.
	Cells []Cell
}

const (
	classStop  = 1 << iota // a line end, or the separator's first byte
	classSpace             // dropped around a cell
)

// NewSplitter returns a splitter. With an empty separator, each record is one cell.
func NewSplitter(separator string) *Splitter {
	s := &Splitter{separator: []byte(separator)}
	s.class[' '], s.class['\t'] = classSpace, classSpace
	s.class['\n'], s.class['\r'] = classStop, classStop
	if separator != "" {
		s.class[separator[0]] = classStop
	}
	return s
}

// Split sets Cells to the first record of lines, and returns its length with
// its line end. It reports false if the lines end inside quotes; Cells then
// ends with the open cell.
func (s *Splitter) Split(lines []byte) (length int, closed bool) {
	s.Cells, s.unescaped = s.Cells[:0], s.unescaped[:0]
	for i := 0; ; i += len(s.separator) {
		for i < len(lines) && s.class[lines[i]] == classSpace {
			i++
		}
		s.Cells = append(s.Cells, Cell{Offset: i})
		cell := &s.Cells[len(s.Cells)-1]
		if i < len(lines) && lines[i] == '"' {
			if i = s.quoted(lines, cell); i < 0 {
				return len(lines), false
			}
		} else {
			i = s.cellEnd(lines, i)
			cell.Text = s.trimEnd(lines[cell.Offset:i])
		}
		switch {
		case i == len(lines):
			return i, true
		case lines[i] == '\n':
			return i + 1, true
		case lines[i] != '\r':
		case i+1 < len(lines) && lines[i+1] == '\n':
			return i + 2, true
		default:
			return i + 1, true
		}
	}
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
	closing, escapes := closingQuote(lines, cell.Offset+1)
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
		start := len(s.unescaped)
		for rest := cell.Text; len(rest) > 0; {
			quote := bytes.IndexByte(rest, '"')
			if quote < 0 {
				s.unescaped = append(s.unescaped, rest...)
				break
			}
			s.unescaped, rest = append(s.unescaped, rest[:quote+1]...), rest[quote+2:]
		}
		cell.Text = s.unescaped[start:]
	}
	return end
}

// closingQuote returns the first quote from i on that is not doubled, or -1.
func closingQuote(lines []byte, i int) (at int, escapes bool) {
	for {
		next := bytes.IndexByte(lines[i:], '"')
		if next < 0 {
			return -1, escapes
		}
		if i += next; i+1 == len(lines) || lines[i+1] != '"' {
			return i, escapes
		}
		i, escapes = i+2, true
	}
}

// openingQuote returns the first quote from i on that starts a cell, or -1.
func (s *Splitter) openingQuote(lines []byte, i int) int {
	for ; ; i++ {
		next := bytes.IndexByte(lines[i:], '"')
		if next < 0 {
			return -1
		}
		i += next
		before := s.trimEnd(lines[:i])
		if len(before) == 0 || before[len(before)-1] == '\n' || before[len(before)-1] == '\r' ||
			len(s.separator) > 0 && bytes.HasSuffix(before, s.separator) {
			return i
		}
	}
}

// insideAfter reports whether lines end inside quotes, given whether they start so.
func (s *Splitter) insideAfter(lines []byte, inside bool) bool {
	for i := 0; ; i, inside = i+1, !inside {
		if inside {
			i, _ = closingQuote(lines, i)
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
		if i, _ = closingQuote(lines, i); i < 0 {
			return len(lines), false
		}
		if i >= lineEnd {
			_, rest := textfile.CutLine(lines[i:])
			lineEnd = len(lines) - len(rest)
		}
		if i = s.openingQuote(lines[:lineEnd], i+1); i < 0 {
			return lineEnd, true
		}
	}
}

// IsBlank reports whether a record is an empty row of a spreadsheet. A row of
// empty values is written with only its first cell in quotes, and is not blank.
func IsBlank(cells []Cell) bool {
	quoted := 0
	for i := range cells {
		if len(cells[i].Text) > 0 {
			return false
		}
		if cells[i].Quoted {
			quoted++
		}
	}
	return quoted != 1 || !cells[0].Quoted
}
