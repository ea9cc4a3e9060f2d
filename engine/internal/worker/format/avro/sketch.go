package avro

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	library "github.com/twmb/avro"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

// Describe returns the type that suits a file's rows.
func Describe(f files.Share) (*rowtype.Sketch, error) {
	r, err := newRows(new(files.Input), f, reflect.TypeFor[any](), nil, nil)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	s := sketcher{defined: map[string]library.SchemaNode{}}
	return s.sketch(*r.Schema().Root()), nil
}

// goTypes are for Avro's logical types, and for its plain ones.
var goTypes = map[string]string{
	"boolean": "bool", "int": "int", "long": "int", "float": "float32", "double": "float64",
	"string": "string", "enum": "string", "bytes": "[]byte", "fixed": "[]byte",

	"uuid": "string", "duration": "string", "big-decimal": "string", "date": "time.Time",
	"time-millis": "time.Duration", "time-micros": "time.Duration",
}

// mostParts bounds a sketch, since named types that refer to each other can stand for a huge one.
const mostParts = 10_000

type sketcher struct {
	defined map[string]library.SchemaNode
	open    []string // the records that are being sketched
	parts   int
}

func (s *sketcher) sketch(n library.SchemaNode) *rowtype.Sketch {
	s.parts++
	if definition, isReference := s.defined[shortName(n.Type)]; isReference {
		if slices.Contains(s.open, definition.Name) || s.parts > mostParts {
			return &rowtype.Sketch{Type: "any"}
		}
		n = definition
	} else if n.Name != "" {
		s.defined[shortName(n.Name)] = n
	}
	switch {
	case len(n.Branches) > 0:
		return s.union(n.Branches)
	case n.Type == "record":
		return s.record(n)
	case n.Type == "array":
		return &rowtype.Sketch{Type: rowtype.SliceSketch, Parts: []*rowtype.Sketch{s.sketch(*n.Items)}}
	case n.Type == "map":
		return &rowtype.Sketch{Type: rowtype.MapSketch, Parts: []*rowtype.Sketch{{Type: "string"}, s.sketch(*n.Values)}}
	case n.LogicalType == "decimal":
		return &rowtype.Sketch{Type: rowtype.DecimalSketch(n.Precision, n.Scale)}
	case strings.Contains(n.LogicalType, "timestamp-"):
		return &rowtype.Sketch{Type: "time.Time"}
	}
	return &rowtype.Sketch{Type: cmp.Or(goTypes[n.LogicalType], goTypes[n.Type], "any")}
}

func shortName(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func (s *sketcher) union(branches []library.SchemaNode) *rowtype.Sketch {
	var present []*rowtype.Sketch
	for _, branch := range branches {
		if branch.Type != "null" {
			present = append(present, s.sketch(branch))
		}
	}
	if len(present) != 1 {
		return &rowtype.Sketch{Type: "any"}
	}
	present[0].Nullable = len(branches) > 1
	return present[0]
}

func (s *sketcher) record(n library.SchemaNode) *rowtype.Sketch {
	s.open = append(s.open, n.Name)
	record := &rowtype.Sketch{Type: rowtype.StructSketch}
	for _, field := range n.Fields {
		part := s.sketch(field.Type)
		part.Name = field.Name
		record.Parts = append(record.Parts, part)
	}
	s.open = s.open[:len(s.open)-1]
	return record
}
