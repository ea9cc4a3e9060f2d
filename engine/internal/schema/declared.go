package schema

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

// A describeFunc returns the type that a file declares for its rows.
type describeFunc func(files.Share) (*rowtype.Sketch, error)

// declared is for a format whose files hold their own schema.
func (e *examiner) declared(format files.Format, describe describeFunc, found []files.File) (*rowtype.Sketch, error) {
	e.request.Format = format
	var row *rowtype.Sketch
	survey := &files.Survey{Input: &files.Input{Files: found}, Context: e.ctx}
	err := survey.Each(func(f files.Share) error {
		sketch, err := describe(f)
		switch {
		case err != nil:
			return err
		case sketch.Type != rowtype.StructSketch:
			return fmt.Errorf("%s holds no records, as a struct needs; read it into %s", f.Name, spell(sketch, ""))
		case row != nil:
			merge(row, sketch)
			return nil
		}
		row = sketch
		return e.preview(f.Name, sketch)
	})
	return row, err
}

// merge makes s suit another file too.
func merge(s, other *rowtype.Sketch) {
	s.Nullable = s.Nullable || other.Nullable
	switch {
	case s.Type != other.Type:
		s.Type = commonType(s.Type, other.Type)
	case s.Type != rowtype.StructSketch:
		for i := range s.Parts {
			merge(s.Parts[i], other.Parts[i])
		}
	default:
		unmatched := map[string]*rowtype.Sketch{}
		for _, part := range other.Parts {
			unmatched[part.Name] = part
		}
		for _, part := range s.Parts {
			if twin := unmatched[part.Name]; twin != nil {
				merge(part, twin)
			} else {
				part.Nullable = true
			}
			delete(unmatched, part.Name)
		}
		for _, part := range other.Parts {
			if unmatched[part.Name] != nil {
				part.Nullable, s.Parts = true, append(s.Parts, part)
			}
		}
	}
}

// commonType returns a type that reads columns of two others.
func commonType(a, b string) string {
	isWhole := func(t string) bool { return strings.Contains(t, "int") && t != "uint64" }
	isNumber := func(t string) bool { return isWhole(t) || strings.HasPrefix(t, "float") }
	switch {
	case a == "any" || b == "any":
		return "any"
	case isWhole(a) && isWhole(b):
		return "int"
	case isNumber(a) && isNumber(b):
		return "float64"
	}
	return "string"
}

func (e *examiner) preview(name string, sketch *rowtype.Sketch) error {
	for _, column := range sketch.Parts {
		e.Columns = append(e.Columns, column.Name)
	}
	request := e.request
	if bucket.Shown(request.Pattern) == request.Pattern { // or name would lack the address's password or query
		request.Pattern = name
	}
	rowType := previewType(sketch, tagKeys[request.Format.String()])
	return e.read(request, rowType, shownRows, func(_ *files.File, row reflect.Value) int {
		if len(e.Rows) < shownRows {
			var cells []string
			for i := range row.NumField() {
				cells = append(cells, previewText(row.Field(i)))
			}
			e.Rows = append(e.Rows, cells)
		}
		return 0
	}).err
}

// previewType returns a type that reads a column with its values as text.
func previewType(s *rowtype.Sketch, key string) reflect.Type {
	switch s.Type {
	case "any":
		return reflect.TypeFor[any]()
	case rowtype.SliceSketch:
		return reflect.SliceOf(previewType(s.Parts[0], key))
	case rowtype.MapSketch:
		return reflect.MapOf(reflect.TypeFor[string](), previewType(s.Parts[1], key))
	case rowtype.StructSketch:
		var fields []reflect.StructField
		for i, part := range s.Parts {
			fields = append(fields, reflect.StructField{
				Name: fmt.Sprint("F", i), Type: previewType(part, key), Tag: reflect.StructTag(tagFor(key, part.Name)),
			})
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeFor[string]()
}

func previewText(v reflect.Value) string {
	if v.Kind() != reflect.Struct && v.IsZero() {
		return ""
	}
	return strings.ToValidUTF8(fmt.Sprint(v), "?")
}
