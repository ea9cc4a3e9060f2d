package vm

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A key that holds interfaces may have been stored before or after a type gained a method.
// So a key that is not found as it is, is looked for with its dynamic types replaced by their twins.

var keyStandIns = map[string]any{
	"context.WithValue": withValue,

	"(*sync.Map).Load":          func(m *sync.Map, key any) (any, bool) { return m.Load(keyIn(m, key)) },
	"(*sync.Map).LoadAndDelete": func(m *sync.Map, key any) (any, bool) { return m.LoadAndDelete(keyIn(m, key)) },
	"(*sync.Map).Delete":        func(m *sync.Map, key any) { m.Delete(keyIn(m, key)) },
	"(*sync.Map).Store":         func(m *sync.Map, key, v any) { m.Store(keyIn(m, key), v) },
	"(*sync.Map).LoadOrStore":   func(m *sync.Map, key, v any) (any, bool) { return m.LoadOrStore(keyIn(m, key), v) },
	"(*sync.Map).Swap":          func(m *sync.Map, key, v any) (any, bool) { return m.Swap(keyIn(m, key), v) },
	"(*sync.Map).CompareAndSwap": func(m *sync.Map, key, old, v any) bool {
		key = keyIn(m, key)
		return m.CompareAndSwap(key, valueIn(m, key, old), v)
	},
	"(*sync.Map).CompareAndDelete": func(m *sync.Map, key, old any) bool {
		key = keyIn(m, key)
		return m.CompareAndDelete(key, valueIn(m, key, old))
	},
}

// StoredKey returns func(map, key) key. The result is the key as the map holds it, if it does.
func StoredKey(m reflect.Type) reflect.Value {
	return operation(list(m, m.Key()), list(m.Key()), func(in []reflect.Value) []reflect.Value {
		return list(storedKey(in[0], in[1]))
	})
}

// SetEntry returns func(map, key, element).
func SetEntry(m reflect.Type) reflect.Value {
	return operation(list(m, m.Key(), m.Elem()), nil, func(in []reflect.Value) []reflect.Value {
		in[0].SetMapIndex(storedKey(in[0], in[1]), in[2])
		return nil
	})
}

func storedKey(m, key reflect.Value) reflect.Value {
	if !realtype.HasTwins() || m.Len() == 0 {
		return key
	}
	variant := reflection.Copy(key)
	found, tries := false, 0
	ended := eachVariant(variant, func() bool {
		found = m.MapIndex(variant).IsValid()
		tries++
		return found || tries > m.Len()
	})
	if found {
		return variant
	}
	if ended { // there are more variants than keys
		for candidate := range m.Seq() {
			if equalAsOriginals(candidate, key) {
				return candidate
			}
		}
	}
	return key
}

func keyIn(m *sync.Map, key any) any {
	if !realtype.HasTwins() {
		return key
	}
	variant := key
	isStored := func() bool {
		_, ok := m.Load(variant)
		return ok
	}
	if eachVariant(reflect.ValueOf(&variant).Elem(), isStored) {
		return variant
	}
	return key
}

// valueIn returns value as m holds it under key, if it does.
func valueIn(m *sync.Map, key, value any) any {
	if stored, ok := m.Load(key); ok && Equal(stored, value) {
		return stored
	}
	return value
}

// eachVariant sets the addressable v to each combination of twin types in turn, until done returns true.
func eachVariant(v reflect.Value, done func() bool) bool {
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			return eachDynamicType(v, done)
		}
	case reflect.Struct, reflect.Array:
		for _, part := range partsOf(v) {
			rest := done
			done = func() bool { return eachVariant(part, rest) }
		}
	}
	return done()
}

func eachDynamicType(box reflect.Value, done func() bool) bool {
	held := box.Elem()
	versions := realtype.Versions(held.Type())
	if versions == nil {
		versions = list(held.Type())
	}
	for _, version := range versions {
		variant := reflection.Copy(realtype.Recast(held, version))
		boxAndTry := func() bool {
			box.Set(variant)
			return done()
		}
		if realtype.Fits(version, box.Type()) && eachVariant(variant, boxAndTry) {
			return true
		}
	}
	return false
}

// partsOf returns the elements of an array or slice, or the fields of a struct, so that all can be set.
func partsOf(v reflect.Value) (parts []reflect.Value) {
	if v.Kind() != reflect.Struct {
		for i := range v.Len() {
			parts = append(parts, v.Index(i))
		}
		return parts
	}
	for _, field := range v.Fields() {
		parts = append(parts, reflection.Exposed(field))
	}
	return parts
}

func withValue(parent context.Context, key, value any) context.Context {
	return &valueContext{context.WithValue(parent, key, value), key}
}

// A valueContext finds its value under any twin of its key.
type valueContext struct {
	context.Context
	key any
}

func (c *valueContext) Value(key any) any {
	if Equal(key, c.key) {
		key = c.key
	}
	return c.Context.Value(key)
}

func (c *valueContext) String() string { return fmt.Sprint(c.Context) }
