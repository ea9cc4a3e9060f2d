// Package assign stores values that a library has decoded, such as a database's, in users' fields.
// It follows the rules for files: a number must fit exactly, and only what can be nil, or is text, takes a null.
package assign

import (
	"bytes"
	"fmt"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Func stores v in the zero value at dst. The value is nil, a bool, a number, a string, a []byte,
// a time.Time, a time.Duration, a fmt.Stringer, or a []any or map[string]any of those.
type Func func(dst unsafe.Pointer, v any) error

// An Assigner makes Funcs for one goroutine.
type Assigner struct {
	// Tag is the key of the struct tags that name fields.
	Tag        string
	TimeLayout string

	arena scalar.Arena
	funcs map[reflect.Type]Func
}

// For returns the Func for a type.
func (a *Assigner) For(t reflect.Type) Func {
	if known := a.funcs[t]; known != nil {
		return known
	}
	if a.funcs == nil {
		a.funcs = map[reflect.Type]Func{}
	}
	var present Func // set later, since t may contain itself
	refusal := jsonl.RefusalOfNull(t, a.Tag)
	a.funcs[t] = func(dst unsafe.Pointer, v any) error {
		if v == nil {
			return refusal
		}
		return present(dst, v)
	}
	present = a.present(t)
	return a.funcs[t]
}

func (a *Assigner) present(t reflect.Type) Func {
	switch {
	case scalar.KindOf(t) != scalar.None:
		return a.scalar(t)
	case t.Kind() == reflect.Pointer:
		target := a.For(t.Elem())
		return func(dst unsafe.Pointer, v any) error {
			*(*unsafe.Pointer)(dst) = reflect.New(t.Elem()).UnsafePointer()
			return target(*(*unsafe.Pointer)(dst), v)
		}
	case t == reflect.TypeFor[any]():
		return func(dst unsafe.Pointer, v any) error { *(*any)(dst) = v; return nil }
	}
	composite, json := a.composite(t), jsonl.NewDecoder(t, a.TimeLayout, &a.arena)
	isBytes := t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
	return func(dst unsafe.Pointer, v any) error {
		switch v.(type) {
		case string, []byte:
			text := appendText(nil, v)
			if isBytes {
				*(*[]byte)(dst) = append([]byte{}, text...)
			} else if t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Uint8 && len(text) == t.Len() {
				copy(unsafe.Slice((*byte)(dst), len(text)), text)
			} else if err := json.Decode(dst, text); err != nil {
				return fmt.Errorf("%s is not JSON for a %s: %w", files.Quote(text), gotype.Name(t), err)
			}
			return nil
		}
		return composite(dst, v)
	}
}

func (a *Assigner) scalar(t reflect.Type) Func {
	notation := scalar.Notation{Mark: scalar.Point, Layout: a.TimeLayout, Order: scalar.OrderOfLayout(a.TimeLayout)}
	parser := scalar.NewParser(t, notation, &a.arena)
	var text []byte
	return func(dst unsafe.Pointer, v any) error {
		switch v := v.(type) {
		case time.Time:
			if parser.Kind == scalar.Time {
				*(*time.Time)(dst) = v.UTC()
				return nil
			}
		case []any, map[string]any:
			return mismatch(v, t)
		}
		text = appendText(text[:0], v)
		if err := parser.Parse(dst, text); err != nil {
			return fmt.Errorf("%s %w", files.Quote(text), err)
		}
		return nil
	}
}

func appendText(dst []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return append(dst, v...)
	case []byte:
		return append(dst, v...)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case float64:
		return scalar.AppendFloat(dst, v, 64)
	case float32:
		return scalar.AppendFloat(dst, float64(v), 64)
	case time.Time:
		return scalar.AppendTime(dst, v.UTC(), "")
	}
	return fmt.Append(dst, v)
}

func mismatch(v any, t reflect.Type) error {
	return fmt.Errorf("%s cannot be read as %s", files.Quote(bytes.TrimSpace(appendText(nil, v))), gotype.Name(t))
}

func (a *Assigner) composite(t reflect.Type) Func {
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return a.list(t)
	case reflect.Map:
		return a.mapping(t)
	case reflect.Struct:
		return a.structure(t)
	}
	return func(_ unsafe.Pointer, v any) error { return mismatch(v, t) }
}

func (a *Assigner) list(t reflect.Type) Func {
	item := a.For(t.Elem())
	return func(dst unsafe.Pointer, v any) error {
		items, isList := v.([]any)
		list := reflect.NewAt(t, dst).Elem()
		if isList && t.Kind() == reflect.Slice {
			list.Set(reflect.MakeSlice(t, len(items), len(items)))
		}
		if !isList || list.Len() != len(items) {
			return mismatch(v, t)
		}
		for i := range items {
			if err := item(list.Index(i).Addr().UnsafePointer(), items[i]); err != nil {
				return fmt.Errorf("item %d: %w", i, err)
			}
		}
		return nil
	}
}

func (a *Assigner) mapping(t reflect.Type) Func {
	assignKey, assignValue := a.For(t.Key()), a.For(t.Elem())
	return func(dst unsafe.Pointer, v any) error {
		entries, ok := v.(map[string]any)
		if !ok {
			return mismatch(v, t)
		}
		m := reflect.MakeMapWithSize(t, len(entries))
		for name, entry := range entries {
			key, value := reflect.New(t.Key()), reflect.New(t.Elem())
			err := assignKey(key.UnsafePointer(), name)
			if err == nil {
				err = assignValue(value.UnsafePointer(), entry)
			}
			if err != nil {
				return fmt.Errorf("key %s: %w", files.Quote(name), err)
			}
			m.SetMapIndex(key.Elem(), value.Elem())
		}
		reflect.NewAt(t, dst).Elem().Set(m)
		return nil
	}
}

func (a *Assigner) structure(t reflect.Type) Func {
	fields := rowtype.Fields(t, a.Tag)
	keys := make([]string, len(fields)) // those that the last value had for them
	return func(dst unsafe.Pointer, v any) error {
		entries, ok := v.(map[string]any)
		if !ok {
			return mismatch(v, t)
		}
		for i := range fields {
			if _, known := entries[keys[i]]; !known {
				var names []string
				for name := range entries {
					names = append(names, name)
				}
				column, err := Column("the record", t, fields[i], a.Tag, names)
				if err != nil {
					return err
				}
				keys[i] = names[column]
			}
			if err := a.For(fields[i].Type)(fields[i].Make(dst), entries[keys[i]]); err != nil {
				return fmt.Errorf("field %s: %w", keys[i], err)
			}
		}
		return nil
	}
}

// Column returns the index of the one name that suits a field. Errors call the names' owner by the given words.
func Column(owner string, row reflect.Type, field rowtype.Field, tag string, names []string) (int, error) {
	found := field.Match(names)
	switch {
	case len(found) == 0:
		return 0, rowtype.NoColumn(owner, row, field, tag, names)
	case len(found) > 1:
		return 0, fmt.Errorf("%s has several columns for the field %s, such as %q and %q; rename one, "+
			"or choose with the tag `%s:\"name\"`",
			owner, field.GoName, names[found[0]], names[found[1]], tag)
	}
	return found[0], nil
}
