package csv

import (
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A numericTable reads a table that holds nothing but numbers in one pass over
// its bytes, without cutting it into cells. Such tables are the largest ones.
// A row with anything unusual is left to the general reader.
type numericTable struct {
	separator byte
	columns   []numericColumn
}

type numericColumn struct {
	offset uintptr // of its field, which has 8 bytes
	whole  bool
	mark   scalar.Mark
}

// newNumericTable returns nil unless each column fills one plain float64, int or int64.
func newNumericTable(separator string, columns int, bindings []binding) *numericTable {
	if len(separator) != 1 || !strings.Contains(",;|\t ", separator) || len(bindings) != columns {
		return nil
	}
	t := &numericTable{separator: separator[0]}
	for i, b := range bindings {
		offset, direct := b.field.Offset()
		kind, mark := b.parser.Kind, b.parser.Mark
		if !direct || b.column != i || b.slab != nil || b.field.Type.Size() != 8 ||
			kind != scalar.Float && kind != scalar.Int || mark.Char() == t.separator {
			return nil
		}
		t.columns = append(t.columns, numericColumn{offset, kind == scalar.Int, mark})
	}
	return t
}

// readRow fills row from the first line, and returns that line's length, or 0 if it is unusual.
func (t *numericTable) readRow(row unsafe.Pointer, lines []byte) int {
	at, length := 0, 0
	for i, c := range t.columns {
		if field := unsafe.Add(row, c.offset); c.whole {
			*(*int64)(field), length = scalar.LeadingInt(lines[at:])
		} else {
			*(*float64)(field), length = scalar.LeadingFloat(lines[at:], c.mark)
		}
		at += length
		end := t.separator
		if i == len(t.columns)-1 {
			end = '\n'
			if at < len(lines) && lines[at] == '\r' {
				at++
			}
		}
		if length == 0 || at == len(lines) || lines[at] != end {
			return 0
		}
		at++
	}
	return at
}
