package parquet

import (
	"encoding"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	pq "github.com/parquet-go/parquet-go"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
)

// A row group is the unit of parallel reading, and is held in memory until it is full.
const (
	groupRows  = 128 << 10
	groupBytes = 64 << 20
)

// A Writer writes users' rows as a Parquet file.
type Writer struct {
	file       *pq.GenericWriter[any]
	json       *jsonl.Encoder
	shred      shredFunc
	columns    [][]pq.Value // of the current batch
	rows, size int          // of the current row group
}

// NewEncoder writes a whole file. What Parquet has no type for, such as an interface or a recursive type, goes into a JSON column.
func (Format) NewEncoder(out io.Writer, _ *files.Output, rowType reflect.Type, _ bool) (files.Encoder, error) {
	w := &Writer{json: jsonl.NewEncoder("")}
	fields := rowtype.Columns(rowType)
	if rowtype.IsStruct(rowType) {
		fields = rowtype.Fields(rowType, "parquet")
	}
	var root pq.Node
	root, w.shred = w.structure(fields, place{outer: []reflect.Type{rowtype.Target(rowType)}})
	w.file = pq.NewGenericWriter[any](out, pq.NewSchema("schema", root), pq.Compression(&pq.Snappy), pq.DataPageVersion(1),
		pq.DefaultEncodingFor(pq.ByteArray, &pq.Plain), pq.KeyValueMetadata(writerKey, writerVersion))
	return w, nil
}

// Write adds a row, which must stay as it is until EndBatch.
func (w *Writer) Write(row unsafe.Pointer) error {
	w.rows++
	return w.shred(row, 0)
}

// EndBatch hands the rows so far to the library, a column at a time.
func (w *Writer) EndBatch() error {
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.columns[i]); err != nil {
			return err
		}
		w.columns[i] = w.columns[i][:0]
	}
	if w.rows < groupRows && w.size < groupBytes {
		return nil
	}
	w.rows, w.size = 0, 0
	return w.file.Flush()
}

// Flush writes the last rows and the footer.
func (w *Writer) Flush() error { return w.file.Close() }

// A shredFunc adds the value at src to the columns below it, starting at a repetition level.
type shredFunc func(src unsafe.Pointer, repetition int) error

// A place is where a value stands in the schema. The type node explains the levels.
type place struct {
	defined, repetition int
	outer               []reflect.Type
	micros              bool // its field asks for times in microseconds
}

// describe returns the schema and the shredFunc for t, and adds its columns.
func (w *Writer) describe(t reflect.Type, at place) (pq.Node, shredFunc) {
	kind := scalar.KindToWrite(t)
	nullable := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, t.Kind())
	if !nullable && kind != scalar.Time {
		return w.present(t, at)
	}
	first, outside := len(w.columns), at.defined
	at.defined++
	n, shred := w.present(t, at)
	null := w.placeholder(first, outside)
	return pq.Optional(n), func(src unsafe.Pointer, repetition int) error {
		if nullable && *(*unsafe.Pointer)(src) == nil || !nullable && (*time.Time)(src).IsZero() {
			return null(src, repetition)
		}
		return shred(src, repetition)
	}
}

// placeholder marks a null or an empty list in the columns added since first.
func (w *Writer) placeholder(first, defined int) shredFunc {
	end := len(w.columns)
	return func(_ unsafe.Pointer, repetition int) error {
		for i := first; i < end; i++ {
			w.columns[i] = append(w.columns[i], pq.NullValue().Level(repetition, defined, i))
		}
		return nil
	}
}

func (w *Writer) present(t reflect.Type, at place) (pq.Node, shredFunc) {
	if scalar.KindToWrite(t) != scalar.None || holdsBytes(t) || slices.Contains(at.outer, t) {
		return w.leaf(t, at)
	}
	at.outer = append(slices.Clip(at.outer), t)
	switch t.Kind() {
	case reflect.Pointer:
		if t.Elem().Kind() != reflect.Pointer {
			n, shred := w.present(t.Elem(), at)
			return n, func(src unsafe.Pointer, repetition int) error { return shred(*(*unsafe.Pointer)(src), repetition) }
		}
	case reflect.Struct:
		if fields := rowtype.Fields(t, "parquet"); len(fields) > 0 {
			return w.structure(fields, at)
		}
	case reflect.Slice, reflect.Array:
		return w.list(t, at)
	case reflect.Map:
		if key := scalar.KindToWrite(t.Key()); key != scalar.None && key != scalar.Time {
			return w.mapping(t, at)
		}
	}
	return w.leaf(t, at)
}

func (w *Writer) structure(fields []rowtype.Field, at place) (pq.Node, shredFunc) {
	group := orderedGroup{Group: pq.Group{}}
	shreds := make([]shredFunc, len(fields))
	for i, f := range fields {
		at.micros = f.HasOption("microsecond")
		group.Group[f.Name], shreds[i] = w.describe(f.Type, at)
		group.fields = append(group.fields, pq.Group{f.Name: group.Group[f.Name]}.Fields()[0])
	}
	return group, func(src unsafe.Pointer, repetition int) error {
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

// An orderedGroup keeps a struct's order, where the library's group sorts by name.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

func (g orderedGroup) Fields() []pq.Field { return g.fields }

func (at place) entry() place {
	at.defined, at.repetition = at.defined+1, at.repetition+1
	return at
}

func (w *Writer) list(t reflect.Type, at place) (pq.Node, shredFunc) {
	first := len(w.columns)
	item, shred := w.describe(t.Elem(), at.entry())
	empty := w.placeholder(first, at.defined)
	return pq.List(item), func(src unsafe.Pointer, repetition int) (err error) {
		list := reflect.NewAt(t, src).Elem()
		if list.Len() == 0 {
			return empty(src, repetition)
		}
		for i := 0; i < list.Len() && err == nil; i++ {
			err, repetition = shred(list.Index(i).Addr().UnsafePointer(), repetition), at.repetition+1
		}
		return err
	}
}

func (w *Writer) mapping(t reflect.Type, at place) (pq.Node, shredFunc) {
	first := len(w.columns)
	keyNode, shredKey := w.present(t.Key(), at.entry())
	valueNode, shredValue := w.describe(t.Elem(), at.entry())
	empty := w.placeholder(first, at.defined)
	return pq.Map(keyNode, valueNode), func(src unsafe.Pointer, repetition int) error {
		m := reflect.NewAt(t, src).Elem()
		if m.Len() == 0 {
			return empty(src, repetition)
		}
		for entries := m.MapRange(); entries.Next(); repetition = at.repetition + 1 {
			// The columns refer to these copies until they are written.
			key, value := reflect.New(t.Key()), reflect.New(t.Elem())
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

func (w *Writer) leaf(t reflect.Type, at place) (pq.Node, shredFunc) {
	n, convert := w.converter(t, at.micros)
	column := len(w.columns)
	w.columns = append(w.columns, nil)
	return n, func(src unsafe.Pointer, repetition int) error {
		v, err := convert(reflect.NewAt(t, src).Elem())
		if w.size += 8; v.Kind() == pq.ByteArray {
			w.size += len(v.ByteArray())
		}
		w.columns[column] = append(w.columns[column], v.Level(repetition, at.defined, column))
		return err
	}
}

type convertFunc func(v reflect.Value) (pq.Value, error)

func (w *Writer) converter(t reflect.Type, micros bool) (pq.Node, convertFunc) {
	switch kind := scalar.KindToWrite(t); {
	case kind == scalar.Bool:
		return pq.Leaf(pq.BooleanType), func(v reflect.Value) (pq.Value, error) { return pq.BooleanValue(v.Bool()), nil }
	case kind == scalar.Int || kind == scalar.Duration:
		return pq.Int(t.Bits()), func(v reflect.Value) (pq.Value, error) { return wholeValue(v.Int(), t), nil }
	case kind == scalar.Uint:
		return pq.Uint(t.Bits()), func(v reflect.Value) (pq.Value, error) { return wholeValue(int64(v.Uint()), t), nil }
	case kind == scalar.Float && t.Bits() == 32:
		return pq.Leaf(pq.FloatType), func(v reflect.Value) (pq.Value, error) { return pq.FloatValue(float32(v.Float())), nil }
	case kind == scalar.Float:
		return pq.Leaf(pq.DoubleType), func(v reflect.Value) (pq.Value, error) { return pq.DoubleValue(v.Float()), nil }
	case kind == scalar.Time && micros:
		return pq.Timestamp(pq.Microsecond), func(v reflect.Value) (pq.Value, error) { return pq.Int64Value(timeIn(v).UnixMicro()), nil }
	case kind == scalar.Time:
		return pq.Timestamp(pq.Nanosecond), nanosValue
	case kind == scalar.String:
		return pq.String(), stringValue
	case kind == scalar.Text:
		return pq.String(), func(v reflect.Value) (pq.Value, error) {
			text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
			return pq.ByteArrayValue(text), err
		}
	case holdsBytes(t):
		return pq.Leaf(pq.ByteArrayType), func(v reflect.Value) (pq.Value, error) { return pq.ByteArrayValue(v.Bytes()), nil }
	}
	return pq.JSON(), func(v reflect.Value) (pq.Value, error) {
		text, err := w.json.Append(nil, v)
		return pq.ByteArrayValue(text), err
	}
}

func wholeValue(n int64, t reflect.Type) pq.Value {
	if t.Size() < 8 {
		return pq.Int32Value(int32(n))
	}
	return pq.Int64Value(n)
}

func timeIn(v reflect.Value) time.Time { return *(*time.Time)(v.Addr().UnsafePointer()) }

func nanosValue(v reflect.Value) (pq.Value, error) {
	t := timeIn(v)
	if t.Before(time.Unix(0, math.MinInt64)) || t.After(time.Unix(0, math.MaxInt64)) {
		return pq.Value{}, fmt.Errorf("%v lies outside the years 1678 to 2261, which nanoseconds can count; add the tag `parquet:\",microsecond\"`", t)
	}
	return pq.Int64Value(t.UnixNano()), nil
}

func stringValue(v reflect.Value) (pq.Value, error) {
	s := v.String()
	if !utf8.ValidString(s) {
		return pq.Value{}, fmt.Errorf("%s is not valid UTF-8, as Parquet's strings must be; use a []byte, or strings.ToValidUTF8", files.Quote(s))
	}
	return pq.ByteArrayValue(unsafe.Slice(unsafe.StringData(s), len(s))), nil
}
