package table

import (
	"maps"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/view"
)

// MaxColumns bounds the tables that are made from users' values.
const MaxColumns = 100

// Of returns a table of users' rows, with its Gap and a caption.
func Of(schema value.Schema, rows []value.Row, gap int, caption string) view.Item {
	t, omitted := FromRows(schema, rows)
	t.Gap = gap
	stack := item.Stack{t}
	if omitted > 0 {
		stack = append(stack, item.Caption(english.Plural(omitted, "more column")+" left out"))
	}
	return append(stack, item.Caption(caption))
}

// FromRows makes a typed column of each field, and says how many were one too many.
func FromRows(schema value.Schema, rows []value.Row) (t *Table, omitted int) {
	fields := schema.Columns()
	if schema.HasNamedEntries() {
		if entries := entryFields(schema, rows); len(entries) > 0 {
			fields = entries
		}
	}
	format := value.Cell
	format.State = schema.KeyName == value.Round
	t = &Table{}
	for _, f := range fields[:min(len(fields), MaxColumns)] {
		t.Columns = append(t.Columns, column(f, rows, format))
	}
	return t, len(fields) - len(t.Columns)
}

func entryFields(schema value.Schema, rows []value.Row) []value.Field {
	names := map[string]bool{}
	for _, row := range rows {
		if row.Value.Len() > MaxColumns {
			return nil // a map of data, not of columns
		}
		for key := range row.Value.Seq() {
			names[key.String()] = true
		}
	}
	var fields []value.Field
	for _, name := range slices.SortedFunc(maps.Keys(names), schema.CompareEntries) {
		fields = append(fields, schema.Entry(name))
	}
	return fields
}

func column(f value.Field, rows []value.Row, format value.Format) Column {
	c := Column{
		Name:    f.Name,
		Type:    gotype.Name(f.Type),
		Numeric: value.IsQuantity(f.Type),
		Cells:   make([]Cell, len(rows)),
	}
	var floats []float64
	var floatRows []int
	for i, row := range rows {
		v := f.In(row)
		switch inner := value.Indirect(v); {
		case !v.IsValid() && f.InMap():
		case !inner.IsValid():
			c.Cells[i] = Cell{Text: "nil", Faint: true}
		case c.Numeric && inner.CanFloat() && !value.HasText(inner.Type()):
			floats, floatRows = append(floats, sketch.Float(inner)), append(floatRows, i)
		default:
			c.Cells[i] = Cell{Text: format.String(v), Faint: inner.Kind() == reflect.String && inner.Len() == 0}
		}
	}
	for i, s := range format.Precision().Floats(floats) {
		c.Cells[floatRows[i]].Text = s
	}
	return c
}
