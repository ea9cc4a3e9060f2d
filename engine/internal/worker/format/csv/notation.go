package csv

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// 1,234 and 03/04/2024 are read as the values around them show: those in their
// column, else in their file, else in the other files of the pattern. The first
// rows nearly always tell. If they hold such values and do not, the search goes
// on, since dates in order may take many rows to reach the 13th.
const (
	evidenceStep  = 100 // rows between two looks at what is known
	evidenceRows  = 1000
	evidenceBytes = 128 << 20
)

// A vote records which of two readings some values have shown.
type vote[T comparable] struct {
	shown    T
	conflict bool
}

func (v *vote[T]) add(reading T) {
	var none T
	if v.shown == none {
		v.shown = reading
	}
	v.conflict = v.conflict || reading != none && reading != v.shown
}

func (v *vote[T]) merge(other vote[T]) {
	v.add(other.shown)
	v.conflict = v.conflict || other.conflict
}

// decide returns the reading of the first vote that has any, or none if that one has both.
func decide[T comparable](votes ...vote[T]) (reading T, found bool) {
	for _, v := range votes {
		if v.conflict {
			return reading, true
		} else if v.shown != reading {
			return v.shown, true
		}
	}
	return reading, false
}

// evidence is what the values of a column, or of several, have shown.
type evidence struct {
	marks  vote[scalar.Mark]
	orders vote[scalar.Order]
	// thousands holds the marks under which the values of integer fields are whole.
	thousands           vote[scalar.Mark]
	wantMark, wantOrder bool
}

func (e *evidence) merge(other evidence) {
	e.marks.merge(other.marks)
	e.orders.merge(other.orders)
	e.thousands.merge(other.thousands)
	e.wantMark, e.wantOrder = e.wantMark || other.wantMark, e.wantOrder || other.wantOrder
}

func (e *evidence) observe(value []byte, kind scalar.Kind, separator string) {
	if kind == scalar.Time {
		order, ambiguous, _ := scalar.OrderOf(value)
		e.orders.add(order)
		e.wantOrder = e.wantOrder || ambiguous
		return
	}
	mark, ambiguous, _ := scalar.MarkOf(value)
	e.marks.add(mark)
	hasComma := bytes.IndexByte(value, ',') >= 0
	switch whole := kind != scalar.Float && !bytes.HasSuffix(value, []byte("000")); {
	case !ambiguous || !hasComma && separator != ";":
	case whole && hasComma:
		e.thousands.add(scalar.Point)
	case whole:
		e.thousands.add(scalar.Comma)
	default:
		e.wantMark = true
	}
}

func sum(columns []evidence) (total evidence) {
	for _, e := range columns {
		total.merge(e)
	}
	return total
}

func (p *examiner) gatherEvidence(f files.Share) error {
	kinds := map[int]scalar.Kind{}
	untyped := p.Row.Kind() == reflect.Map // the display may take any of its columns as numbers or dates
	for i, fields := range boundFields(f.Table, p.fields) {
		if untyped {
			kinds[i] = scalar.Float
		}
		for _, field := range fields {
			kind := scalar.KindOf(rowtype.Target(field.Type))
			if kind.IsNumber() && p.Decimal == scalar.UnknownMark || kind == scalar.Time && p.TimeLayout == "" {
				kinds[i] = kind
			}
		}
	}
	columns := make([]evidence, len(f.Table.Columns))
	p.evidence[f.Table] = columns
	records, err := NewRecords(f, f.Table.Separator, &p.Options)
	for rows, size := 1, 0; err == nil && len(kinds) > 0 && size < evidenceBytes; rows++ {
		err = records.Next()
		if err != nil {
			break
		}
		size += len(records.Raw())
		for i, kind := range kinds {
			if i >= len(records.Cells) || p.IsMarkedMissing(records.Cells[i].Text) {
				continue
			}
			cell := bytes.TrimSpace(records.Cells[i].unguarded())
			columns[i].observe(cell, kind, f.Table.Separator)
			if untyped {
				columns[i].observe(cell, scalar.Time, f.Table.Separator)
			}
		}
		if rows%evidenceStep == 0 {
			all := sum(columns)
			maps.DeleteFunc(kinds, func(_ int, kind scalar.Kind) bool {
				if kind == scalar.Time {
					return rows >= evidenceRows && (!all.wantOrder || all.orders.shown != scalar.UnknownOrder)
				}
				return all.marks.shown != scalar.UnknownMark || rows >= evidenceRows && !all.wantMark
			})
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (p *examiner) settleNotations() {
	var everywhere evidence
	for _, columns := range p.evidence {
		everywhere.merge(sum(columns))
	}
	for table, columns := range p.evidence {
		file := sum(columns)
		for i, column := range columns {
			notation := scalar.Notation{Mark: p.Decimal, Layout: p.TimeLayout,
				Order: scalar.OrderOfLayout(p.TimeLayout)}
			if notation.Mark == scalar.UnknownMark {
				var found bool
				notation.Mark, found = decide(column.marks, file.marks, everywhere.marks, column.thousands)
				// Semicolons are what spreadsheets use where the comma is decimal.
				if !found && table.Separator != ";" {
					notation.Mark = scalar.LikelyPoint
				}
			}
			if notation.Layout == "" {
				notation.Order, _ = decide(column.orders, file.orders, everywhere.orders)
			}
			table.Columns[i].Notation = notation
		}
	}
}
