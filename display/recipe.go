package display

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/keyorder"
)

// A recipe says how a plot is made from data.
type recipe struct {
	function string // that the user has called, for messages
	source   *source.Source
	kind     sketch.Kind
	// These name fields: those that are drawn, those that name what is drawn, and those that give it its colour.
	numbers, labels, groups []string
	draw                    func(*reading) chart.Plot

	bins    int // 0 for a round width
	logBins bool

	// What the earlier readings have found.
	hadRows bool
	values  *sketch.Histogram
}

// A reading is one pass of a recipe over its data.
type reading struct {
	*recipe
	*sketch.Sketch
	edges []float64
}

const (
	mostGroups = 200
	mostCells  = 40_000
)

// chart reads the data. The fields are checked before anything runs, as far as their types can tell.
func (r recipe) chart() *Chart {
	request := sketch.Request{Kind: r.kind, MostGroups: mostGroups, Edges: r.binEdges()}
	if r.kind == sketch.Cells {
		request.MostGroups = mostCells
	}
	var fields []value.Field
	for _, name := range r.numbers {
		f := r.number(name)
		fields, request.Numbers = append(fields, f), append(request.Numbers, sketch.Field{Path: f.Path})
	}
	for _, name := range slices.Concat(r.labels, r.groups) {
		f := r.field(name)
		fields, request.Labels = append(fields, f), append(request.Labels, sketch.Field{Path: f.Path})
	}
	found, err := r.source.Sketch(request, fields)
	must(err)
	read := &reading{&r, found, request.Edges}
	if err := read.check(fields); err != nil {
		refuse(r.function, err)
	}
	r.hadRows = found.Rows > 0
	p := r.draw(read)
	p.Notes = append(read.notes(), p.Notes...)
	chart.Paint(&p)
	return &Chart{plots: []chart.Plot{p}, recipe: &r}
}

func (r *recipe) field(name string) value.Field {
	f, err := r.source.Lookup(name)
	if err != nil {
		refuse(r.function, err)
	}
	return f
}

func (r *recipe) number(name string) value.Field {
	f := r.field(name)
	if value.MayBeNumber(f.Type) {
		return f
	}
	hint := ""
	switch value.Pointee(f.Type).Kind() {
	case reflect.Slice, reflect.Array:
		hint = fmt.Sprintf("; name one element, as in %q", name+"[0]")
	case reflect.Struct:
		hint = "; name one of its fields"
	}
	refuse(r.function, fmt.Errorf("%s must be a number or a time; it is of type %s%s", name, gotype.Name(f.Type), hint))
	return f
}

// check finds the faults that only the data could show. The fields are the numbers, and then the labels.
func (r *reading) check(fields []value.Field) error {
	for i, f := range r.Numbers {
		if f.Unit != sketch.Other {
			continue
		}
		what := "is not a number or a time"
		if _, unit := value.Number(reflect.ValueOf(f.Misfit)); unit != sketch.Other {
			what = "is not of the same kind as the values before it"
		}
		return fmt.Errorf("%s holds %q, which %s", fields[i].Name, text.Cut(labelOf(f.Misfit), 40), what)
	}
	switch {
	case r.Overflow && r.kind == sketch.Cells:
		return fmt.Errorf("%s have more than %s pairs of values; round them first, as Summarize does",
			strings.Join(r.labels, " and "), english.Count(mostCells))
	case r.Overflow:
		return fmt.Errorf("%s has more than %d values, too many to draw each",
			strings.Join(r.groups, " with "), mostGroups)
	case r.Rows == 0 && r.hadRows:
		return errors.New("it reads the data again, and that is now empty; Collect it first")
	}
	for i, f := range slices.Concat(r.Numbers, r.Labels) {
		if !fields[i].InMap() || f.Found || r.Rows == 0 {
			continue
		}
		if r.source.HasNamedEntries() {
			return fmt.Errorf("no element has %q; the first has %s", fields[i].Name, value.List(r.Keys))
		}
		return fmt.Errorf("no element has %q", fields[i].Name)
	}
	return nil
}

// notes say which values a chart could not draw.
func (r *reading) notes() []string {
	var notes, missing []string
	names := slices.Concat(r.numbers, r.labels, r.groups)
	for i, f := range slices.Concat(r.Numbers, r.Labels) {
		if f.Skipped > 0 {
			missing = append(missing, english.Count(f.Skipped)+" of "+names[i])
		}
	}
	if len(missing) > 0 {
		notes = append(notes, "missing values skipped: "+value.List(missing))
	}
	if r.NotFinite > 0 {
		notes = append(notes, english.Plural(r.NotFinite, "NaN or infinite value")+" skipped")
	}
	return notes
}

// axis returns the axis of one of the numbers.
func (r *reading) axis(i int) chart.Axis {
	return chart.Axis{Name: axisName(r.numbers[i]), Unit: r.Numbers[i].Unit, Zone: r.Numbers[i].Zone()}
}

// axisName leaves out "Key" and "Value", which would say nothing.
func axisName(field string) string {
	if field == value.Key || field == "Value" {
		return ""
	}
	return field
}

func labelOf(v any) string { return value.Cell.String(reflect.ValueOf(v)) }

// group describes the values of the groups' fields, which end a list of labels.
func (r *reading) group(labels []any) *chart.Group {
	group := &chart.Group{Unit: sketch.Other, InData: len(r.groups) > 0}
	names := make([]string, len(r.groups))
	for i, label := range labels[len(r.labels):] {
		v := reflect.ValueOf(label)
		names[i] = labelOf(label)
		if len(names) == 1 {
			group.Number, group.Unit = value.Number(v)
		}
		if v.IsValid() && (value.IsQuantity(v.Type()) || v.Kind() == reflect.Bool) {
			names[i] = r.groups[i] + " " + names[i] // a bare number does not say what it is
		}
	}
	group.Label = strings.Join(names, ", ")
	return group
}

// compareLabels puts nil last, and text that spells numbers or dates in their order.
func compareLabels(a, b any) int {
	x, xUnit := value.Number(reflect.ValueOf(a))
	y, yUnit := value.Number(reflect.ValueOf(b))
	switch {
	case xUnit.IsNumber() != yUnit.IsNumber() && xUnit.IsNumber(), a != nil && b == nil:
		return -1
	case xUnit.IsNumber() != yUnit.IsNumber(), a == nil && b != nil:
		return 1
	case x != y:
		return cmp.Compare(x, y)
	}
	return keyorder.Compare(reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem())
}
