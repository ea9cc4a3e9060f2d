package parquet

import (
	"encoding"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A shredFunc adds the value at src to the columns below it, starting at a repetition level.
type shredFunc func(src unsafe.Pointer, repetition int32) error

// A place is where a value stands in the schema. The type node explains the levels.
type place struct {
	path                []string
	defined, repetition int32
	outer               []reflect.Type
	options             []string // of its field's tag
}

// enter adds an element to the schema. The methods below describe the latest one.
func (e *encoder) enter(name string, repetition format.FieldRepetitionType, at place) place {
	e.footer.Schema = append(e.footer.Schema, format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition)})
	at.path = append(slices.Clip(at.path), name)
	if repetition != format.Required {
		at.defined++
	}
	if repetition == format.Repeated {
		at.repetition++
	}
	return at
}

func (e *encoder) latest() *format.SchemaElement { return &e.footer.Schema[len(e.footer.Schema)-1] }

// annotate gives the latest element a type in both spellings, since some readers know only the older.
func (e *encoder) annotate(logical format.LogicalTypeValue, old deprecated.ConvertedType) {
	e.latest().LogicalType.Value = logical
	e.latest().ConvertedType.Set(old)
}

// describe adds the elements and columns for a t, and returns its shredFunc.
func (e *encoder) describe(name string, t reflect.Type, at place) shredFunc {
	kind := t.Kind()
	nullable := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
	if !nullable && scalar.KindToWrite(t) != scalar.Time {
		return e.present(t, e.enter(name, format.Required, at))
	}
	first := len(e.columns)
	shred := e.present(t, e.enter(name, format.Optional, at))
	null := e.placeholder(first, at.defined)
	return func(src unsafe.Pointer, repetition int32) error {
		if nullable && *(*unsafe.Pointer)(src) == nil || !nullable && (*time.Time)(src).IsZero() {
			return null(src, repetition)
		}
		return shred(src, repetition)
	}
}

// placeholder marks a null or an empty list in the columns added since first.
func (e *encoder) placeholder(first int, defined int32) shredFunc {
	columns := slices.Clone(e.columns[first:])
	return func(_ unsafe.Pointer, repetition int32) error {
		for _, c := range columns {
			c.AddNull(repetition, defined)
		}
		return nil
	}
}

// present writes what Parquet has no type for, such as an interface or a recursive type, as JSON.
func (e *encoder) present(t reflect.Type, at place) shredFunc {
	if scalar.KindToWrite(t) != scalar.None || holdsBytes(t) ||
		slices.Contains(at.outer, t) || len(at.path) > deepestSchema-2 {
		return e.leaf(t, at)
	}
	at.outer = append(slices.Clip(at.outer), t)
	switch t.Kind() {
	case reflect.Pointer:
		if t.Elem().Kind() != reflect.Pointer {
			shred := e.present(t.Elem(), at)
			return func(src unsafe.Pointer, repetition int32) error {
				return shred(*(*unsafe.Pointer)(src), repetition)
			}
		}
	case reflect.Struct:
		if fields := rowtype.Fields(t, "parquet"); len(fields) > 0 {
			return e.structure(fields, at)
		}
	case reflect.Slice, reflect.Array:
		return e.list(t, at)
	case reflect.Map:
		if key := scalar.KindToWrite(t.Key()); key != scalar.None && key != scalar.Time {
			return e.mapping(t, at)
		}
	}
	return e.leaf(t, at)
}

func (e *encoder) structure(fields []rowtype.Field, at place) shredFunc {
	e.latest().NumChildren.Set(int32(len(fields)))
	shreds := make([]shredFunc, len(fields))
	for i, f := range fields {
		at.options = f.Options
		shreds[i] = e.describe(f.Name, f.Type, at)
	}
	return func(src unsafe.Pointer, repetition int32) error {
		for i, shred := range shreds {
			field := fields[i].In(src)
			if field == nil {
				return fmt.Errorf("field %s: it lies behind a nil pointer", fields[i].GoName)
			}
			if err := shred(field, repetition); err != nil {
				return fmt.Errorf("field %s: %w", fields[i].GoName, err)
			}
		}
		return nil
	}
}

// entries adds the repeated group that a list or a map has.
func (e *encoder) entries(name string, parts int32, at place) place {
	e.latest().NumChildren.Set(1)
	entry := e.enter(name, format.Repeated, at)
	e.latest().NumChildren.Set(parts)
	return entry
}

func (e *encoder) list(t reflect.Type, at place) shredFunc {
	e.annotate(new(format.ListType), deprecated.List)
	first, size := len(e.columns), t.Elem().Size()
	shred := e.describe("element", t.Elem(), e.entries("list", 1, at))
	empty := e.placeholder(first, at.defined)
	return func(src unsafe.Pointer, repetition int32) (err error) {
		list := reflect.NewAt(t, src).Elem()
		if list.Len() == 0 {
			return empty(src, repetition)
		}
		items := list.Index(0).Addr().UnsafePointer()
		for i := 0; i < list.Len() && err == nil; i++ {
			err = shred(unsafe.Add(items, uintptr(i)*size), repetition)
			repetition = at.repetition + 1
		}
		return err
	}
}

func (e *encoder) mapping(t reflect.Type, at place) shredFunc {
	e.annotate(new(format.MapType), deprecated.Map)
	first, entry := len(e.columns), e.entries("key_value", 2, at)
	shredKey := e.present(t.Key(), e.enter("key", format.Required, entry))
	shredValue := e.describe("value", t.Elem(), entry)
	empty := e.placeholder(first, at.defined)
	key, value := reflect.New(t.Key()), reflect.New(t.Elem())
	return func(src unsafe.Pointer, repetition int32) error {
		m := reflect.NewAt(t, src).Elem()
		if m.Len() == 0 {
			return empty(src, repetition)
		}
		for entries := m.MapRange(); entries.Next(); repetition = entry.repetition {
			key.Elem().SetIterKey(entries)
			value.Elem().SetIterValue(entries)
			if err := shredKey(key.UnsafePointer(), repetition); err != nil {
				return err
			}
			if err := shredValue(value.UnsafePointer(), repetition); err != nil {
				return err
			}
		}
		return nil
	}
}

func (e *encoder) leaf(t reflect.Type, at place) shredFunc {
	c := &column{path: at.path}
	c.MaxDefinition, c.MaxRepetition = at.defined, at.repetition
	e.columns = append(e.columns, c)
	var shred shredFunc
	switch kind := scalar.KindToWrite(t); kind {
	case scalar.Bool:
		c.Type, shred = format.Boolean, shredWord[uint8](c)
	case scalar.Int, scalar.Uint, scalar.Duration:
		c.Type, shred = e.integer(c, t.Bits(), kind != scalar.Uint)
	case scalar.Float:
		c.Type, shred = format.Double, shredWord[uint64](c)
		if t.Bits() == 32 {
			c.Type, shred = format.Float, shredWord[uint32](c)
		}
	case scalar.Time:
		c.Type, shred = e.instant(c, at.options)
	default:
		c.Type, shred = format.ByteArray, e.text(c, t)
	}
	e.latest().Type.Set(c.Type)
	return shred
}

func shredWord[T int8 | int16 | uint8 | uint16 | uint32 | uint64](c *column) shredFunc {
	return func(src unsafe.Pointer, repetition int32) error {
		c.AddWord(repetition, uint64(*(*T)(src)))
		return nil
	}
}

func (e *encoder) integer(c *column, width int, signed bool) (format.Type, shredFunc) {
	old := deprecated.Uint8
	if signed {
		old = deprecated.Int8
	}
	e.annotate(&format.IntType{BitWidth: int8(width), IsSigned: signed},
		old+deprecated.ConvertedType(bits.Len(uint(width/16))))
	c.Unsigned = !signed
	switch {
	case width == 64:
		return format.Int64, shredWord[uint64](c)
	case width == 32:
		return format.Int32, shredWord[uint32](c)
	case width == 16 && signed:
		return format.Int32, shredWord[int16](c)
	case width == 16:
		return format.Int32, shredWord[uint16](c)
	case signed:
		return format.Int32, shredWord[int8](c)
	}
	return format.Int32, shredWord[uint8](c)
}

func (e *encoder) instant(c *column, options []string) (format.Type, shredFunc) {
	if slices.Contains(options, "date") {
		e.annotate(new(format.DateType), deprecated.Date)
		return format.Int32, func(src unsafe.Pointer, repetition int32) error {
			c.AddWord(repetition, uint64(scalar.DayNumber(*(*time.Time)(src))))
			return nil
		}
	}
	e.annotate(timestampType(new(format.MicroSeconds)).Value, deprecated.TimestampMicros)
	if slices.Contains(options, "microsecond") {
		return format.Int64, func(src unsafe.Pointer, repetition int32) error {
			return c.addMicros(repetition, *(*time.Time)(src))
		}
	}
	return format.Int64, func(src unsafe.Pointer, repetition int32) error {
		return c.addTime(repetition, *(*time.Time)(src))
	}
}

func (e *encoder) text(c *column, t reflect.Type) shredFunc {
	var render func(v reflect.Value) ([]byte, error)
	switch kind := scalar.KindToWrite(t); {
	case kind == scalar.String:
		e.annotate(new(format.StringType), deprecated.UTF8)
		return func(src unsafe.Pointer, repetition int32) error {
			s := *(*string)(src)
			if !utf8.ValidString(s) {
				return fmt.Errorf("%s is not valid UTF-8, as Parquet's strings must be; "+
					"use a []byte, or strings.ToValidUTF8", files.Quote(s))
			}
			c.AddText(repetition, s)
			return nil
		}
	case kind == scalar.Text:
		e.annotate(new(format.StringType), deprecated.UTF8)
		render = func(v reflect.Value) ([]byte, error) {
			return v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
		}
	case holdsBytes(t):
		render = func(v reflect.Value) ([]byte, error) { return v.Bytes(), nil }
	default:
		e.annotate(new(format.JsonType), deprecated.Json)
		render = func(v reflect.Value) ([]byte, error) { return e.json.Append(nil, v) }
	}
	return func(src unsafe.Pointer, repetition int32) error {
		text, err := render(reflect.NewAt(t, src).Elem())
		c.AddText(repetition, unsafe.String(unsafe.SliceData(text), len(text)))
		return err
	}
}
