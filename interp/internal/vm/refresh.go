package vm

import (
	"encoding"
	"encoding/gob"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"log/slog"
	"reflect"
	"regexp"
	"slices"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A value that entered an interface before its type gained String or MarshalJSON is still there under the earlier
// twin type, of which libraries remember that it has no such method. They get a copy under today's types.

// A refresher makes that copy. It reads no more than the library would, since other goroutines may write to the rest.
type refresher struct {
	// stopsAt lists the interfaces with which a value writes itself.
	stopsAt []reflect.Type
	// deep is set for a library that follows all pointers, and skips lower-case fields and those with "-" under tag.
	deep bool
	tag  string
	// copies holds what has become of each pointer and map: nothing yet, if the walk is still inside it.
	copies map[reference]reflect.Value
}

type reference struct {
	reflect.Type
	address uintptr
}

var (
	fmtRefresher = refresher{
		stopsAt: list(reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[error](), reflect.TypeFor[fmt.Formatter]()),
	}
	jsonRefresher = refresher{
		stopsAt: list(reflect.TypeFor[json.Marshaler](), reflect.TypeFor[encoding.TextMarshaler]()),
		deep:    true, tag: "json",
	}
	xmlRefresher = refresher{
		stopsAt: list(reflect.TypeFor[xml.Marshaler](), reflect.TypeFor[encoding.TextMarshaler]()),
		deep:    true, tag: "xml",
	}
	gobRefresher = refresher{
		stopsAt: list(reflect.TypeFor[gob.GobEncoder](), reflect.TypeFor[encoding.BinaryMarshaler]()),
		deep:    true,
	}
	templateRefresher = refresher{deep: true}
)

// refreshDepth ends the walk of a value that holds itself.
const refreshDepth = 24

func forFmt(values []any) []any {
	if !realtype.HasTwins() {
		return values
	}
	values = slices.Clone(values)
	for i := range values {
		fmtRefresher.start(reflect.ValueOf(&values[i]).Elem())
	}
	return values
}

func forJSON(value any) any {
	if realtype.HasTwins() {
		jsonRefresher.start(reflect.ValueOf(&value).Elem())
	}
	return value
}

// withLatestMethods returns a value under today's type. What it refers to stays the same memory.
func withLatestMethods(value any) any {
	if value == nil || !realtype.HasTwins() {
		return value
	}
	return current(reflect.ValueOf(value)).Interface()
}

func elemWithLatestMethods(v reflect.Value) reflect.Value {
	held := v.Elem()
	if v.Kind() != reflect.Interface || !held.IsValid() || !realtype.HasTwins() {
		return held
	}
	return current(held)
}

// writers lists, by their full names, the functions without stand-ins that write out their arguments.
var writers = []struct {
	names      func() *regexp.Regexp
	refreshers []refresher
}{
	{lazy.Regexp(`^(fmt\.Append|log\.Panic|\(\*log\.Logger\)\.(Print|Panic))`), list(fmtRefresher)},
	{lazy.Regexp(`^\(\*(text|html)/template\.Template\)\.Execute`), list(templateRefresher)},
	{lazy.Regexp(`^(encoding/xml\.Marshal|\(\*encoding/xml\.Encoder\)\.Encode(Element)?$)`), list(xmlRefresher)},
	{lazy.Regexp(`^\(\*encoding/gob\.Encoder\)\.Encode$`), list(gobRefresher)},
	{
		lazy.Regexp(`^(log/slog|\(\*log/slog\.Logger\))\.(Debug|Info|Warn|Error|Log|With$|Any|Group)`),
		list(jsonRefresher, fmtRefresher),
	},
}

// Refreshing returns the library's function fn or, if that writes out its arguments, one that refreshes them first.
func Refreshing(name string, fn reflect.Value) reflect.Value {
	for _, writer := range writers {
		if writer.names().MatchString(name) {
			return reflect.MakeFunc(fn.Type(), func(arguments []reflect.Value) []reflect.Value {
				return callFunc(fn, refreshArguments(arguments, writer.refreshers), nil)
			})
		}
	}
	return fn
}

func refreshArguments(arguments []reflect.Value, refreshers []refresher) []reflect.Value {
	if !realtype.HasTwins() {
		return arguments
	}
	arguments = slices.Clone(arguments)
	for i, argument := range arguments {
		switch argument.Type() {
		case reflect.TypeFor[any](), reflect.TypeFor[[]any](), reflect.TypeFor[[]slog.Attr]():
			arguments[i] = reflection.Copy(argument)
			for _, r := range refreshers {
				r.start(arguments[i])
			}
		}
	}
	return arguments
}

func (r refresher) start(v reflect.Value) {
	r.copies = map[reference]reflect.Value{}
	depth := 0
	if v.Kind() == reflect.Slice { // each of a variadic parameter's values is an argument
		depth = -1
	}
	r.refresh(v, depth)
}

// refresh reports whether it has changed v, which is the caller's own copy. It leaves alone what v refers to.
func (r refresher) refresh(v reflect.Value, depth int) bool {
	if v.Type() == reflect.TypeFor[slog.Attr]() {
		return r.refreshAttr(v.Addr().Interface().(*slog.Attr), depth)
	}
	if depth > refreshDepth || isScalar(v.Type()) || r.writesItself(v.Type()) {
		return false
	}
	fresh, changed := r.refreshedOnce(v, depth)
	if changed {
		v.Set(fresh)
	}
	return changed
}

// refreshAttr goes through slog's own functions, since a slog.Value keeps a group as a pointer and a length.
func (r refresher) refreshAttr(attr *slog.Attr, depth int) bool {
	held := attr.Value.Any()
	changed := r.refresh(reflect.ValueOf(&held).Elem(), depth)
	if changed {
		attr.Value = slog.AnyValue(held)
	}
	return changed
}

// refreshedOnce walks only once what many paths lead to, as in a tree whose nodes know their parents.
func (r refresher) refreshedOnce(v reflect.Value, depth int) (fresh reflect.Value, changed bool) {
	if v.Kind() != reflect.Map && (v.Kind() != reflect.Pointer || !r.deep) {
		return r.refreshed(v, depth)
	}
	key := reference{v.Type(), v.Pointer()}
	if known, met := r.copies[key]; met {
		return known, known.IsValid()
	}
	r.copies[key] = reflect.Value{}
	fresh, changed = r.refreshed(v, depth)
	if changed {
		r.copies[key] = fresh
	}
	return fresh, changed
}

func (r refresher) refreshed(v reflect.Value, depth int) (fresh reflect.Value, changed bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct, kind == reflect.Array:
		return v, r.refreshParts(v, depth)
	case v.IsNil():
	case kind == reflect.Interface:
		fresh = reflection.Copy(current(v.Elem()))
		changed = r.refresh(fresh, depth+1) || fresh.Type() != v.Elem().Type()
		return fresh, changed && realtype.Fits(fresh.Type(), v.Type())
	case kind == reflect.Pointer && (depth <= 1 || r.deep):
		target := reflection.Copy(v.Elem())
		return target.Addr(), r.refresh(target, depth+1)
	case kind == reflect.Slice && !isScalar(v.Type().Elem()):
		fresh = reflect.AppendSlice(reflect.Zero(v.Type()), v)
		return fresh, r.refreshParts(fresh, depth)
	case kind == reflect.Map && (!isScalar(v.Type().Key()) || !isScalar(v.Type().Elem())):
		fresh = reflect.MakeMap(v.Type())
		for key, element := range v.Seq2() {
			key, element = reflection.Copy(key), reflection.Copy(element)
			changed = r.refresh(key, depth+1) || changed
			changed = r.refresh(element, depth+1) || changed
			fresh.SetMapIndex(key, element)
		}
	}
	return fresh, changed
}

func (r refresher) refreshParts(v reflect.Value, depth int) (changed bool) {
	for i, part := range partsOf(v) {
		if v.Kind() != reflect.Struct || r.readsField(v.Type().Field(i)) {
			changed = r.refresh(part, depth+1) || changed
		}
	}
	return changed
}

func (r refresher) readsField(field reflect.StructField) bool {
	return !r.deep || (field.IsExported() || field.Anonymous) && field.Tag.Get(r.tag) != "-"
}

func (r refresher) writesItself(t reflect.Type) bool {
	if t.Kind() == reflect.Interface {
		return false
	}
	// Packages json and xml also call the methods of a pointer to the value.
	return slices.ContainsFunc(r.stopsAt, t.Implements) ||
		r.deep && slices.ContainsFunc(r.stopsAt, reflect.PointerTo(t).Implements)
}

func isScalar(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Struct, reflect.Array:
		return false
	}
	return true
}
