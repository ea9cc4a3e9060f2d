package jsonl

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// An Encoder writes what encoding/json would, and lower-case fields too.
type Encoder struct {
	layout string
	types  map[reflect.Type]*jsonType
	depth  int
}

type jsonType struct {
	kind   scalar.Kind
	own    bool // it has a MarshalJSON method
	fields []outputField
}

type outputField struct {
	rowtype.Field
	key []byte // in quotes, and with its colon; nil if its name is not valid text
	// usual is Int, Float, String or Time for a field that is written by that alone, and otherwise None.
	usual scalar.Kind
}

func (e *Encoder) outputField(f rowtype.Field) outputField {
	out := outputField{Field: f}
	if key, err := appendString(nil, f.Name); err == nil {
		out.key = append(key, ':')
	}
	switch kind := scalar.KindToWrite(f.Type); {
	case len(f.Options) > 0:
	case f.Type == reflect.TypeFor[time.Time]() && e.layout == "", f.Type == reflect.TypeFor[string]():
		out.usual = kind
	case (kind == scalar.Int || kind == scalar.Float) && f.Type.Size() == 8 && !scalar.Has[json.Marshaler](f.Type):
		out.usual = kind
	}
	return out
}

// appendUsual appends a field's value without reflection, or reports false.
func (f *outputField) appendUsual(dst []byte, at unsafe.Pointer) ([]byte, bool) {
	switch f.usual {
	case scalar.Int:
		return strconv.AppendInt(dst, *(*int64)(at), 10), true
	case scalar.Float:
		if x := *(*float64)(at); !math.IsNaN(x) && !math.IsInf(x, 0) {
			return scalar.AppendFloat(dst, x, 64), true
		}
	case scalar.String:
		longer, err := appendString(dst, *(*string)(at))
		return longer, err == nil
	case scalar.Time:
		return append(scalar.AppendTime(append(dst, '"'), *(*time.Time)(at), ""), '"'), true
	}
	return dst, false
}

// NewEncoder takes the layout of times, or "" for RFC 3339.
func NewEncoder(layout string) *Encoder {
	return &Encoder{layout: layout, types: map[reflect.Type]*jsonType{}}
}

func (e *Encoder) typeOf(t reflect.Type) *jsonType {
	if e.types[t] == nil {
		e.types[t] = &jsonType{kind: scalar.KindToWrite(t), own: scalar.Has[json.Marshaler](t) && t.PkgPath() != "time"}
		if t.Kind() == reflect.Struct {
			for _, f := range rowtype.Fields(t, "json") {
				e.types[t].fields = append(e.types[t].fields, e.outputField(f))
			}
		}
	}
	return e.types[t]
}

var errCycle = errors.New("a value contains itself, or is nested more than 5000 deep")

// Append appends the JSON for v.
func (e *Encoder) Append(dst []byte, v reflect.Value) ([]byte, error) {
	e.depth++
	if e.depth > 5000 {
		return dst, errCycle
	}
	if !v.CanAddr() {
		v = reflection.Copy(v)
	}
	appendKind := e.appendScalar
	t := e.typeOf(v.Type())
	if t.own {
		appendKind = appendOwn
	} else if t.kind == scalar.None {
		appendKind = e.appendComposite
	}
	dst, err := appendKind(dst, v, t)
	e.depth--
	return dst, err
}

func appendOwn(dst []byte, v reflect.Value, _ *jsonType) ([]byte, error) {
	text, err := v.Addr().Interface().(json.Marshaler).MarshalJSON()
	if err != nil {
		return dst, err
	}
	compact := bytes.NewBuffer(dst)
	err = json.Compact(compact, text)
	return compact.Bytes(), err
}

func (e *Encoder) appendScalar(dst []byte, v reflect.Value, t *jsonType) ([]byte, error) {
	switch t.kind {
	case scalar.Bool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case scalar.Int, scalar.Duration:
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case scalar.Uint:
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	case scalar.Float:
		if x := v.Float(); math.IsNaN(x) || math.IsInf(x, 0) {
			return dst, fmt.Errorf("JSON has no %v; use a pointer field, and nil for such values", x)
		}
		return scalar.AppendFloat(dst, v.Float(), v.Type().Bits()), nil
	case scalar.Complex:
		return appendString(dst, strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case scalar.Time:
		at := *(*time.Time)(v.Addr().UnsafePointer())
		if scalar.IsNumeric(e.layout) {
			return scalar.AppendTime(dst, at, e.layout), nil
		}
		return appendString(dst, string(scalar.AppendTime(nil, at, e.layout)))
	case scalar.Text:
		text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
		if err != nil {
			return dst, err
		}
		return appendString(dst, string(text))
	}
	if v.Type() == reflect.TypeFor[json.Number]() && json.Valid([]byte(v.String())) {
		return append(dst, v.String()...), nil
	}
	return appendString(dst, v.String())
}

// isPlain marks the ASCII that needs no escape.
var isPlain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

func appendString(dst []byte, s string) ([]byte, error) {
	plain := 0
	for plain < len(s) && isPlain[s[plain]] {
		plain++
	}
	if plain == len(s) {
		return append(append(append(dst, '"'), s...), '"'), nil
	}
	if !utf8.ValidString(s) {
		return dst, fmt.Errorf("%s %w", files.Quote(s), textfile.ErrNotText)
	}
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = fmt.Appendf(dst, `\u%04x`, c)
		}
	}
	return append(dst, '"'), nil
}

func (e *Encoder) appendComposite(dst []byte, v reflect.Value, t *jsonType) (_ []byte, err error) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		return e.appendStruct(dst, v.Addr().UnsafePointer(), t.fields)
	case kind != reflect.Array && v.IsZero():
		return append(dst, "null"...), nil
	case kind == reflect.Interface && v.Type() == reflect.TypeFor[error]():
		return appendString(dst, v.Interface().(error).Error())
	case kind == reflect.Pointer || kind == reflect.Interface:
		return e.Append(dst, v.Elem())
	case kind == reflect.Map:
		return e.appendMap(dst, v)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes()), '"'), nil
	case kind != reflect.Slice && kind != reflect.Array:
		return dst, fmt.Errorf("a %s cannot be written", gotype.Name(v.Type()))
	}
	dst = append(dst, '[')
	for i := 0; i < v.Len() && err == nil; i++ {
		dst, err = e.Append(separate(dst, i), v.Index(i))
	}
	return append(dst, ']'), err
}

func separate(dst []byte, written int) []byte {
	if written > 0 {
		return append(dst, ',')
	}
	return dst
}

func (e *Encoder) appendStruct(dst []byte, row unsafe.Pointer, fields []outputField) (_ []byte, err error) {
	dst = append(dst, '{')
	written := 0
	for i := range fields {
		f := &fields[i]
		at := f.In(row)
		if at == nil {
			continue
		}
		if f.usual != scalar.None && f.key != nil {
			if longer, ok := f.appendUsual(append(separate(dst, written), f.key...), at); ok {
				dst, written = longer, written+1
				continue
			}
		}
		value := reflect.NewAt(f.Type, at).Elem()
		if f.HasOption("omitzero") && value.IsZero() || f.HasOption("omitempty") && isEmpty(value) {
			continue
		}
		dst, err = appendString(separate(dst, written), f.Name)
		if err != nil {
			return dst, err
		}
		written++
		start := len(dst) + 1
		dst, err = e.Append(append(dst, ':'), value)
		if errors.Is(err, errCycle) {
			return dst, err
		} else if err != nil {
			return dst, fmt.Errorf("field %s: %w", f.GoName, err)
		}
		if kind := e.typeOf(f.Type).kind; f.HasOption("string") && (kind.IsNumber() || kind == scalar.Bool) {
			dst = append(slices.Insert(dst, start, '"'), '"')
		}
	}
	return append(dst, '}'), nil
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct:
		return false
	case reflect.Slice, reflect.Map, reflect.Array:
		return v.Len() == 0
	}
	return v.IsZero()
}

func (e *Encoder) appendMap(dst []byte, m reflect.Value) (_ []byte, err error) {
	if e.typeOf(m.Type().Key()).kind == scalar.None {
		return dst, fmt.Errorf("a %s cannot be written: JSON's keys are text", gotype.Name(m.Type()))
	}
	type entry struct {
		key   []byte
		value reflect.Value
	}
	entries := make([]entry, 0, m.Len())
	for key, value := range m.Seq2() {
		text, err := e.Append(nil, key)
		if err != nil {
			return dst, err
		}
		if text[0] == '"' {
			text = text[1 : len(text)-1]
		}
		entries = append(entries, entry{text, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.key, b.key) })
	dst = append(dst, '{')
	for i := 0; i < len(entries) && err == nil; i++ {
		dst = append(append(append(separate(dst, i), '"'), entries[i].key...), `":`...)
		dst, err = e.Append(dst, entries[i].value)
	}
	return append(dst, '}'), err
}
