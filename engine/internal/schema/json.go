package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
)

func (e *examiner) json() (*rowtype.Sketch, error) {
	var row *shape
	var first []json.RawMessage
	var r reading
	var firstErr error
	for _, format := range []files.Format{jsonl.Format{}, jsonl.Document{}} {
		e.request.Format, row, first = format, new(shape), nil
		r = e.read(e.request, reflect.TypeFor[json.RawMessage](), sampleRows,
			func(_ *files.File, value reflect.Value) int {
				row.observe(bytes.TrimSpace(value.Bytes()), 0)
				if len(first) < shownRows {
					first = append(first, value.Bytes())
				}
				return value.Len()
			})
		if r.err == nil && row.kind == rowtype.StructSketch {
			break
		}
		if r.rows > 0 { // it has got somewhere, so this is the format, and the fault is the file's
			firstErr = cmp.Or(firstErr, r.err)
		}
	}
	switch {
	case r.err != nil:
		return nil, cmp.Or(firstErr, r.err)
	case r.rows == 0:
		return nil, fmt.Errorf("%s is empty", bucket.Shown(e.request.Pattern))
	case row.kind != rowtype.StructSketch:
		return nil, fmt.Errorf("%s does not hold objects with a few keys each, as a struct needs; "+
			"read it into a map[string]any or a []any", bucket.Shown(e.request.Pattern))
	}
	e.Columns, e.Notes = row.keys, r.allNotes()
	for _, value := range first {
		texts := map[string]string{}
		// It cannot fail, since the value has been read once.
		_ = jsonl.Members(value, func(key string, value []byte) { texts[key] = shownText(value) })
		var cells []string
		for _, key := range row.keys {
			cells = append(cells, texts[key])
		}
		e.Rows = append(e.Rows, cells)
	}
	return row.sketch(""), nil
}

func shownText(value []byte) (text string) {
	var compact bytes.Buffer
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Compact(&compact, value) == nil:
		return compact.String()
	}
	return string(value)
}

// Past these limits an object's keys are taken to be data, and nesting to have no end.
const (
	maxKeys  = 500
	maxDepth = 16
)

// A shape is what the values in one place of some JSON texts have been.
type shape struct {
	kind     string // a Sketch's Type
	count    int    // of the values, nulls aside
	nullable bool
	negative bool

	item    *shape
	keys    []string
	members map[string]*shape
}

// widen makes s suit one more value.
func (s *shape) widen(kind string) {
	isNumber := func(t string) bool {
		return t == "int" || t == "float64" || t == longInt || t == hugeInt || t == numberName
	}
	isWhole := func(t string) bool { return t == "int" || t == longInt || t == hugeInt }
	switch joined := join(s.kind, kind); {
	case joined != "":
		s.kind = joined
	case isWhole(s.kind) && isWhole(kind) && !s.negative:
		s.kind = hugeInt
	case isNumber(s.kind) && isNumber(kind):
		s.kind = numberName
	default:
		s.kind = "any"
	}
	s.count++
}

func (s *shape) observe(value []byte, depth int) {
	switch {
	case len(value) == 0 || value[0] == 'n':
		s.nullable = true
	case depth > maxDepth || s.kind == "any":
		s.widen("any")
	case value[0] == '{':
		s.observeObject(value, depth)
	case value[0] == '[':
		s.widen(rowtype.SliceSketch)
		s.item = cmp.Or(s.item, new(shape))
		_ = jsonl.Items(value, func(item []byte) { s.item.observe(item, depth+1) }) // it has been read once
	case value[0] == '"':
		kind := "string"
		if s.kind != kind {
			if _, ambiguous, isDate := dateOrder(string(value[1 : len(value)-1])); isDate && !ambiguous {
				kind = timeName
			}
		}
		s.widen(kind)
	case value[0] == 't' || value[0] == 'f':
		s.widen("bool")
	default:
		s.negative = s.negative || value[0] == '-'
		s.widen(jsonNumberType(string(value)))
	}
}

func jsonNumberType(text string) string {
	if t := numberType(text); t != "" {
		return t
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return hugeInt
	}
	if text == "NaN" || text == "Infinity" || text == "-Infinity" {
		return "float64"
	}
	return numberName
}

func (s *shape) observeObject(object []byte, depth int) {
	s.widen(rowtype.StructSketch)
	if s.members == nil {
		s.members = map[string]*shape{}
	}
	_ = jsonl.Members(object, func(key string, value []byte) { // it has been read once
		if s.members[key] == nil && len(s.keys) == maxKeys {
			s.kind = "any"
			return
		} else if s.members[key] == nil {
			s.members[key], s.keys = new(shape), append(s.keys, key)
		}
		s.members[key].observe(value, depth+1)
	})
}

func (s *shape) sketch(name string) *rowtype.Sketch {
	sketch := &rowtype.Sketch{Name: name, Type: s.kind, Nullable: s.nullable}
	switch s.kind {
	case longInt:
		sketch.Type = "int"
	case rowtype.SliceSketch:
		sketch.Parts = append(sketch.Parts, s.item.sketch(""))
	case rowtype.StructSketch:
		for _, key := range s.keys {
			part := s.members[key].sketch(key)
			part.Nullable = part.Nullable || s.members[key].count < s.count
			sketch.Parts = append(sketch.Parts, part)
		}
	}
	return sketch
}
