package record

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
)

// Package json would drop lower-case fields and refuse NaN, which is just what a diverging loop has to show.

// deepest ends a cycle, and keeps files within what readers of JSON take.
const deepest = 1000

// hasObjectKeys reports whether a map is saved as an object, rather than as a list of pairs.
func hasObjectKeys(t reflect.Type) bool {
	key := reflect.Zero(t.Key())
	return key.Kind() == reflect.String || key.CanInt() || key.CanUint()
}

type encoder struct {
	text []byte
	err  error
}

func (e *encoder) raw(text string) { e.text = append(e.text, text...) }

func (e *encoder) quoted(text string) {
	if !utf8.ValidString(text) {
		e.err = fmt.Errorf("JSON cannot hold the string %q, which is not UTF-8", text)
	}
	quoted, _ := json.Marshal(text)
	e.text = append(e.text, quoted...)
}

func (e *encoder) float(x float64, bits int) {
	switch {
	case math.IsInf(x, 1):
		e.raw("Infinity")
	case math.IsInf(x, -1):
		e.raw("-Infinity")
	default:
		e.text = strconv.AppendFloat(e.text, x, 'g', -1, bits) // NaN too
	}
}

func (e *encoder) list(brackets string, n int, item func(int)) {
	e.raw(brackets[:1])
	for i := 0; i < n && e.err == nil; i++ {
		if i > 0 {
			e.raw(",")
		}
		item(i)
	}
	e.raw(brackets[1:])
}

func (e *encoder) value(v reflect.Value, depth int) {
	switch v = exposed(v); {
	case depth > deepest:
		e.err = fmt.Errorf("JSON cannot hold a cycle, or values nested more than %d deep", deepest)
	case v.CanInt():
		e.text = strconv.AppendInt(e.text, v.Int(), 10)
	case v.CanUint():
		e.text = strconv.AppendUint(e.text, v.Uint(), 10)
	case v.CanFloat():
		e.float(v.Float(), v.Type().Bits())
	case v.CanComplex():
		e.list("[]", 2, func(i int) { e.float([]float64{real(v.Complex()), imag(v.Complex())}[i], 64) })
	case v.Kind() == reflect.Bool:
		e.text = strconv.AppendBool(e.text, v.Bool())
	case v.Kind() == reflect.String:
		e.quoted(v.String())
	case isOpaque(v.Type()):
		e.opaque(v)
	case v.Kind() == reflect.Struct:
		e.list("{}", v.NumField(), func(i int) {
			e.quoted(v.Type().Field(i).Name)
			e.raw(":")
			e.value(v.Field(i), depth+1)
		})
	case v.Kind() != reflect.Array && v.IsNil():
		e.raw("null")
	case v.Kind() == reflect.Array, v.Kind() == reflect.Slice:
		e.list("[]", v.Len(), func(i int) { e.value(v.Index(i), depth+1) })
	case v.Kind() == reflect.Map:
		e.entries(v, depth+1)
	case v.Kind() == reflect.Pointer:
		e.value(v.Elem(), depth+1)
	default:
		e.err = fmt.Errorf("JSON would lose the type of the %v in an interface", v.Elem().Type())
	}
}

func (e *encoder) opaque(v reflect.Value) {
	marshaler, ok := v.Addr().Interface().(encoding.TextMarshaler)
	if !ok {
		e.err = fmt.Errorf("a %v has no form as text", v.Type())
		return
	}
	text, err := marshaler.MarshalText()
	if e.quoted(string(text)); err != nil {
		e.err = err
	}
}

func (e *encoder) entries(m reflect.Value, depth int) {
	keys := keysOf(m)
	if !hasObjectKeys(m.Type()) {
		e.list("[]", len(keys), func(i int) {
			if value := m.MapIndex(keys[i]); value.IsValid() {
				e.list("[]", 2, func(half int) { e.value([]reflect.Value{keys[i], value}[half], depth) })
			} else {
				e.err = errors.New("a map has a NaN as a key")
			}
		})
		return
	}
	e.list("{}", len(keys), func(i int) {
		if key := keys[i]; key.Kind() == reflect.String {
			e.quoted(key.String())
		} else {
			e.list(`""`, 1, func(int) { e.value(key, depth) })
		}
		e.raw(":")
		e.value(m.MapIndex(keys[i]), depth)
	})
}
