package jsonl

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// withShortcut reads the commonest values in one pass, and leaves any other to decode.
func (d *Decoder) withShortcut(t reflect.Type, decode decodeFunc) decodeFunc {
	switch kind := scalar.KindOf(t); {
	case d.learning || len(d.input.Missing) > 0 || scalar.Has[Unmarshaler](t):
	case kind == scalar.Int && t.Size() == 8:
		return func(dst unsafe.Pointer) error {
			n, length := scalar.LeadingInt(d.text[d.at:])
			if !d.acceptNumber(length) {
				return decode(dst)
			}
			*(*int64)(dst) = n
			return nil
		}
	case kind == scalar.Float && t.Size() == 8:
		return func(dst unsafe.Pointer) error {
			x, length := scalar.LeadingFloat(d.text[d.at:], scalar.Point)
			if !d.acceptNumber(length) {
				return decode(dst)
			}
			*(*float64)(dst) = x
			return nil
		}
	case kind == scalar.String:
		return func(dst unsafe.Pointer) error {
			if d.at == len(d.text) || d.text[d.at] != '"' {
				return decode(dst)
			}
			text, err := d.string()
			*(*string)(dst) = d.arena.String(text)
			return err
		}
	}
	return decode
}

// acceptNumber passes some digits, with their sign and point, if they are a whole value and JSON allows their form.
func (s *scanner) acceptNumber(length int) bool {
	rest := s.text[s.at:]
	if length == 0 || length == len(rest) || rest[length] != ',' && rest[length] != '}' && rest[length] != ']' ||
		rest[length-1] == '.' {
		return false
	}
	if rest[0] == '-' {
		rest = rest[1:]
	}
	if rest[0] == '.' || rest[0] == '0' && rest[1]-'0' <= 9 {
		return false
	}
	s.at += length
	return true
}
