// Package value looks into users' values: it writes them within a budget, names
// their parts, and reads those parts as numbers.
package value

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unsafe"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// maxDepth bounds the recursion into long chains of pointers.
const maxDepth = 64

// Format says how values are written. They look as with fmt's %+v, except that
// pointers are followed, a string inside another value is quoted if it could be
// misread, and a cycle or an excess of length is cut short.
type Format struct {
	// Budget is the length in bytes after which the rest is left out.
	Budget int
	// Brief rounds floats, shortens times, and drops the & of pointers and the field names of inner structs.
	Brief bool
	// State is for a loop's state: its floats are computed, and a struct's
	// lower-case fields are hidden if it has others.
	State bool
}

// Precision says how far a brief format rounds.
func (f Format) Precision() text.Precision {
	if f.State {
		return text.Computed
	}
	return text.Data
}

// Cell is the format of a table's cells.
var Cell = Format{Budget: 240, Brief: true}

// String writes v. Control characters in it are for the caller to escape.
func (f Format) String(v reflect.Value) string {
	p := printer{Format: f}
	p.value(v, 0)
	return p.out.String()
}

type printer struct {
	Format
	out  strings.Builder
	path []reference // the pointers, maps and slices being written, outermost first
}

type reference struct {
	typ     reflect.Type
	address unsafe.Pointer
	length  int
}

func (p *printer) write(s string) { p.out.WriteString(s) }
func (p *printer) room() int      { return p.Budget - p.out.Len() }

func (p *printer) value(v reflect.Value, depth int) {
	switch {
	case !v.IsValid() || isNil(v):
		p.write("nil")
		return
	case max(depth, len(p.path)) > maxDepth:
		p.write(text.Ellipsis)
		return
	case v.Type() == timeType:
		p.write(formatTime(v.Interface().(time.Time), p.Brief))
		return
	case v.Kind() == reflect.Interface, v.Kind() == reflect.Pointer && v.Type().Elem() == timeType:
		p.value(v.Elem(), depth)
		return
	}
	if v.Kind() == reflect.Pointer {
		if stream := engine.ViewOf(v.Interface()); stream != nil {
			p.write(streamName(stream))
			return
		}
	}
	if s, ok := ownText(v); ok {
		p.text(s, false)
		return
	}
	switch v.Kind() {
	case reflect.String:
		p.text(v.String(), v.Len() == 0 || depth > 0)
	case reflect.Float32, reflect.Float64:
		if p.Brief {
			p.write(p.Precision().Float(sketch.Float(v)))
		} else {
			p.write(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()))
		}
	case reflect.Struct:
		p.structure(v, depth)
	case reflect.Array:
		p.list(v, depth)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		p.referent(v, depth)
	case reflect.Func, reflect.Chan:
		p.write(gotype.Name(v.Type()))
	default:
		p.write(scalar(v))
	}
}

// scalar keeps v's own type away from fmt, whose failed search for a String
// method the runtime would remember even after a later cell has declared one.
func scalar(v reflect.Value) string {
	switch {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanComplex():
		return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	return fmt.Sprint(v.UnsafePointer())
}

// text writes as much of s as there is room for, and always a little.
func (p *printer) text(s string, mayQuote bool) {
	shown := text.Prefix(s, max(p.room(), 16))
	if mayQuote && ambiguous(shown) {
		p.write(strconv.Quote(shown))
	} else {
		p.write(shown)
	}
	if rest := len(s) - len(shown); rest > 0 {
		p.write(text.Ellipsis + " (" + english.Plural(rest, "more byte") + ")")
	}
}

func ambiguous(s string) bool {
	return s == "" || s == "nil" || strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`"[]{}`, r)
	})
}

// referent writes what a pointer, slice or map refers to, unless it is already being written.
func (p *printer) referent(v reflect.Value, depth int) {
	ref := reference{typ: v.Type(), address: v.UnsafePointer()}
	if v.Kind() != reflect.Pointer {
		ref.length = v.Len()
	}
	if slices.Contains(p.path, ref) {
		p.write("<cycle>")
		return
	}
	p.path = append(p.path, ref)
	switch v.Kind() {
	case reflect.Pointer:
		if !p.Brief {
			p.write("&")
			depth++
		}
		p.value(v.Elem(), depth)
	case reflect.Slice:
		p.list(v, depth)
	default:
		p.entries(v, depth)
	}
	p.path = p.path[:len(p.path)-1]
}

// parts writes n parts between brackets, or as many as there is room for.
func (p *printer) parts(open, end string, n int, part func(i int)) {
	p.write(open)
	for i := range n {
		if i > 0 {
			p.write(" ")
		}
		if p.room() <= 0 {
			p.write(text.Ellipsis + " " + english.Count(n-i) + " more")
			break
		}
		part(i)
	}
	p.write(end)
}

func (p *printer) list(v reflect.Value, depth int) {
	p.parts("[", "]", v.Len(), func(i int) { p.value(v.Index(i), depth+1) })
}

func (p *printer) entries(v reflect.Value, depth int) {
	first := FirstEntries(v, max(p.room(), 0)/2+1) // no entry takes under two bytes
	p.parts("map[", "]", v.Len(), func(i int) {
		p.value(first[i].Key, depth+1)
		p.write(":")
		p.value(first[i].Value, depth+1)
	})
}

func (p *printer) structure(v reflect.Value, depth int) {
	fields := visibleFields(v.Type(), p.State)
	if len(fields) == 0 && v.Type().Size() > 0 {
		p.write(gotype.Name(v.Type()) + "{" + text.Ellipsis + "}")
		return
	}
	v = reflection.Exposed(v)
	p.parts("{", "}", len(fields), func(i int) {
		if !p.Brief || depth == 0 {
			p.write(fields[i].Name + ":")
		}
		p.value(reflection.Field(v, fields[i].Index[0]), depth+1)
	})
}

func streamName(stream *engine.View) string {
	if key := stream.Key(); key != nil {
		return "<stream of " + gotype.Name(stream.Element()) + " by " + gotype.Name(key) + ">"
	}
	return "<stream of " + gotype.Name(stream.Element()) + ">"
}

func formatTime(t time.Time, brief bool) string {
	if !brief {
		return t.Round(0).String()
	}
	layout := "2006-01-02 15:04:05.999999999"
	if t.Location() != time.UTC {
		return t.Format(layout + " MST")
	}
	if t.Equal(t.Truncate(24 * time.Hour)) {
		layout = time.DateOnly
	}
	return t.Format(layout)
}

// ownText calls v's Error or String method, if it has one. A panic there
// becomes the text, so that one bad value does not hide the others.
func ownText(v reflect.Value) (s string, ok bool) {
	if !isStringerOrError(v.Type()) {
		if !isStringerOrError(reflect.PointerTo(v.Type())) {
			return "", false
		}
		v = reflection.Exposed(v).Addr()
	}
	method := "String"
	defer func() {
		if cause := recover(); cause != nil {
			s, ok = fmt.Sprintf("<%s panicked: %v>", method, cause), true
		}
	}()
	// No type assertion here, for the reason given at scalar.
	if v.Type().Implements(errorType) {
		method = "Error"
		return v.MethodByName("Error").Call(nil)[0].String(), true
	}
	return v.MethodByName("String").Call(nil)[0].String(), true
}
