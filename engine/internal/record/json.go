package record

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/lazy"
)

// Package json reads and writes the text. Given a whole state it would drop lower-case fields, call the users'
// methods, and refuse NaN, which is just what a diverging loop has to show. So it gets plain copies, and
// numbers that no float has stand in for the words that files hold.
var (
	wordsToNumbers = map[string]string{"NaN": "0e999", "Infinity": "1e999", "-Infinity": "-1e999"}
	numbersToWords = map[string]string{"0e999": "NaN", "1e999": "Infinity", "-1e999": "-Infinity"}
	stringOrWord   = lazy.Regexp(`"(?:[^"\\]|\\.)*"|-?\w+`)
)

// swap replaces words, but not in strings.
func swap(line []byte, replacements map[string]string) []byte {
	for word, replacement := range replacements {
		if bytes.Contains(line, []byte(word)) {
			line = stringOrWord().ReplaceAllFunc(line, func(token []byte) []byte {
				if string(token) == word {
					return []byte(replacement)
				}
				return token
			})
		}
	}
	return line
}

// deepest ends a cycle, and keeps files within what readers of JSON take.
const deepest = 1000

// An encoder makes plain copies. It keeps the first error.
type encoder struct {
	// objects has, for a struct, one with the same names in JSON and fields of type any.
	objects map[reflect.Type]reflect.Type
	err     error
}

func (e *encoder) plain(v reflect.Value, depth int) any {
	v = reflection.Exposed(v)
	switch {
	case e.err != nil:
	case depth > deepest:
		e.err = fmt.Errorf("JSON cannot hold a cycle, or values nested more than %d deep", deepest)
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return number(v.Float(), v.Type().Bits())
	case v.CanComplex():
		return []any{number(real(v.Complex()), 64), number(imag(v.Complex()), 64)}
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		e.err = fmt.Errorf("JSON cannot hold the string %q, which is not UTF-8", v.String())
	case v.Kind() == reflect.String:
		return v.String()
	case isOpaque(v.Type()):
		return e.text(v)
	case v.Kind() == reflect.Struct:
		return e.object(v, depth+1)
	case v.Kind() != reflect.Array && v.IsNil():
	case v.Kind() == reflect.Array, v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = e.plain(v.Index(i), depth+1)
		}
		return items
	case v.Kind() == reflect.Map:
		return e.entries(v, depth+1)
	case v.Kind() == reflect.Pointer:
		return e.plain(v.Elem(), depth+1)
	default:
		e.err = fmt.Errorf("JSON would lose the type of the %v in an interface", v.Elem().Type())
	}
	return nil
}

func number(x float64, bits int) json.Number {
	switch {
	case math.IsNaN(x):
		return "0e999"
	case math.IsInf(x, 0):
		return json.Number(fmt.Sprint(math.Copysign(1, x), "e999"))
	}
	return json.Number(strconv.FormatFloat(x, 'g', -1, bits))
}

func (e *encoder) text(v reflect.Value) encoding.TextMarshaler {
	marshaler, ok := v.Addr().Interface().(encoding.TextMarshaler)
	if !ok {
		e.err = fmt.Errorf("a %v has no form as text", v.Type())
	}
	return struct{ encoding.TextMarshaler }{marshaler} // which hides a MarshalJSON
}

func (e *encoder) object(v reflect.Value, depth int) any {
	t := v.Type()
	if e.objects[t] == nil {
		fields := make([]reflect.StructField, t.NumField())
		for i := range fields {
			tag := reflect.StructTag(`json:"` + t.Field(i).Name + `"`)
			fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: reflect.TypeFor[any](), Tag: tag}
		}
		e.objects[t] = reflect.StructOf(fields)
	}
	object := reflect.New(e.objects[t]).Elem()
	for i := range t.NumField() {
		*object.Field(i).Addr().Interface().(*any) = e.plain(v.Field(i), depth)
	}
	return object.Interface()
}

// entries returns an object if the map's keys are strings or integers, and otherwise a list of pairs.
func (e *encoder) entries(m reflect.Value, depth int) any {
	zero := reflect.Zero(m.Type().Key())
	if zero.Kind() == reflect.String || zero.CanInt() || zero.CanUint() {
		object := map[string]any{}
		for key, value := range m.Seq2() {
			object[fmt.Sprint(e.plain(key, depth))] = e.plain(value, depth)
		}
		return object
	}
	pairs := [][2]any{}
	for _, key := range keysOf(m) {
		if !m.MapIndex(key).IsValid() {
			e.err = errors.New("a map has a NaN as a key")
			break
		}
		pairs = append(pairs, [2]any{e.plain(key, depth), e.plain(m.MapIndex(key), depth)})
	}
	return pairs
}

// fill sets v, which is zero, from what package json has read with UseNumber.
func fill(v reflect.Value, read any) (err error) {
	v = reflection.Exposed(v)
	kind := v.Kind()
	text, isText := read.(string) // as which a map's key comes, whatever its type
	if number, ok := read.(json.Number); ok {
		text = cmp.Or(numbersToWords[string(number)], string(number))
	}
	list, isList := read.([]any)
	object, isObject := read.(map[string]any)
	mayBeNil := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
	switch {
	case read == nil && mayBeNil:
		return nil
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return fill(v.Elem(), read)
	case kind == reflect.Bool && reflect.TypeOf(read) == reflect.TypeFor[bool](), kind == reflect.String && isText:
		v.Set(reflect.ValueOf(read).Convert(v.Type()))
		return nil
	case !isList && !isObject && fillText(v, text):
		return nil
	case v.CanComplex():
		var parts [2]float64
		err = fill(reflect.ValueOf(&parts).Elem(), read)
		v.SetComplex(complex(parts[0], parts[1]))
		return err
	case isList && (kind == reflect.Slice || kind == reflect.Array && v.Len() == len(list)):
		if kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(list), len(list)))
		}
		for i := 0; i < len(list) && err == nil; i++ {
			err = fill(v.Index(i), list[i])
		}
		return err
	case isObject && kind == reflect.Struct:
		return fillFields(v, object)
	case (isList || isObject) && kind == reflect.Map:
		for key, value := range object {
			list = append(list, []any{key, value})
		}
		return fillEntries(v, list)
	}
	return fmt.Errorf("%.40s is no %v", fmt.Sprint(read), v.Type())
}

// fillText reports whether v is a number or a library's value, and the text is one of its type.
func fillText(v reflect.Value, text string) bool {
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err == nil
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(x)
		return err == nil
	}
	unmarshaler, ok := v.Addr().Interface().(encoding.TextUnmarshaler)
	return ok && isOpaque(v.Type()) && unmarshaler.UnmarshalText([]byte(text)) == nil
}

func fillFields(v reflect.Value, object map[string]any) error {
	for field, value := range v.Fields() {
		member, found := object[field.Name]
		if field.Name == "_" {
			continue
		}
		if !found {
			return fmt.Errorf("the field %s is missing", field.Name)
		}
		if err := fill(value, member); err != nil {
			return err
		}
	}
	return nil
}

func fillEntries(m reflect.Value, pairs []any) error {
	m.Set(reflect.MakeMap(m.Type()))
	for _, item := range pairs {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return fmt.Errorf("%.40s is no pair of a key and a value", fmt.Sprint(item))
		}
		key, value := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
		if err := cmp.Or(fill(key, pair[0]), fill(value, pair[1])); err != nil {
			return err
		}
		m.SetMapIndex(key, value)
	}
	return nil
}
