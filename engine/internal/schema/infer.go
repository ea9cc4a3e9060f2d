package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
)

const timeName = "time.Time"

// widen makes s suit one more value, of type t. Types that have nothing in common become last.
func widen(s *rowtype.Sketch, t, last string) {
	either := func(a, b string) bool { return s.Type == a && t == b || s.Type == b && t == a }
	switch {
	case s.Type == "" || s.Type == t:
		s.Type = t
	case either("int", "float64"):
		s.Type = "float64"
	case either(timeName, "string"):
		s.Type = "string"
	default:
		s.Type = last
	}
}

// A guess is the Sketch of a CSV column, and what its values leave open.
type guess struct {
	rowtype.Sketch
	openMark, openOrder bool
	hasMark, hasOrder   bool
}

func (e *examiner) csv() error {
	e.request.Format, e.request.SkipBadRows = csv.Format{}, true
	var columns []guess
	observe := func(in *files.Input, row reflect.Value) {
		cells := row.Interface().([]string)
		if columns == nil {
			columns, e.Columns, e.Rows = make([]guess, len(cells)), nil, nil
			for _, column := range in.Files[0].Table.Columns {
				e.Columns = append(e.Columns, column.Name)
			}
		}
		for i, cell := range cells {
			columns[i].observe([]byte(cell), in.Files[0].Table.Separator)
		}
		if len(e.Rows) < shownRows {
			e.Rows = append(e.Rows, cells)
		}
	}
	err := e.each(reflect.TypeFor[[]string](), sampleRows, observe)
	if err == nil && columns == nil {
		columns, err = e.headerOnly()
	}
	if err == nil && len(columns) > 0 && !slices.ContainsFunc(e.Columns, func(name string) bool { return !csv.IsNumberOrDate(name) }) {
		e.request.NoHeader, columns = true, nil
		err = e.each(reflect.TypeFor[[]string](), sampleRows, observe)
	}
	row := &rowtype.Sketch{Type: rowtype.StructSketch}
	hasMark := slices.ContainsFunc(columns, func(g guess) bool { return g.hasMark })
	hasOrder := slices.ContainsFunc(columns, func(g guess) bool { return g.hasOrder })
	for i := range columns {
		row.Parts = append(row.Parts, columns[i].finish(e.Columns[i], hasMark, hasOrder))
	}
	e.Source = source(row, e.request)
	return err
}

func (e *examiner) headerOnly() ([]guess, error) {
	in, err := e.prepare(reflect.TypeFor[[]string]())
	if err != nil {
		return nil, err
	} else if in.Files[0].Table == nil {
		return nil, fmt.Errorf("%s is empty", in.Files[0].Name)
	}
	for _, column := range in.Files[0].Table.Columns {
		e.Columns = append(e.Columns, column.Name)
	}
	return make([]guess, len(e.Columns)), nil
}

func (g *guess) observe(cell []byte, separator string) {
	if cell = bytes.TrimSpace(cell); scalar.IsMissing(cell) {
		g.Nullable = true
		return
	}
	if g.Type == "string" {
		return
	}
	t := "string"
	if mark, ambiguous, isNumber := scalar.MarkOf(cell); isNumber {
		t = numberType(string(cell))
		g.hasMark = g.hasMark || mark != scalar.UnknownMark
		g.openMark = g.openMark || ambiguous && (separator == ";" || bytes.IndexByte(cell, ',') >= 0)
	} else if order, ambiguous, isDate := scalar.OrderOf(cell); isDate {
		t, g.hasOrder, g.openOrder = timeName, g.hasOrder || order != scalar.UnknownOrder, g.openOrder || ambiguous
	} else if word := strings.ToLower(string(cell)); word == "true" || word == "false" {
		t = "bool"
	} else if word == "nan" || strings.TrimLeft(word, "+-") == "inf" {
		t = "float64"
	}
	widen(&g.Sketch, t, "string")
}

// numberType keeps codes as text: 007 and a 20-digit ID would lose digits as numbers.
func numberType(text string) string {
	_, err := strconv.ParseInt(text, 10, 64)
	switch onlyDigits := strings.Trim(text, "0123456789") == ""; {
	case onlyDigits && (err != nil || len(text) > 1 && text[0] == '0'):
		return "string"
	case err == nil:
		return "int"
	}
	return "float64"
}

func (g *guess) finish(name string, hasMark, hasOrder bool) *rowtype.Sketch {
	switch g.Name = name; {
	case g.Type == "" || g.Type == "string":
		g.Type, g.Nullable = "string", false
	case g.Type == "float64" && g.openMark && !hasMark:
		g.Remark = "decimals or thousands? pass renoir.DecimalComma or renoir.DecimalPoint"
	case g.Type == timeName && g.openOrder && !hasOrder:
		g.Remark = `day or month first? pass renoir.TimeLayout("02/01/2006") or ("01/02/2006")`
	}
	return &g.Sketch
}

func (e *examiner) jsonLines() error {
	e.request.Format = jsonl.Format{}
	row := &rowtype.Sketch{}
	var first []json.RawMessage
	err := e.each(reflect.TypeFor[json.RawMessage](), sampleRows/10, func(_ *files.Input, line reflect.Value) {
		observeJSON(row, bytes.TrimSpace(line.Bytes()))
		if len(first) < shownRows {
			first = append(first, line.Bytes())
		}
	})
	if err != nil || row.Type != rowtype.StructSketch {
		// Reading into a struct has the better words for a file that holds an array.
		asStruct := e.each(reflect.TypeFor[struct{}](), sampleRows/10, func(*files.Input, reflect.Value) {})
		return cmp.Or(asStruct, err, fmt.Errorf("%s has too many different keys for a struct; read it into a map[string]any", e.request.Pattern))
	}
	for _, part := range row.Parts {
		e.Columns = append(e.Columns, part.Name)
	}
	for _, line := range first {
		cells := make([]string, len(e.Columns))
		_ = jsonl.Members(line, func(key string, value []byte) { // it has been read once
			if i := slices.Index(e.Columns, key); i >= 0 && json.Unmarshal(value, &cells[i]) != nil {
				cells[i] = string(value)
			}
		})
		e.Rows = append(e.Rows, cells)
	}
	e.Source = source(row, e.request)
	return nil
}

// maxKeys is where an object's keys are taken to be data, so that it needs a map.
const maxKeys = 500

func observeJSON(s *rowtype.Sketch, value []byte) {
	switch {
	case len(value) == 0 || value[0] == 'n':
		s.Nullable = true
	case value[0] == '{':
		observeObject(s, value)
	case value[0] == '[':
		var items []json.RawMessage
		if widen(s, rowtype.SliceSketch, "any"); s.Type != rowtype.SliceSketch {
			return
		} else if s.Parts == nil {
			s.Parts = []*rowtype.Sketch{{}}
		}
		if json.Unmarshal(value, &items) != nil { // it holds NaN
			widen(s.Parts[0], "float64", "any")
		}
		for _, item := range items {
			observeJSON(s.Parts[0], item)
		}
	case value[0] == '"':
		text := value[1 : len(value)-1]
		_, _, isNumber := scalar.MarkOf(text)
		if _, ambiguous, isDate := scalar.OrderOf(text); isDate && !ambiguous && !isNumber {
			widen(s, timeName, "any")
		} else {
			widen(s, "string", "any")
		}
	case value[0] == 't' || value[0] == 'f':
		widen(s, "bool", "any")
	case numberType(string(value)) == "int":
		widen(s, "int", "any")
	default:
		widen(s, "float64", "any")
	}
}

func observeObject(s *rowtype.Sketch, object []byte) {
	isFirst := s.Type == ""
	if widen(s, rowtype.StructSketch, "any"); s.Type != rowtype.StructSketch {
		return
	}
	present := map[*rowtype.Sketch]bool{}
	_ = jsonl.Members(object, func(key string, value []byte) { // it has been read once
		i := slices.IndexFunc(s.Parts, func(part *rowtype.Sketch) bool { return part.Name == key })
		if i < 0 {
			i, s.Parts = len(s.Parts), append(s.Parts, &rowtype.Sketch{Name: key, Nullable: !isFirst})
		}
		present[s.Parts[i]] = true
		observeJSON(s.Parts[i], value)
	})
	for _, part := range s.Parts {
		part.Nullable = part.Nullable || !present[part]
	}
	if len(s.Parts) > maxKeys {
		s.Type, s.Parts = "any", nil
	}
}
