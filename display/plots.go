package display

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
)

// Line draws a line through the values of each field in ys, in the order of field x.
//
// Data is a stream, a keyed stream, a slice or a map. Besides its elements'
// fields, such as "Loss", "Pos.X" or "W[0]", there are "Value" for the element
// itself, "Key" for a key, "Round" for a loop's states and "Index" for a
// position. Nil values are skipped.
//
//	display.Line(states, "Round", "Loss", "TestLoss")
func Line(data any, x string, ys ...string) *Chart {
	r := newReading("Line", data)
	if len(ys) == 0 {
		refuse("Line", errors.New(`it needs a field for y too, as in display.Line(data, "Index", "Value")`))
	}
	across, fields, curves := r.number(x), make([]*numberField, len(ys)), make([]chart.Curve, len(ys))
	for i, y := range ys {
		fields[i] = r.number(y)
	}
	r.scan(func(row value.Row) {
		x, hasX := across.read(row)
		for i, f := range fields {
			if y, hasY := f.read(row); hasX && hasY {
				curves[i].Add(x, y)
			}
		}
	})
	p := chart.Plot{X: across.axis()}
	var notFinite, count, drawn int64
	for i, f := range fields {
		points := curves[i].Points()
		p.Series = append(p.Series, chart.Series{Name: f.Name, Colour: i, Points: points})
		p.Y.Unit = p.Y.Unit.Join(f.unit)
		notFinite, count, drawn = notFinite+curves[i].NotFinite, count+curves[i].Count, drawn+int64(len(points))
	}
	if len(ys) == 1 {
		p.Y.Name = fields[0].label()
	}
	if p.Notes = r.notes(notFinite); drawn < count {
		p.Notes = append(p.Notes, fmt.Sprintf("%s of %s drawn: the highest and the lowest of each stretch", text.Count(drawn), text.Plural(count, "point")))
	}
	return chartOf(p)
}

// Scatter draws a point for each element at its fields x and y, in a colour for
// each value of the colour fields. Of very many points it draws a sample. See
// [Line] for data and field names.
//
//	display.Scatter(penguins, "Flipper", "Mass", "Species")
func Scatter(data any, x, y string, colour ...string) *Chart {
	r := newReading("Scatter", data)
	across, up := r.number(x), r.number(y)
	var colours []*field
	for _, name := range colour {
		colours = append(colours, r.field(name))
	}
	var cloud chart.Cloud
	r.scan(func(row value.Row) {
		x, hasX := across.read(row)
		if y, hasY := up.read(row); hasX && hasY {
			cloud.Add(x, y, func() chart.Group { return groupOf(row, colours) })
		}
	})
	p := chart.Plot{X: across.axis(), Y: up.axis(), Series: cloud.Series(), Notes: r.notes(cloud.NotFinite)}
	if cloud.Count > chart.CloudSize {
		p.Notes = append(p.Notes, fmt.Sprintf("a sample of %s of %s", text.Count(chart.CloudSize), text.Plural(cloud.Count, "point")))
	}
	return chartOf(p)
}

func groupOf(row value.Row, colours []*field) chart.Group {
	group := chart.Group{Unit: value.Other}
	labels := make([]string, len(colours))
	for i, f := range colours {
		v := f.In(row)
		if labels[i] = value.Cell.String(v); len(colours) == 1 {
			group.Number, group.Unit = value.Number(v)
		}
		if v = value.Indirect(v); v.IsValid() && (value.IsQuantity(v.Type()) || v.Kind() == reflect.Bool) {
			labels[i] = f.Name + " " + labels[i] // a bare number does not say what it is
		}
	}
	group.Label = strings.Join(labels, ", ")
	return group
}

// Bar draws a bar for each element, named by one field and as long as another.
// Of more than 40 it draws the longest. See [Line] for data and field names.
//
//	display.Bar(words.GroupByCount(func(w string) string { return w }), "Key", "Value")
func Bar(data any, label, length string) *Chart {
	r := newReading("Bar", data)
	names, lengths := r.field(label), r.number(length)
	var longest longestBars
	var notFinite int64
	r.scan(func(row value.Row) {
		name := names.In(row)
		switch x, ok := lengths.read(row); {
		case !value.Indirect(name).IsValid():
			names.skipped++
		case math.IsNaN(x) || math.IsInf(x, 0):
			notFinite++
		case ok:
			longest.add(name, x)
		}
	})
	p := chart.Plot{X: chart.Axis{Name: names.label()}, Y: lengths.axis(), Notes: r.notes(notFinite)}
	bars := longest.bars
	if longest.count > mostBars {
		bars = longest.trim()
		p.Notes = append(p.Notes, fmt.Sprintf("the longest %d of %s", mostBars, text.Plural(longest.count, "bar")))
	} else if r.KeyName == value.Key { // keys come in no order of their own
		slices.SortStableFunc(bars, compareNames)
	}
	seen := map[string]bool{}
	for _, b := range bars {
		name := value.Cell.String(b.name)
		p.Bars, seen[name] = append(p.Bars, chart.Bar{Label: name, Value: b.length}), true
	}
	if len(seen) < len(bars) {
		p.Notes = append(p.Notes, "each bar is one element; for one per "+label+", group first, as with GroupBySum")
	}
	return chartOf(p)
}

const mostBars = 40

type bar struct {
	name   reflect.Value
	length float64
}

func compareNames(a, b bar) int { return value.Compare(a.name, b.name) }

func longestFirst(a, b bar) int {
	if order := cmp.Compare(math.Abs(b.length), math.Abs(a.length)); order != 0 {
		return order
	}
	return compareNames(a, b)
}

// longestBars keeps bars in their order while they are few, and then the longest.
type longestBars struct {
	bars     []bar
	count    int64
	shortest *bar // that made it through the last trim
}

func (l *longestBars) add(name reflect.Value, length float64) {
	if l.count++; l.shortest != nil && longestFirst(bar{name, length}, *l.shortest) >= 0 {
		return
	}
	if l.bars = append(l.bars, bar{value.Copy(name), length}); len(l.bars) == 4*mostBars {
		l.shortest = new(l.trim()[mostBars-1])
	}
}

func (l *longestBars) trim() []bar {
	slices.SortFunc(l.bars, longestFirst)
	l.bars = l.bars[:mostBars]
	return l.bars
}

// Histogram counts a field's values in bins of a round width. See [Line] for
// data and field names.
//
//	display.Histogram(penguins, "Mass")
func Histogram(data any, field string) *Chart {
	r := newReading("Histogram", data)
	f := r.number(field)
	var h chart.Histogram
	r.scan(func(row value.Row) {
		if x, ok := f.read(row); ok {
			h.Add(x)
		}
	})
	if f.unit == value.Real && !h.Fractional { // narrower bins would stay empty
		f.unit = value.Integer
	}
	return chartOf(chart.Plot{
		X: f.axis(), Y: chart.Axis{Name: "Count", Unit: value.Integer},
		Bins: h.Bins(f.unit == value.Integer), Notes: r.notes(h.NotFinite),
	})
}
