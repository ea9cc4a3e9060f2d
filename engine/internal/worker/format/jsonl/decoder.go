// Package jsonl reads JSON and JSON Lines into users' rows, and writes JSON Lines.
//
// It does not use encoding/json, which would leave lower-case fields empty and
// turn null into 0 without a word, and would lengthen the build of every job.
// It follows that package's tags and its UnmarshalJSON methods.
package jsonl

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// An Unmarshaler is a type that reads its own JSON.
type Unmarshaler interface{ UnmarshalJSON(text []byte) error }

// A Decoder reads JSON texts into values of one type. It is for one goroutine.
type Decoder struct {
	scanner
	root     decodeFunc
	input    *files.Input
	arena    *scalar.Arena
	compiled map[reflect.Type]*decodeFunc
	objects  map[reflect.Type]*object
	// chosen has, for each field of the objects that are open, the key that has filled it.
	chosen []*key
	// learning is set while the session looks at the keys, and stores no values.
	learning bool
}

// A decodeFunc reads the next value into the zero value at dst.
type decodeFunc func(dst unsafe.Pointer) error

// NewDecoder returns a decoder for t. Times are tried in layout first, unless it is empty.
func NewDecoder(t reflect.Type, layout string, arena *scalar.Arena) *Decoder {
	in := new(files.Input)
	in.TimeLayout = layout
	return newDecoder(t, in, arena, false)
}

func newDecoder(t reflect.Type, in *files.Input, arena *scalar.Arena, learning bool) *Decoder {
	d := &Decoder{input: in, arena: arena, learning: learning}
	d.compiled, d.objects = map[reflect.Type]*decodeFunc{}, map[reflect.Type]*object{}
	d.root = *d.compile(t)
	return d
}

// Decode reads text into the zero value at dst.
func (d *Decoder) Decode(dst unsafe.Pointer, text []byte) error {
	d.text, d.at, d.depth, d.chosen = text, 0, 0, d.chosen[:0]
	if err := d.root(dst); err != nil {
		return err
	}
	d.peek()
	if d.at < len(text) {
		return d.unexpected("the end of the line")
	}
	return nil
}

// A valueError is a value that does not fit its field.
type valueError struct {
	path  string
	value string
	err   error
}

func (e *valueError) Unwrap() error { return e.err }

func (e *valueError) Error() string {
	if e.path == "" {
		return fmt.Sprintf("%s %v", e.value, e.err)
	}
	return fmt.Sprintf("key %q: %s %v", strings.TrimPrefix(e.path, "."), e.value, e.err)
}

// misfit blames the value that starts at an offset.
func (d *Decoder) misfit(start int, cause error) error {
	d.at = start
	raw, err := d.skip()
	if err != nil {
		return err
	}
	value := string(raw)
	if quoted := files.Quote(raw); strings.HasSuffix(quoted, "...") {
		value = quoted
	}
	return &valueError{value: value, err: cause}
}

func within(step string, err error) error {
	if e, ok := errors.AsType[*valueError](err); ok {
		e.path = step + e.path
	}
	return err
}

// compile returns a place that will hold t's function, as t may contain itself.
func (d *Decoder) compile(t reflect.Type) *decodeFunc {
	if d.compiled[t] == nil {
		d.compiled[t] = new(decodeFunc)
		*d.compiled[t] = d.withShortcut(t, d.withNull(t, d.decoderFor(t)))
	}
	return d.compiled[t]
}

// needsValue reports whether a zero t, in the place of one that is missing, would pass for a number or a time.
// tag is the key of the struct tags that may make fields optional.
func needsValue(t reflect.Type, tag string) bool {
	switch kind := scalar.KindOf(t); {
	case kind == scalar.Time:
		return true
	case scalar.Has[Unmarshaler](t):
		return false
	case t.Kind() == reflect.Array && kind == scalar.None:
		return t.Len() > 0 && needsValue(t.Elem(), tag)
	case t.Kind() == reflect.Struct && kind == scalar.None:
		return slices.ContainsFunc(rowtype.Fields(t, tag), func(f rowtype.Field) bool {
			return !f.Optional() && needsValue(f.Type, tag)
		})
	default:
		return kind.IsNumber() || kind == scalar.Duration || kind == scalar.Complex
	}
}

// RefusalOfNull returns the error for a null that another format has for a t, or nil if t stays zero.
func RefusalOfNull(t reflect.Type, tag string) error {
	kind := scalar.KindOf(t)
	if kind == scalar.String || kind == scalar.Text || kind == scalar.None && !needsValue(t, tag) {
		return nil
	}
	return fmt.Errorf("null %w", errMissing(t))
}

func errMissing(t reflect.Type) error {
	return fmt.Errorf("is a missing value, which the field cannot hold; make it a pointer, *%s, to get nil",
		gotype.Name(t))
}

// withNull leaves a value zero for null, unless that would pass for a real one.
func (d *Decoder) withNull(t reflect.Type, decode decodeFunc) decodeFunc {
	var missing error
	if !d.learning && (needsValue(t, "json") || scalar.KindOf(t) == scalar.Bool && !scalar.Has[Unmarshaler](t)) {
		missing = errMissing(t)
	}
	hasMarks := len(d.input.Missing) > 0
	return func(dst unsafe.Pointer) error {
		if d.peek() != 'n' && (!hasMarks || !d.isMarkedMissing()) {
			return decode(dst)
		}
		if missing != nil {
			return d.misfit(d.at, missing)
		}
		return d.skipInto(dst)
	}
}

// isMarkedMissing looks at the next value, and does not pass it.
func (d *Decoder) isMarkedMissing() bool {
	read, start := d.literal, d.at
	if d.peek() == '"' {
		read = d.string
	}
	text, err := read()
	d.at = start
	return err == nil && d.input.IsMarkedMissing(text)
}

func (d *Decoder) decoderFor(t reflect.Type) decodeFunc {
	switch kind := scalar.KindOf(t); {
	case d.learning && (kind != scalar.None || scalar.Has[Unmarshaler](t) || t.Kind() == reflect.Interface):
		return d.skipInto
	case scalar.Has[Unmarshaler](t) && t.PkgPath() != "time":
		return d.ownDecoder(t)
	case kind != scalar.None:
		return d.scalarDecoder(t)
	}
	switch t.Kind() {
	case reflect.Pointer:
		slab, target := scalar.NewSlab(t.Elem()), d.compile(t.Elem())
		return func(dst unsafe.Pointer) error {
			*(*unsafe.Pointer)(dst) = slab.New()
			return (*target)(*(*unsafe.Pointer)(dst))
		}
	case reflect.Struct:
		return d.opening('{', t, d.structDecoder(t))
	case reflect.Map:
		return d.opening('{', t, d.mapDecoder(t))
	case reflect.Slice, reflect.Array:
		return d.listDecoder(t)
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return d.anyDecoder()
		}
	}
	return func(unsafe.Pointer) error { return d.wrongKind(t) }
}

func (d *Decoder) wrongKind(t reflect.Type) error {
	if rowtype.IsStruct(t) && d.depth == 0 && d.peek() == '[' {
		return errArray
	}
	return d.misfit(d.at, errors.New("cannot be read as "+gotype.Name(t)))
}

func (d *Decoder) opening(bracket byte, t reflect.Type, decode decodeFunc) decodeFunc {
	return func(dst unsafe.Pointer) error {
		if d.peek() != bracket {
			return d.wrongKind(t)
		}
		return decode(dst)
	}
}

func (d *Decoder) ownDecoder(t reflect.Type) decodeFunc {
	return func(dst unsafe.Pointer) error {
		start := d.at
		raw, err := d.skip()
		if err != nil {
			return err
		}
		if err := reflect.NewAt(t, dst).Interface().(Unmarshaler).UnmarshalJSON(bytes.Clone(raw)); err != nil {
			return d.misfit(start, fmt.Errorf("is not a valid %s: %w", t.Name(), err))
		}
		return nil
	}
}

// scalarDecoder also takes a number or a bool that is stored as text, and the reverse.
func (d *Decoder) scalarDecoder(t reflect.Type) decodeFunc {
	notation := scalar.Notation{Mark: scalar.Point, Order: scalar.OrderOfLayout(d.input.TimeLayout),
		Layout: d.input.TimeLayout}
	bare := scalar.NewParser(t, notation, d.arena)
	quoted := bare
	if bare.Kind == scalar.Duration {
		bare = scalar.NewParser(reflect.TypeFor[int64](), notation, d.arena)
	}
	return func(dst unsafe.Pointer) (err error) {
		var text []byte
		start, parser := d.at, bare
		switch d.peek() {
		case '{', '[':
			return d.wrongKind(t)
		case '"':
			text, err = d.string()
			parser = quoted
			if parser.Kind.IsNumber() && bytes.IndexByte(text, ',') >= 0 {
				return d.misfit(start, errors.New("is text with a comma, which may mark decimals or thousands; "+
					"read it as a string"))
			}
		default:
			text, err = d.literal()
		}
		if err != nil {
			return err
		}
		if err := parser.Parse(dst, text); err != nil {
			return d.misfit(start, fmt.Errorf("%w%s", err, scalar.AdviseMissing(text)))
		}
		return nil
	}
}

func (d *Decoder) mapDecoder(t reflect.Type) decodeFunc {
	keys, values := scalar.NewParser(t.Key(), scalar.Notation{Mark: scalar.Point}, d.arena), d.compile(t.Elem())
	return func(dst unsafe.Pointer) error {
		if d.learning {
			return d.eachMember(func([]byte) error { return (*values)(reflect.New(t.Elem()).UnsafePointer()) })
		}
		if keys.Kind == scalar.None {
			return d.wrongKind(t)
		}
		m, key, value := reflect.MakeMap(t), reflect.New(t.Key()), reflect.New(t.Elem())
		reflect.NewAt(t, dst).Elem().Set(m)
		return d.eachMember(func(name []byte) error {
			key.Elem().SetZero()
			value.Elem().SetZero()
			if err := keys.Parse(key.UnsafePointer(), name); err != nil {
				return &valueError{value: "the key " + files.Quote(name), err: err}
			}
			if err := (*values)(value.UnsafePointer()); err != nil {
				return within("."+fmt.Sprint(key.Elem()), err)
			}
			m.SetMapIndex(key.Elem(), value.Elem())
			return nil
		})
	}
}

func (d *Decoder) listDecoder(t reflect.Type) decodeFunc {
	item, isSlice := d.compile(t.Elem()), t.Kind() == reflect.Slice
	return func(dst unsafe.Pointer) error {
		first, start, list, n := d.peek(), d.at, reflect.NewAt(t, dst).Elem(), 0
		if first == '"' && isSlice && t.Elem().Kind() == reflect.Uint8 {
			return d.base64(list)
		} else if first != '[' {
			return d.wrongKind(t)
		}
		if isSlice {
			list.Set(reflect.MakeSlice(t, 0, 0))
		}
		err := d.eachItem(func() error {
			n++
			if isSlice {
				list.Grow(1)
				list.SetLen(n)
			} else if n > list.Len() {
				_, err := d.skip()
				return err
			}
			if err := (*item)(list.Index(n - 1).Addr().UnsafePointer()); err != nil {
				return within("["+strconv.Itoa(n-1)+"]", err)
			}
			return nil
		})
		if err == nil && n != list.Len() {
			items := english.PlainPlural(n, "item")
			return d.misfit(start, fmt.Errorf("has %s, but the field is a %s", items, gotype.Name(t)))
		}
		return err
	}
}

func (d *Decoder) base64(dst reflect.Value) error {
	start := d.at
	text, err := d.string()
	if err != nil {
		return err
	}
	data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
	if err != nil {
		return d.misfit(start, errors.New("is not base64, which is how JSON holds bytes; read it as a string"))
	}
	dst.SetBytes(data)
	return nil
}

// anyDecoder gives the types that encoding/json would, but rounds no integer.
func (d *Decoder) anyDecoder() decodeFunc {
	object, list := d.compile(reflect.TypeFor[map[string]any]()), d.compile(reflect.TypeFor[[]any]())
	text := d.compile(reflect.TypeFor[string]())
	truth := d.compile(reflect.TypeFor[bool]())
	number := d.compile(reflect.TypeFor[float64]())
	return func(dst unsafe.Pointer) error {
		switch d.peek() {
		case '{':
			return decodeAs[map[string]any](*object, dst)
		case '[':
			return decodeAs[[]any](*list, dst)
		case '"':
			return decodeAs[string](*text, dst)
		case 't', 'f':
			return decodeAs[bool](*truth, dst)
		}
		start := d.at
		err := decodeAs[float64](*number, dst)
		if text := d.text[start:d.at]; len(text) > 15 && len(bytes.Trim(text, "-0123456789")) == 0 {
			*(*any)(dst), err = exactInteger(string(text)), nil
		}
		return err
	}
}

// exactInteger returns a float64 only if that is the very number, and is written with the same digits.
func exactInteger(text string) any {
	x, _ := strconv.ParseFloat(text, 64)
	if strconv.FormatFloat(x, 'f', 0, 64) == text && string(scalar.AppendFloat(nil, x, 64)) == text {
		return x
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return json.Number(text)
}

func decodeAs[T any](decode decodeFunc, dst unsafe.Pointer) error {
	var v T
	err := decode(unsafe.Pointer(&v))
	*(*any)(dst) = v
	return err
}
