package csv

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A plainTable reads records of one line with no escapes. It does not cut them into cells: it looks for
// those that fill fields, and only counts the others. Any other line is left to the general reader.
type plainTable struct {
	separator  [1]byte
	separators scalar.Word
	steps      []step
	after      int // columns that follow the last step's
	arena      *scalar.Arena
	quotes     bool // they are no ordinary text
	quotesAll  bool

	// These say what the current block has, so that its lines need not be searched for it.
	hasQuotes, hasCRs bool
	// unfit is set for the rest of a block whose lines do not end in LF.
	unfit bool
	// hasEscapes is set for the rest of a block in which a line with quotes was not plain. The next would seldom be.
	hasEscapes bool
}

// A step fills one field.
type step struct {
	*binding
	skip int // columns between the previous step's and this one's
	// kind is Int, Float or String for a field of 8 bytes, or a string, that lies at offset. Otherwise it is None.
	kind   scalar.Kind
	offset uintptr
}

// newPlainTable returns nil if the options or the fields need the general reader for all lines.
func newPlainTable(table *files.Table, o *files.Options, bindings []binding, arena *scalar.Arena) *plainTable {
	if len(table.Separator) != 1 || len(bindings) == 0 || o.Whitespace || o.BackslashEscapes || o.Comment != 0 {
		return nil
	}
	t := &plainTable{separator: [1]byte{table.Separator[0]}, separators: scalar.Repeated(table.Separator[0]),
		arena: arena}
	t.quotes, t.quotesAll = !o.NoQuotes, table.QuotesAll
	next := 0
	for i := range bindings {
		b := &bindings[i]
		if b.column < next {
			return nil
		}
		s := step{binding: b, skip: b.column - next}
		offset, direct := b.field.Offset()
		inNumbers := t.separator[0] == '-' || t.separator[0] == b.parser.Mark.Char()
		isWord := (b.parser.Kind == scalar.Int || b.parser.Kind == scalar.Float) && b.field.Type.Size() == 8 &&
			!inNumbers
		if direct && b.slab == nil && b.isMarked == nil && (isWord || b.parser.Kind == scalar.String) {
			s.kind, s.offset = b.parser.Kind, offset
		}
		t.steps, next = append(t.steps, s), b.column+1
	}
	t.after = len(table.Columns) - next
	return t
}

// enter comes before the lines of a new block.
func (t *plainTable) enter(block []byte) {
	t.hasQuotes, t.hasCRs = t.quotes && bytes.IndexByte(block, '"') >= 0, bytes.IndexByte(block, '\r') >= 0
	t.unfit, t.hasEscapes = false, false
}

// readRow fills row from the first line, and returns that line's length, or 0
// if it is unusual. In that case it reports whether it may have filled some fields.
func (t *plainTable) readRow(row unsafe.Pointer, lines []byte) (length int, touched bool) {
	end, length := t.plainLine(lines)
	switch {
	case length == 0:
		return 0, false
	case !t.hasQuotes || bytes.IndexByte(lines[:end], '"') < 0:
		if !t.fill(row, lines, end) {
			return 0, true
		}
	case t.hasEscapes:
		return 0, false
	case !t.fillQuoted(row, lines, end):
		t.hasEscapes = true
		return 0, true
	}
	return length, true
}

// plainLine returns where the first line's text ends, and its length; or zeros if it is not plain.
func (t *plainTable) plainLine(lines []byte) (end, length int) {
	if t.unfit {
		return 0, 0
	}
	end = bytes.IndexByte(lines, '\n')
	length = end + 1
	if end < 0 || end+8 > len(lines) { // words are read across its end
		t.unfit = true
		return 0, 0
	}
	if t.hasCRs {
		if cr := bytes.IndexByte(lines[:end], '\r'); cr >= 0 {
			t.unfit, end = cr != end-1, cr
		}
	}
	if t.unfit {
		return 0, 0
	}
	for _, c := range lines[:end] {
		if c != t.separator[0] && c != ' ' && c != '\t' {
			return end, length
		}
	}
	return 0, 0 // it is blank
}

// fill reads a line with no quotes, which ends at lines[end].
func (t *plainTable) fill(row unsafe.Pointer, lines []byte, end int) bool {
	at := 0
	for i := range t.steps {
		s := &t.steps[i]
		if s.skip > 0 {
			at = find(t.separators, lines, at, end, s.skip) + 1
		}
		if at > end {
			return false
		}
		length := 0
		switch field := unsafe.Add(row, s.offset); s.kind {
		case scalar.Int:
			*(*int64)(field), length = scalar.LeadingInt(lines[at:])
		case scalar.Float:
			*(*float64)(field), length = scalar.LeadingFloat(lines[at:], s.parser.Mark)
		}
		if length > 0 && (at+length == end || lines[at+length] == t.separator[0]) {
			at += length + 1
			continue
		}
		stop := find(t.separators, lines, at, end, 1)
		text := lines[at:stop]
		if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
			text = bytes.Trim(text, " \t")
		}
		if s.kind == scalar.String {
			*(*string)(unsafe.Add(row, s.offset)) = t.arena.String(text)
		} else if s.set(s.field.Make(row), &Cell{Text: text}) != nil {
			return false
		}
		at = stop + 1
	}
	if at > end {
		return t.after == 0
	}
	return bytes.Count(lines[at:end], t.separator[:]) == t.after-1
}

// fillQuoted is fill for a line in which a separator may lie inside quotes.
func (t *plainTable) fillQuoted(row unsafe.Pointer, lines []byte, end int) bool {
	at, steps := 0, t.steps
	for column := range steps[len(steps)-1].column + 1 + t.after {
		if at > end {
			return false
		}
		var cell Cell
		stop := 0
		if lines[at] == '"' {
			stop = find(scalar.Repeated('"'), lines, at+1, end, 1) + 1
			if stop > end || stop < end && lines[stop] != t.separator[0] || lines[at+1] == '\'' {
				return false
			}
			cell.Text = lines[at+1 : stop-1]
			cell.Quoted = len(cell.Text) > 0 || !t.quotesAll
		} else {
			stop = find(t.separators, lines, at, end, 1)
			cell.Text = lines[at:stop]
			if stop > at && (lines[at] <= ' ' || lines[stop-1] <= ' ') {
				return false
			}
		}
		if column == 0 && len(cell.Text) == 0 && (lines[0] == '"' || t.quotesAll) { // see isBlank
			return false
		}
		if len(steps) > 0 && steps[0].column == column {
			if steps[0].set(steps[0].field.Make(row), &cell) != nil {
				return false
			}
			steps = steps[1:]
		}
		at = stop + 1
	}
	return at > end
}

// find returns where a byte, which is repeated in a word, comes for the n-th time from at on; or end.
func find(repeated scalar.Word, lines []byte, at, end, n int) int {
	for ; at < end; at += 8 {
		for found := scalar.WordAt(lines, at).Matches(repeated); found != 0; found &= found - 1 {
			n--
			if n == 0 {
				return min(at+bits.TrailingZeros64(found)/8, end)
			}
		}
	}
	return end
}
