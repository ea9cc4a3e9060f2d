// Package show decides what a value looks like under a cell.
package show

import (
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/view"
)

const (
	// Rows is the most rows that are shown of a stream, and of a slice or a map of more than rowsInFull.
	Rows       = 20
	rowsInFull = 50
	// limitedRows is the most that are shown of a stream whose user has said how many it should have.
	limitedRows = 200
	// lineLength is what a composite value may take before it becomes a table.
	lineLength = 100

	textBudget = 20_000
	listBudget = 2_000
)

// Result marks the value of a cell's last expression.
type Result struct{ Value any }

// Value returns the item for a value that is not a stream: one line if that is
// readable, and otherwise a table.
func Value(x any) view.Item {
	v := reflect.ValueOf(x)
	inner := value.Indirect(v)
	if !inner.IsValid() || value.HasText(v.Type()) || value.HasText(inner.Type()) || inner.Kind() == reflect.String {
		return item.Plain(value.Format{Budget: textBudget}.String(v))
	}
	collection := inner.Kind() == reflect.Slice || inner.Kind() == reflect.Array || inner.Kind() == reflect.Map
	if collection && inner.Len() > 0 && hasColumns(inner.Type().Elem()) {
		return rows(inner)
	}
	line := value.Format{Budget: listBudget}.String(v)
	if text.Width(line) > lineLength {
		switch {
		case value.IsRecord(inner.Type()):
			return fields(inner)
		case inner.Kind() == reflect.Map, collection && !isScalar(inner.Type().Elem()):
			return rows(inner)
		}
	}
	return item.Plain(line)
}

func hasColumns(element reflect.Type) bool {
	return value.IsRecord(element) ||
		value.Indexed(element).HasNamedEntries() && element.Elem().Kind() == reflect.String
}

func isScalar(t reflect.Type) bool { return value.IsQuantity(t) || t.Kind() == reflect.Bool }

// rows shows both ends of a slice, or a map's lowest keys.
func rows(v reflect.Value) view.Item {
	n, shown := v.Len(), v.Len()
	if n > rowsInFull {
		shown = Rows
	}
	if v.Kind() == reflect.Map {
		caption := english.Plural(n, "key")
		if shown < n {
			caption = "first " + english.Count(shown) + " of " + caption
		}
		schema := value.Schema{KeyName: value.Key, Key: v.Type().Key(), Value: v.Type().Elem()}
		return table.Of(schema, value.FirstEntries(v, shown), 0, caption)
	}
	const tail = 5
	var picked []value.Row
	for i := range shown {
		if i >= shown-tail {
			i += n - shown
		}
		picked = append(picked, value.Row{Value: v.Index(i)})
	}
	gap, caption := 0, english.Plural(n, "row")
	if shown < n {
		gap, caption = shown-tail, caption+", "+english.Count(n-shown)+" not shown"
	}
	return table.Of(value.Indexed(v.Type().Elem()), picked, gap, caption)
}

// fields shows a large struct with a row for each field.
func fields(v reflect.Value) view.Item {
	names, types := table.Column{Name: "Field"}, table.Column{Name: "Type"}
	values := table.Column{Name: "Value", Pinned: true}
	all := value.Indexed(v.Type()).Columns()
	for _, f := range all[:min(len(all), table.MaxColumns)] {
		names.Add(f.Name)
		types.Cells = append(types.Cells, table.Cell{Text: gotype.Name(f.Type), Faint: true})
		values.Add(value.Format{Budget: value.Cell.Budget}.String(value.Indirect(f.In(value.Row{Value: v}))))
	}
	stack := item.Stack{&table.Table{Columns: []table.Column{names, types, values}}}
	if more := len(all) - len(names.Cells); more > 0 {
		stack = append(stack, item.Caption(english.Plural(more, "more field")+" left out"))
	}
	return stack
}

// Line writes any value in one line of at most width columns.
func Line(x any, width int) string {
	s := value.Format{Budget: width}.String(reflect.ValueOf(x))
	return text.Cut(text.Escape(strings.TrimRight(s, "\n")), width)
}
