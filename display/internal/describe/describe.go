// Package describe summarises each field of any number of rows, in one pass
// and in bounded memory.
package describe

import (
	"slices"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/view"
)

const mostFields = 200

// A Summary takes rows and describes them.
type Summary struct {
	schema  value.Schema
	columns []*column
	named   map[string]bool // the entries seen so far, if elements are maps of them
	rows    int64
	more    bool // there are more than mostFields
}

// New returns the summary of no rows.
func New(schema value.Schema) *Summary {
	s := &Summary{schema: schema}
	if schema.HasNamedEntries() {
		s.named = map[string]bool{}
		return s
	}
	for _, f := range schema.Columns() {
		s.track(f)
	}
	return s
}

func (s *Summary) track(f value.Field) {
	if s.more = len(s.columns) == mostFields; !s.more {
		s.columns = append(s.columns, newColumn(f))
	}
}

// Add takes a row. It never fails.
func (s *Summary) Add(row value.Row) error {
	s.rows++
	found := 0
	for _, c := range s.columns {
		if v := c.In(row); v.IsValid() {
			c.add(v)
			found++
		}
	}
	if s.named == nil || s.more || found == row.Value.Len() {
		return nil
	}
	for key, v := range row.Value.Seq2() {
		if name := key.String(); !s.named[name] {
			if s.track(s.schema.Entry(name)); s.more {
				break
			}
			s.named[name] = true
			s.columns[len(s.columns)-1].add(v)
		}
	}
	return nil
}

// Item returns a table with a row for each field.
func (s *Summary) Item() view.Item {
	if s.named != nil {
		slices.SortFunc(s.columns, func(a, b *column) int { return s.schema.CompareEntries(a.Name, b.Name) })
	}
	columns := []table.Column{
		{Name: "Field"}, {Name: "Type"}, {Name: "Count", Numeric: true, Pinned: true}, {Name: "Missing", Numeric: true, Pinned: true},
		{Name: "Min", Numeric: true, Pinned: true}, {Name: "Mean", Numeric: true, Pinned: true}, {Name: "Max", Numeric: true, Pinned: true},
	}
	counted := slices.Concat(slices.Clone(columns[:4]), []table.Column{{Name: "Distinct", Numeric: true}, {Name: "Commonest", Pinned: true}})
	measured, approximate := columns, false
	for _, c := range s.columns {
		cells := []string{c.Name, value.TypeName(c.Type), text.Count(c.count), text.Count(s.rows - c.count)}
		into := measured
		if c.isMeasured() {
			cells = append(cells, c.measures()...)
		} else {
			into, cells = counted, append(cells, c.tally.distinct(), c.tally.commonest())
			approximate = approximate || c.tally.dropped > 0
		}
		for i, cell := range cells {
			into[i].Cells = append(into[i].Cells, table.Cell{Text: cell, Faint: i == 1})
		}
	}
	var stack item.Stack
	for _, columns := range [][]table.Column{measured, counted} {
		if len(columns[0].Cells) > 0 {
			if len(stack) > 0 {
				stack = append(stack, item.Space{})
			}
			stack = append(stack, &table.Table{Columns: columns})
		}
	}
	caption := text.Plural(s.rows, "row")
	if approximate {
		caption += "; ≥ marks a lower bound, where there were too many values to count each"
	}
	if s.more {
		caption += "; fields after the first " + text.Count(mostFields) + " are left out"
	}
	return append(stack, item.Caption(caption))
}
