package vm

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A value that entered an interface before its type gained String or MarshalJSON is still there under the earlier
// twin type, of which fmt and encoding/json remember that it has no such method. They get a copy under today's types.

// A refresher makes that copy. It reads no more than the library would, since other goroutines may write to the rest.
type refresher struct {
	// stopsAt lists the interfaces with which a value writes itself.
	stopsAt []reflect.Type
	// isJSON is set for a library that follows all pointers, and skips lower-case fields.
	isJSON bool
}

var (
	fmtRefresher = refresher{
		stopsAt: list(reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[error](), reflect.TypeFor[fmt.Formatter]()),
	}
	jsonRefresher = refresher{
		stopsAt: list(reflect.TypeFor[json.Marshaler](), reflect.TypeFor[encoding.TextMarshaler]()),
		isJSON:  true,
	}
)

// refreshDepth ends the walk of a value that holds itself.
const refreshDepth = 24

func forFmt(values []any) []any {
	if !realtype.HasTwins() {
		return values
	}
	values = slices.Clone(values)
	for i := range values {
		fmtRefresher.refresh(reflect.ValueOf(&values[i]).Elem(), 0)
	}
	return values
}

func forJSON(value any) any {
	if realtype.HasTwins() {
		jsonRefresher.refresh(reflect.ValueOf(&value).Elem(), 0)
	}
	return value
}

// refresh reports whether it has changed v, which is the caller's own copy. It leaves alone what v refers to.
func (r refresher) refresh(v reflect.Value, depth int) bool {
	if depth > refreshDepth || isScalar(v.Type()) || r.writesItself(v.Type()) {
		return false
	}
	fresh, changed := r.refreshed(v, depth)
	if changed {
		v.Set(fresh)
	}
	return changed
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
	case kind == reflect.Pointer && (depth <= 1 || r.isJSON):
		target := reflection.Copy(v.Elem())
		return target.Addr(), r.refresh(target, depth+1)
	case kind == reflect.Slice && !isScalar(v.Type().Elem()):
		fresh = reflect.AppendSlice(reflect.Zero(v.Type()), v)
		return fresh, r.refreshParts(fresh, depth)
	case kind == reflect.Map && !(isScalar(v.Type().Key()) && isScalar(v.Type().Elem())):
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
	return !r.isJSON || (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-"
}

func (r refresher) writesItself(t reflect.Type) bool {
	if t.Kind() == reflect.Interface {
		return false
	}
	// Package json also calls the methods of a pointer to the value.
	return slices.ContainsFunc(r.stopsAt, t.Implements) ||
		r.isJSON && slices.ContainsFunc(r.stopsAt, reflect.PointerTo(t).Implements)
}

func isScalar(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface, reflect.Pointer, reflect.Slice, reflect.Map, reflect.Struct, reflect.Array:
		return false
	}
	return true
}
