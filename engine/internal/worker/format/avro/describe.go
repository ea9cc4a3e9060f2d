package avro

import (
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// An appendFunc appends the encoding of a value that is addressable. The library's own leaves out lower-case fields.
type appendFunc func(dst []byte, v reflect.Value) ([]byte, error)

// A schema is a name, a union or an object, for encoding/json.
type (
	schema any
	object map[string]schema
)

// A describer gives Go types their schemas.
type describer struct {
	records int
	outer   []reflect.Type
}

// describe takes the options in the tag of the value's field.
func (d *describer) describe(t reflect.Type, options []string) (schema, appendFunc, error) {
	s, appendPresent, err := d.present(t, options)
	if !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind()) {
		return s, appendPresent, err
	}
	return []schema{"null", s}, func(dst []byte, v reflect.Value) ([]byte, error) {
		if v.IsNil() {
			return binary.AppendVarint(dst, 0), nil
		}
		return appendPresent(binary.AppendVarint(dst, 1), v)
	}, err
}

func (d *describer) present(t reflect.Type, options []string) (schema, appendFunc, error) {
	if slices.Contains(d.outer, t) {
		return nil, nil, fmt.Errorf("%s contains itself", gotype.Name(t))
	}
	d.outer = append(d.outer, t)
	defer func() { d.outer = d.outer[:len(d.outer)-1] }()
	switch kind := scalar.KindToWrite(t); {
	case kind == scalar.Time:
		s, appendTime := describeTime(options)
		return s, appendTime, nil
	case kind != scalar.None && kind != scalar.Complex:
		s, appendScalar := describeScalar(t, kind)
		return s, appendScalar, nil
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		s, appendTarget, err := d.present(t.Elem(), options)
		return s, func(dst []byte, v reflect.Value) ([]byte, error) { return appendTarget(dst, v.Elem()) }, err
	case t.Kind() == reflect.Struct:
		return d.record(t)
	case (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8:
		return "bytes", func(dst []byte, v reflect.Value) ([]byte, error) {
			return append(binary.AppendVarint(dst, int64(v.Len())), v.Bytes()...), nil
		}, nil
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return d.list(t, options)
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return d.mapping(t, options)
	}
	return nil, nil, fmt.Errorf("Avro has no type for %s", gotype.Name(t)) //nolint:staticcheck // a name
}

func describeScalar(t reflect.Type, kind scalar.Kind) (schema, appendFunc) {
	switch {
	case kind == scalar.Bool:
		return "boolean", func(dst []byte, v reflect.Value) ([]byte, error) {
			return binary.Append(dst, binary.LittleEndian, v.Bool())
		}
	case kind == scalar.Int:
		return "long", func(dst []byte, v reflect.Value) ([]byte, error) {
			return binary.AppendVarint(dst, v.Int()), nil
		}
	case kind == scalar.Uint:
		return "long", func(dst []byte, v reflect.Value) ([]byte, error) {
			if v.Uint() > math.MaxInt64 {
				return dst, fmt.Errorf("%d does not fit Avro's integers, which are signed", v.Uint())
			}
			return binary.AppendVarint(dst, int64(v.Uint())), nil
		}
	case kind == scalar.Float && t.Bits() == 32:
		return "float", func(dst []byte, v reflect.Value) ([]byte, error) {
			return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float()))), nil
		}
	case kind == scalar.Float:
		return "double", func(dst []byte, v reflect.Value) ([]byte, error) {
			return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float())), nil
		}
	case kind == scalar.Duration:
		return "string", func(dst []byte, v reflect.Value) ([]byte, error) {
			return appendString(dst, time.Duration(v.Int()).String())
		}
	case kind == scalar.Text:
		return "string", func(dst []byte, v reflect.Value) ([]byte, error) {
			text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
			if err != nil {
				return dst, err
			}
			return appendString(dst, string(text))
		}
	}
	return "string", func(dst []byte, v reflect.Value) ([]byte, error) { return appendString(dst, v.String()) }
}

func appendString(dst []byte, s string) ([]byte, error) {
	if !utf8.ValidString(s) {
		return dst, fmt.Errorf("%s is not valid UTF-8, as Avro's strings must be; use a []byte, or strings.ToValidUTF8",
			files.Quote(s))
	}
	return append(binary.AppendVarint(dst, int64(len(s))), s...), nil
}

func describeTime(options []string) (schema, appendFunc) {
	s := object{"type": "long", "logicalType": "timestamp-micros"}
	count := func(t time.Time) (int64, error) {
		if t.Nanosecond()%1000 != 0 && !slices.Contains(options, "microsecond") {
			return 0, fmt.Errorf("%v has nanoseconds, which most readers of Avro lack; to drop them, "+
				"add the tag `avro:\",microsecond\"`", t)
		}
		return scalar.Micros(t)
	}
	if slices.Contains(options, "date") {
		s = object{"type": "int", "logicalType": "date"}
		count = func(t time.Time) (int64, error) { return scalar.DayNumber(t), nil }
	}
	return s, func(dst []byte, v reflect.Value) ([]byte, error) {
		n, err := count(*(*time.Time)(v.Addr().UnsafePointer()))
		return binary.AppendVarint(dst, n), err
	}
}

func (d *describer) record(t reflect.Type) (schema, appendFunc, error) {
	name := strings.TrimSuffix(fmt.Sprint("Row_", d.records), "_0") // each record needs a name of its own
	d.records++
	fields := rowtype.Fields(t, "avro")
	described, appends := make([]object, len(fields)), make([]appendFunc, len(fields))
	for i, f := range fields {
		s, appendField, err := d.describe(f.Type, f.Options)
		if err != nil {
			return nil, nil, fmt.Errorf("field %s: %w", f.GoName, err)
		}
		described[i], appends[i] = object{"name": strings.ReplaceAll(f.Name, ".", "_"), "type": s}, appendField
	}
	record := object{"type": "record", "name": name, "fields": described}
	return record, func(dst []byte, v reflect.Value) (_ []byte, err error) {
		for i, f := range fields {
			at := f.In(v.Addr().UnsafePointer())
			if at == nil {
				return dst, fmt.Errorf("field %s: it lies behind a nil pointer", f.GoName)
			}
			dst, err = appends[i](dst, reflect.NewAt(f.Type, at).Elem())
			if err != nil {
				return dst, fmt.Errorf("field %s: %w", f.GoName, err)
			}
		}
		return dst, nil
	}, nil
}

// appendBlock appends a list's or a map's entries after their number, and then the 0 that ends them.
func appendBlock(dst []byte, entries int, appendEntry func(dst []byte, i int) ([]byte, error)) (_ []byte, err error) {
	if entries > 0 {
		dst = binary.AppendVarint(dst, int64(entries))
	}
	for i := 0; i < entries && err == nil; i++ {
		dst, err = appendEntry(dst, i)
	}
	return append(dst, 0), err
}

func (d *describer) list(t reflect.Type, options []string) (schema, appendFunc, error) {
	items, appendItem, err := d.describe(t.Elem(), options)
	return object{"type": "array", "items": items}, func(dst []byte, v reflect.Value) ([]byte, error) {
		return appendBlock(dst, v.Len(), func(dst []byte, i int) ([]byte, error) { return appendItem(dst, v.Index(i)) })
	}, err
}

func (d *describer) mapping(t reflect.Type, options []string) (schema, appendFunc, error) {
	values, appendValue, err := d.describe(t.Elem(), options)
	value := reflect.New(t.Elem()).Elem()
	return object{"type": "map", "values": values}, func(dst []byte, v reflect.Value) ([]byte, error) {
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		return appendBlock(dst, len(keys), func(dst []byte, i int) ([]byte, error) {
			dst, err := appendString(dst, keys[i].String())
			if err != nil {
				return dst, err
			}
			value.Set(v.MapIndex(keys[i]))
			return appendValue(dst, value)
		})
	}, err
}
