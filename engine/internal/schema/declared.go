package schema

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
)

func (e *examiner) parquet(found []files.File) (row *rowtype.Sketch, err error) {
	e.request.Format = parquet.Format{}
	survey := &files.Survey{Input: &files.Input{Files: found}, Context: e.ctx}
	err = survey.Each(func(f files.Share) error {
		sketch, err := parquet.Describe(f)
		if err == nil && row == nil {
			row, err = sketch, e.previewParquet(f.Name, sketch)
		} else if err == nil {
			merge(row, sketch)
		}
		return err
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

// commonType returns a type that reads Parquet columns of two others.
func commonType(a, b string) string {
	isWhole := func(t string) bool { return strings.Contains(t, "int") && t != "uint64" }
	isNumber := func(t string) bool { return isWhole(t) || strings.HasPrefix(t, "float") }
	switch {
	case isWhole(a) && isWhole(b):
		return "int"
	case isNumber(a) && isNumber(b):
		return "float64"
	}
	return "string"
}

func (e *examiner) previewParquet(name string, sketch *rowtype.Sketch) error {
	for _, column := range sketch.Parts {
		e.Columns = append(e.Columns, column.Name)
	}
	request := files.Request{Format: parquet.Format{}, Pattern: name}
	return e.read(request, previewType(sketch), shownRows, func(_ *files.File, row reflect.Value) int {
		if len(e.Rows) < shownRows {
			var cells []string
			for i := range row.NumField() {
				cells = append(cells, preview(row.Field(i)))
			}
			e.Rows = append(e.Rows, cells)
		}
		return 0
	}).err
}

// previewType returns a type that reads a Parquet column with its values as text.
func previewType(s *rowtype.Sketch) reflect.Type {
	switch s.Type {
	case rowtype.SliceSketch:
		return reflect.SliceOf(previewType(s.Parts[0]))
	case rowtype.MapSketch:
		return reflect.MapOf(previewType(s.Parts[0]), previewType(s.Parts[1]))
	case rowtype.StructSketch:
		var fields []reflect.StructField
		for i, part := range s.Parts {
			tag := reflect.StructTag(tagFor("parquet", part.Name))
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: previewType(part), Tag: tag})
		}
		return reflect.StructOf(fields)
	}
	return reflect.TypeFor[string]()
}

func preview(v reflect.Value) string {
	if (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() {
		return ""
	}
	return strings.ToValidUTF8(fmt.Sprint(v), "?")
}
