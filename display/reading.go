package display

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/source"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
)

// A reading is one pass over a chart's data. Fields are checked when they are
// named, before anything runs, as far as their types can tell.
type reading struct {
	*source.Source
	function string
	fields   []*field
	failure  error
}

type field struct {
	value.Field
	found   bool // in some row
	skipped int64
}

type numberField struct {
	*field
	reading *reading
	unit    value.Unit
	zone    float64 // seconds east of UTC: times are labelled by the first one's clock
}

func newReading(function string, data any) *reading {
	return &reading{Source: open(function, data), function: function}
}

func (r *reading) field(name string) *field {
	f, err := r.Lookup(name)
	if err != nil {
		refuse(r.function, err)
	}
	r.fields = append(r.fields, &field{Field: f})
	return r.fields[len(r.fields)-1]
}

func (r *reading) number(name string) *numberField {
	f := r.field(name)
	if !value.MayBeNumber(f.Type) {
		hint := ""
		switch value.Pointee(f.Type).Kind() {
		case reflect.Slice, reflect.Array:
			hint = fmt.Sprintf("; name one element, as in %q", name+"[0]")
		case reflect.Struct:
			hint = "; name one of its fields"
		}
		refuse(r.function, fmt.Errorf("%s must be a number or a time; it is of type %s%s", name, value.TypeName(f.Type), hint))
	}
	return &numberField{field: f, reading: r}
}

// read returns the field's number in a row, if it has one. Anything but a number or nil fails the reading.
func (f *numberField) read(row value.Row) (x float64, ok bool) {
	v := f.In(row)
	x, unit := value.Number(v)
	if unit == value.Missing {
		f.skipped++
		return 0, false
	}
	if f.unit == value.Missing {
		if t, isTime := value.AsTime(v); isTime {
			_, offset := t.Zone()
			f.zone = float64(offset)
		}
	}
	if f.unit = f.unit.Join(unit); f.unit == value.Other {
		what := "is not a number or a time"
		if unit != value.Other {
			what = "is not of the same kind as the values before it"
		}
		f.reading.failure = fmt.Errorf("%s holds %q, which %s", f.Name, text.Cut(value.Cell.String(v), 40), what)
		return 0, false
	}
	return x + f.zone, true
}

// label names the field on a chart. "Key" and "Value" would say nothing.
func (f *field) label() string {
	if f.Name == value.Key || f.Name == "Value" {
		return ""
	}
	return f.Name
}

func (f *numberField) axis() chart.Axis { return chart.Axis{Name: f.label(), Unit: f.unit} }

// scan visits every row, and ends the cell if that fails.
func (r *reading) scan(visit func(value.Row)) {
	var first value.Row
	err := r.Scan(source.All, func(row value.Row) error {
		if !first.Value.IsValid() {
			first.Value = value.Copy(row.Value)
		}
		for _, f := range r.fields {
			f.found = f.found || f.In(row).IsValid()
		}
		visit(row)
		return r.failure
	})
	if r.failure != nil {
		refuse(r.function, r.failure)
	}
	must(err)
	for _, f := range r.fields {
		if f.InMap() && !f.found && first.Value.IsValid() {
			refuse(r.function, fmt.Errorf("no element has %q%s", f.Name, r.entryNames(first)))
		}
	}
}

func (r *reading) entryNames(row value.Row) string {
	if !r.HasNamedEntries() {
		return ""
	}
	names := map[string]bool{}
	for key := range row.Value.Seq() {
		names[key.String()] = true
	}
	return "; the first has " + value.List(slices.Sorted(maps.Keys(names)))
}

// notes say which values a chart could not draw.
func (r *reading) notes(notFinite int64) []string {
	var notes, missing []string
	for _, f := range r.fields {
		if f.skipped > 0 {
			missing = append(missing, text.Count(f.skipped)+" of "+f.Name)
		}
	}
	if len(missing) > 0 {
		notes = append(notes, "missing values skipped: "+value.List(missing))
	}
	if notFinite > 0 {
		notes = append(notes, text.Plural(notFinite, "NaN or infinite value")+" skipped")
	}
	return notes
}
