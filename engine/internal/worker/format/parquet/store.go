package parquet

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A storeFunc stores a column's value in the zero value at dst. Its error completes a sentence.
type storeFunc func(dst unsafe.Pointer, v value) error

// isVerbatim reports whether a column's words or texts are values of type t as they are.
func isVerbatim(n *node, t reflect.Type) bool {
	l := leafOf(n)
	switch kind := scalar.KindOf(t); {
	case kind == scalar.Int && t.Size() == 8:
		return l.kind == scalar.Int
	case kind == scalar.Float && t.Size() == 8:
		return n.column.Type == format.Double
	}
	return scalar.KindOf(t) == scalar.String && n.column.HasTexts() && (l.kind == scalar.String || l.goType == "[]byte")
}

// storeFor returns nil if no value of the column could make sense as a t.
func (r *Rows) storeFor(l leaf, n *node, t reflect.Type) storeFunc {
	notation := scalar.Notation{Mark: scalar.LikelyPoint, Layout: r.layout, Order: scalar.OrderOfLayout(r.layout)}
	parser := scalar.NewParser(t, notation, &r.arena)
	kind, isBytes := parser.Kind, l.kind == scalar.None || l.kind == scalar.String
	_, isJSON := n.element.logicalType().(*format.JsonType)
	var text []byte
	switch {
	case isVerbatim(n, t) && kind == scalar.String:
		return func(dst unsafe.Pointer, v value) error { *(*string)(dst) = v.text; return nil }
	case isVerbatim(n, t):
		return func(dst unsafe.Pointer, v value) error { *(*uint64)(dst) = v.word; return nil }
	case l.duration != nil && kind == scalar.Duration:
		return func(dst unsafe.Pointer, v value) (err error) {
			*(*time.Duration)(dst), err = l.duration(v)
			return err
		}
	case l.whole != nil && (kind == scalar.Int || kind == scalar.Uint || kind == scalar.Duration && r.file.own):
		return func(dst unsafe.Pointer, v value) error {
			whole := l.whole(v)
			if whole < 0 && l.kind != scalar.Uint {
				return parser.SetWhole(dst, -uint64(whole), true)
			}
			return parser.SetWhole(dst, uint64(whole), false)
		}
	case l.float != nil && kind == scalar.Float && t.Bits() == 64:
		return func(dst unsafe.Pointer, v value) error { *(*float64)(dst) = l.float(v); return nil }
	case l.goType == "float32" && kind == scalar.Float:
		return func(dst unsafe.Pointer, v value) error { *(*float32)(dst) = float32(l.float(v)); return nil }
	case l.kind == scalar.Int && kind == scalar.Float && t.Bits() == 64:
		return func(dst unsafe.Pointer, v value) error { *(*float64)(dst) = float64(l.whole(v)); return nil }
	case l.time != nil && kind == scalar.Time:
		return func(dst unsafe.Pointer, v value) error { *(*time.Time)(dst) = l.time(v).UTC(); return nil }
	case l.kind == scalar.Bool && kind == scalar.Bool:
		return func(dst unsafe.Pointer, v value) error { *(*bool)(dst) = v.word != 0; return nil }
	case isBytes && kind == scalar.None && !isJSON && holdsBytes(t):
		return storeBytes(t)
	case isBytes && (kind == scalar.None && (isJSON || l.kind == scalar.String && t.Kind() != reflect.Interface) ||
		isJSON && kind != scalar.String):
		decoder := jsonl.NewDecoder(t, r.layout, &r.arena)
		return func(dst unsafe.Pointer, v value) error {
			text = append(text[:0], v.text...)
			if err := decoder.Decode(dst, text); err != nil {
				return fmt.Errorf("is not JSON for a %s: %w", gotype.Name(t), err)
			}
			return nil
		}
	case isBytes && kind != scalar.None, kind == scalar.String, kind == scalar.Text,
		l.kind.IsNumber() && (kind.IsNumber() || kind == scalar.Bool || kind == scalar.Time):
		return func(dst unsafe.Pointer, v value) error {
			text = l.text(text[:0], v)
			return parser.Parse(dst, text)
		}
	}
	return nil
}

// holdsBytes reports whether t is stored as plain bytes.
func holdsBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

func storeBytes(t reflect.Type) storeFunc {
	return func(dst unsafe.Pointer, v value) error {
		switch {
		case t.Kind() == reflect.Slice:
			*(*[]byte)(dst) = append([]byte{}, v.text...)
		case len(v.text) != t.Len():
			return fmt.Errorf("does not have the length of a %s", gotype.Name(t))
		default:
			copy(unsafe.Slice((*byte)(dst), t.Len()), v.text)
		}
		return nil
	}
}
