// Package scalar reads single values as people and spreadsheets write them.
// Where a text has two readings, it takes the one that the column is known to
// use, or else says which option settles it.
package scalar

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unsafe"
)

// A Notation is how a column writes its numbers and dates.
type Notation struct {
	Mark   Mark
	Order  Order
	Layout string // for time.Parse, tried before the usual spellings
}

// A Kind is a class of types that are read from text alike.
type Kind uint8

// The kinds.
const (
	None Kind = iota // a type that is made of several values
	String
	Bool
	Int
	Uint
	Float
	Complex
	Time
	Duration
	Text // a type with its own text form
)

// KindOf classifies t for reading.
func KindOf(t reflect.Type) Kind { return classify(t, Has[encoding.TextUnmarshaler](t)) }

// KindToWrite classifies t for writing.
func KindToWrite(t reflect.Type) Kind { return classify(t, Has[encoding.TextMarshaler](t)) }

func classify(t reflect.Type, hasOwnText bool) Kind {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]()) &&
		(t.PkgPath() == "time" || !hasOwnText):
		return Time
	case t == reflect.TypeFor[time.Duration]():
		return Duration
	case hasOwnText:
		return Text
	case t.Kind() == reflect.String:
		return String
	case t.Kind() == reflect.Bool:
		return Bool
	case zero.CanInt():
		return Int
	case zero.CanUint():
		return Uint
	case zero.CanFloat():
		return Float
	case zero.CanComplex():
		return Complex
	}
	return None
}

// IsNumber reports whether values of the kind are written with a decimal mark.
func (k Kind) IsNumber() bool { return k == Int || k == Uint || k == Float }

// Has reports whether *t has the methods of I. A struct that embeds a type with
// those methods does not count: they would cover only that one field.
func Has[I any](t reflect.Type) bool {
	methods := reflect.TypeFor[I]()
	if !reflect.PointerTo(t).Implements(methods) {
		return false
	}
	for i := 0; t.Kind() == reflect.Struct && t.NumField() > 1 && i < t.NumField(); i++ {
		f := t.Field(i)
		if f.Anonymous && (f.Type.Implements(methods) || reflect.PointerTo(f.Type).Implements(methods)) {
			return false
		}
	}
	return true
}

// A Parser reads values of one type. It is for one goroutine.
type Parser struct {
	Kind Kind
	typ  reflect.Type
	size uintptr
	timeParser
	arena *Arena
}

// NewParser returns a parser for t, whose strings go into arena.
func NewParser(t reflect.Type, notation Notation, arena *Arena) *Parser {
	return &Parser{Kind: KindOf(t), typ: t, size: t.Size(), timeParser: timeParser{Notation: notation}, arena: arena}
}

// Parse stores the value of text at dst. Its errors complete a sentence that
// starts with the text: "is not a number".
func (p *Parser) Parse(dst unsafe.Pointer, text []byte) (err error) {
	switch {
	case p.Kind == String:
		*(*string)(dst) = p.arena.String(text)
	case p.Kind == Float && p.size == 8:
		x, length := LeadingFloat(text, p.Mark)
		if length == 0 || length < len(text) {
			x, err = parseFloat(text, p.Mark, 64)
		}
		*(*float64)(dst) = x
	case p.Kind == Int || p.Kind == Uint:
		if n, length := LeadingInt(text); length > 0 && length == len(text) {
			return p.SetWhole(dst, uint64(max(n, -n)), n < 0)
		}
		magnitude, negative, err := parseWhole(text, p.Mark)
		if err != nil {
			return err
		}
		return p.SetWhole(dst, magnitude, negative)
	default:
		return p.parseOther(dst, text)
	}
	return err
}

func (p *Parser) parseOther(dst unsafe.Pointer, text []byte) (err error) {
	switch p.Kind {
	case Float:
		x, err := parseFloat(text, p.Mark, 32)
		*(*float32)(dst) = float32(x)
		return err
	case Bool:
		*(*bool)(dst), err = parseBool(text)
	case Time:
		*(*time.Time)(dst), err = p.parse(text)
	case Duration:
		*(*time.Duration)(dst), err = parseDuration(text)
	case Complex:
		z, err := strconv.ParseComplex(string(text), p.typ.Bits())
		if err != nil {
			return errNumber
		}
		reflect.NewAt(p.typ, dst).Elem().SetComplex(z)
	case Text:
		target := reflect.NewAt(p.typ, dst).Interface().(encoding.TextUnmarshaler)
		if err := target.UnmarshalText(bytes.Clone(text)); err != nil {
			return fmt.Errorf("is not a valid %s: %w", p.typ.Name(), err)
		}
	}
	return err
}

// SetWhole stores a whole number at dst, if the parser's integer type can hold it.
func (p *Parser) SetWhole(dst unsafe.Pointer, magnitude uint64, negative bool) error {
	largest := uint64(math.MaxUint64) >> (64 - 8*p.size)
	switch {
	case p.Kind == Uint && negative:
		largest = 0
	case p.Kind != Uint && negative:
		largest = largest/2 + 1
	case p.Kind != Uint:
		largest /= 2
	}
	if magnitude > largest {
		return errRange
	}
	if negative {
		magnitude = -magnitude
	}
	switch p.size {
	case 1:
		*(*uint8)(dst) = uint8(magnitude)
	case 2:
		*(*uint16)(dst) = uint16(magnitude)
	case 4:
		*(*uint32)(dst) = uint32(magnitude)
	default:
		*(*uint64)(dst) = magnitude
	}
	return nil
}

var (
	truths  = [...]string{"true", "false", "1", "0", "yes", "no", "t", "f", "y", "n"}
	errBool = errors.New("is not true or false")
)

func parseBool(text []byte) (bool, error) {
	for i, word := range truths {
		if strings.EqualFold(view(text), word) {
			return i%2 == 0, nil
		}
	}
	return false, errBool
}

// IsMissing reports whether text is empty, or a word that stands for no value.
func IsMissing(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	if first := text[0]; len(text) > 4 || first|0x20 != 'n' && first != '#' {
		return false
	}
	word := view(text)
	return strings.EqualFold(word, "NA") || strings.EqualFold(word, "N/A") || strings.EqualFold(word, "NULL") ||
		word == "#N/A"
}

// AdviseMissing returns the end of a message about text that could not be read,
// if that may be a mark of a missing value.
func AdviseMissing(text []byte) string {
	isWord := slices.Contains([]string{"none", "nil", "nan", "nat", "missing", "unknown", "n.a.", `\n`},
		strings.ToLower(string(text)))
	isSign := len(text) <= 3 && !bytes.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.N, unicode.Sc)
	})
	if !IsMissing(text) && !isWord && !isSign {
		return ""
	}
	return fmt.Sprintf("; if it marks a missing value, pass renoir.Missing(%q)", text)
}
