package vm

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A builtin stores its result, if it has one, in result.
type builtin func(in []reflect.Value, result reflect.Value)

var builtins = map[string]builtin{
	"clear": func(in []reflect.Value, _ reflect.Value) { in[0].Clear() },
	"close": func(in []reflect.Value, _ reflect.Value) { in[0].Close() },
	"delete": func(in []reflect.Value, _ reflect.Value) {
		in[0].SetMapIndex(storedKey(in[0], in[1]), reflect.Value{})
	},
	"copy":    func(in []reflect.Value, n reflect.Value) { n.SetInt(int64(reflect.Copy(in[0], in[1]))) },
	"panic":   func(in []reflect.Value, _ reflect.Value) { Raise(in[0].Interface()) },
	"recover": func([]reflect.Value, reflect.Value) {}, // in "go recover()"
	"print":   func(in []reflect.Value, _ reflect.Value) { printPlainly(in, "", "") },
	"println": func(in []reflect.Value, _ reflect.Value) { printPlainly(in, " ", "\n") },
	"real":    func(in []reflect.Value, x reflect.Value) { x.SetFloat(real(in[0].Complex())) },
	"imag":    func(in []reflect.Value, x reflect.Value) { x.SetFloat(imag(in[0].Complex())) },
	"complex": func(in []reflect.Value, z reflect.Value) { z.SetComplex(complex(in[0].Float(), in[1].Float())) },
	"min":     floatFold(func(a, b float64) float64 { return min(a, b) }),
	"max":     floatFold(func(a, b float64) float64 { return max(a, b) }),

	// Those of package unsafe.
	"Add": func(in []reflect.Value, p reflect.Value) {
		p.SetPointer(unsafe.Add(in[0].UnsafePointer(), integer(in[1])))
	},
	"Slice": func(in []reflect.Value, s reflect.Value) {
		s.Set(reflect.SliceAt(s.Type().Elem(), in[0].UnsafePointer(), integer(in[1])))
	},
	"String": func(in []reflect.Value, s reflect.Value) {
		s.SetString(unsafe.String((*byte)(in[0].UnsafePointer()), integer(in[1])))
	},
	"Sizeof":     func(in []reflect.Value, n reflect.Value) { n.SetUint(uint64(in[0].Type().Size())) },
	"Alignof":    func(in []reflect.Value, n reflect.Value) { n.SetUint(uint64(in[0].Type().Align())) },
	"SliceData":  dataPointer,
	"StringData": dataPointer,

	"ssa:wrapnilchk": func(in []reflect.Value, pointer reflect.Value) {
		pointer.Set(in[0])
		if pointer.IsNil() {
			t := pointer.Type().Elem()
			panic(runtimeError(fmt.Sprintf("value method %v.%s called using nil *%s pointer",
				t, in[2].String(), t.Name())))
		}
	},
}

// Builtin returns the builtin function called name at these types. Of min and max it has the floating-point forms.
func Builtin(name string, in, out []reflect.Type) (reflect.Value, bool) {
	body, ok := builtins[name]
	return operation(in, out, func(arguments []reflect.Value) []reflect.Value {
		if len(out) == 0 {
			body(arguments, reflect.Value{})
			return nil
		}
		result := reflect.New(out[0]).Elem()
		body(arguments, result)
		return list(result)
	}), ok
}

func floatFold(pick func(a, b float64) float64) builtin {
	return func(in []reflect.Value, result reflect.Value) {
		kept := in[0].Float()
		for _, next := range in[1:] {
			kept = pick(kept, next.Float())
		}
		result.SetFloat(kept)
	}
}

func dataPointer(in []reflect.Value, p reflect.Value) { realtype.SetWord(p, in[0].UnsafePointer()) }

func integer(v reflect.Value) int { return int(v.Convert(intType).Int()) }

// printPlainly ignores methods, as print does.
func printPlainly(values []reflect.Value, separator, end string) {
	texts := make([]string, len(values))
	for i, v := range values {
		switch v.Kind() {
		case reflect.String:
			texts[i] = v.String()
		case reflect.Interface:
			typ, data := realtype.Words(v)
			texts[i] = fmt.Sprintf("(%p,%p)", typ, data)
		case reflect.Slice:
			texts[i] = fmt.Sprintf("[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
		case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
			texts[i] = fmt.Sprintf("%#x", v.Pointer())
		default:
			texts[i] = fmt.Sprint(withoutMethods(v))
		}
	}
	fmt.Fprint(os.Stderr, strings.Join(texts, separator)+end)
}

func withoutMethods(v reflect.Value) any {
	switch {
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.Kind() == reflect.Float64:
		return v.Float()
	case v.Kind() == reflect.Bool:
		return v.Bool()
	}
	return v
}

// MakeSlice returns func(length, capacity int) slice.
func MakeSlice(slice reflect.Type) reflect.Value {
	return operation(list(intType, intType), list(slice), func(in []reflect.Value) []reflect.Value {
		length, capacity := int(in[0].Int()), int(in[1].Int())
		const addressSpace = 1 << 48
		most := math.MaxInt
		if size := int(slice.Elem().Size()); size > 0 {
			most = addressSpace / size
		}
		if length < 0 || length > most {
			panic(runtimeError("runtime error: makeslice: len out of range"))
		}
		if capacity < length || capacity > most {
			panic(runtimeError("runtime error: makeslice: cap out of range"))
		}
		return list(reflect.MakeSlice(slice, length, capacity))
	})
}

// WholeArray returns func(pointer) slice, for a pointer to an array.
func WholeArray(pointer reflect.Type) reflect.Value {
	array := pointer.Elem()
	return operation(list(pointer), list(reflect.SliceOf(array.Elem())), func(in []reflect.Value) []reflect.Value {
		return list(in[0].Elem().Slice(0, array.Len()))
	})
}

// RangeMap starts a range over a map, and returns a func that sets the variables to the next entry.
// Passing and returning nothing makes each step several times quicker.
func RangeMap(m any, ok *bool, key, element any) (next func()) {
	entries := reflect.ValueOf(m).MapRange()
	k, e := reflect.ValueOf(key).Elem(), reflect.ValueOf(element).Elem()
	return func() {
		*ok = entries.Next()
		if *ok {
			k.SetIterKey(entries)
			e.SetIterValue(entries)
		}
	}
}

// NextRune returns the rune at a byte of text, and where the next one starts.
func NextRune(text string, at int) (r rune, next int) {
	r, size := utf8.DecodeRuneInString(text[at:])
	return r, at + size
}
