// Package describe summarises each field of any number of rows, in one pass
// and in bounded memory.
package describe

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/view"
)

const mostFields = 200

// Of reads a source, and returns tables with a row for each field.
func Of(src *source.Source) (view.Item, error) {
	request := sketch.Request{Kind: sketch.Columns, MostGroups: mostFields}
	var fields []value.Field
	if src.HasNamedEntries() {
		fields = []value.Field{src.Entry("")}
		request.Entries = new(wanted(fields[0]))
	} else {
		fields = src.Columns()
		for _, f := range fields[:min(len(fields), mostFields)] {
			request.Numbers = append(request.Numbers, wanted(f))
		}
	}
	found, err := src.Sketch(request, fields)
	if err != nil {
		return nil, err
	}
	columns := make([]column, len(found.Columns))
	for i, c := range found.Columns {
		if name, _ := c.Entry(); request.Entries != nil {
			columns[i] = column{c, name, src.Value.Elem()}
		} else {
			columns[i] = column{c, fields[i].Name, fields[i].Type}
		}
	}
	if request.Entries != nil {
		slices.SortFunc(columns, func(a, b column) int { return src.CompareEntries(a.name, b.name) })
	}
	return tables(columns, found.Rows, found.Overflow || len(fields) > mostFields), nil
}

// wanted has numbers and times measured, and other values but lists counted. Text from a file gets both.
func wanted(f value.Field) sketch.Field {
	t := value.Pointee(f.Type)
	untyped := f.InMap() && t.Kind() == reflect.String || t.Kind() == reflect.Interface
	measure := untyped || value.IsQuantity(t) || t == reflect.TypeFor[time.Time]()
	isList := t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map
	return sketch.Field{Path: f.Path, Measure: measure, Tallied: untyped || !measure && (!isList || value.HasText(t))}
}

type column struct {
	*sketch.Column
	name string
	typ  reflect.Type
}

func (c column) isMeasured() bool {
	return c.Measure && c.Unit != sketch.Other && (c.Count > 0 || !c.Tallied)
}

func tables(columns []column, rows int64, more bool) view.Item {
	measured := newTable("Min", "Mean", "Max", "Std", "25%", "Median", "75%")
	counted := newTable("Distinct", "Commonest")
	counted.Columns[4].Pinned, counted.Columns[5].Numeric = false, false
	var estimated, undercounted bool
	for _, c := range columns {
		cells := []string{c.name, gotype.Name(c.typ), english.Count(c.Count), english.Count(rows - c.Count)}
		into := measured
		if c.isMeasured() {
			cells = append(cells, c.measures()...)
			estimated = estimated || c.Count > sketch.SampleSize
		} else {
			into, cells = counted, append(cells, c.counts()...)
			undercounted = undercounted || c.Tally.Dropped > 0
		}
		for i, cell := range cells {
			into.Columns[i].Cells = append(into.Columns[i].Cells, table.Cell{Text: cell, Faint: i == 1})
		}
	}
	var stack item.Stack
	if len(measured.Columns[0].Cells) > 0 {
		stack = append(stack, measures{measured})
	}
	if len(counted.Columns[0].Cells) > 0 {
		if len(stack) > 0 {
			stack = append(stack, item.Space{})
		}
		stack = append(stack, counted)
	}
	caption := english.Plural(rows, "row")
	if estimated {
		caption += "; ≈ marks an estimate, from a sample of " + english.Count(sketch.SampleSize)
	}
	if undercounted {
		caption += "; ≥ marks a lower bound, where there were too many values to count each"
	}
	if more {
		caption += "; fields after the first " + english.Count(mostFields) + " are left out"
	}
	return append(stack, item.Caption(caption))
}

func newTable(numbers ...string) *table.Table {
	t := &table.Table{Columns: []table.Column{{Name: "Field"}, {Name: "Type"}}}
	for _, name := range append([]string{"Count", "Missing"}, numbers...) {
		t.Columns = append(t.Columns, table.Column{Name: name, Numeric: true, Pinned: true})
	}
	return t
}

// measures is the table of numbers. The columns that do not fit go on in further tables.
type measures struct{ *table.Table }

func (m measures) Text(style view.Style) string {
	const quartiles = 3
	var stack item.Stack
	for rest := m.Columns[1:]; len(rest) > 0; {
		n := len(rest)
		part := &table.Table{Columns: slices.Concat(m.Columns[:1], rest)}
		for n > 1 && !part.Fits(style.Width) {
			n--
			part.Columns = part.Columns[:1+n]
		}
		if left := len(rest) - n; left > 0 && left < quartiles && len(rest) > quartiles { // they stay together
			n = len(rest) - quartiles
			part.Columns = part.Columns[:1+n]
		}
		stack, rest = append(stack, item.Space{}, part), rest[n:]
	}
	return stack[1:].Text(style)
}

// measures returns the minimum, the mean, the maximum, the deviation and the quartiles.
func (c column) measures() []string {
	if c.Count == 0 {
		return make([]string, 7)
	}
	deviation, spreadUnit := c.Moments().Deviation(), c.Unit
	if c.Unit == sketch.Time {
		spreadUnit = sketch.Duration
	}
	spread := ""
	if sketch.Finite(deviation) {
		spread = value.Measure(c.rounded(deviation), spreadUnit)
	}
	cells := []string{written(c.Lowest), c.format(c.Moments().Mean()), written(c.Highest), spread}
	for _, quartile := range c.Quartiles() {
		if c.Count > sketch.SampleSize {
			cells = append(cells, "≈"+c.format(quartile))
		} else {
			cells = append(cells, c.format(quartile))
		}
	}
	return cells
}

func written(v any) string { return value.Cell.String(reflect.ValueOf(v)) }

// rounded drops the fractions of a second among times that lie far apart.
func (c column) rounded(x float64) float64 {
	first, isTime := c.Lowest.(time.Time)
	if last, _ := c.Highest.(time.Time); isTime && last.Sub(first) > time.Minute {
		return math.Round(x)
	}
	return x
}

func (c column) format(x float64) string {
	if first, isTime := c.Lowest.(time.Time); isTime {
		return written(value.ToTime(c.rounded(x)).In(first.Location()))
	}
	return value.Measure(x, c.Unit)
}

// counts returns the number of distinct values, and the commonest.
func (c column) counts() []string {
	const shown, longest = 3, 1000
	t := c.Tally
	if t.Counts == nil {
		return []string{"", ""}
	}
	counts := map[string]int64{}
	for _, tallied := range t.Counts {
		v := reflect.ValueOf(tallied.Value)
		counts[value.Format{Budget: longest}.String(v)] += tallied.Count
	}
	distinct, atLeast := english.Count(len(t.Counts)), ""
	if t.Dropped > 0 {
		distinct, atLeast = "≥"+english.Count(sketch.TallySize), "≥"
	}
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), strings.Compare(a, b))
	})
	labels = labels[:min(len(labels), shown)]
	var parts []string
	for i, label := range text.CutApart(labels, 24) {
		if n := counts[labels[i]]; n > t.Dropped { // else a forgotten value may be commoner
			parts = append(parts, label+" ("+atLeast+english.Count(n)+")")
		}
	}
	return []string{distinct, cmp.Or(strings.Join(parts, ", "), "none stands out")}
}
