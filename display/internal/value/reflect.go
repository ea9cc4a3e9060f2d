package value

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/keyorder"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	errorType    = reflect.TypeFor[error]()
	stringerType = reflect.TypeFor[fmt.Stringer]()

	enginePath = reflect.TypeFor[engine.View]().PkgPath()
)

// isStringerOrError keeps no cache: a type may gain methods in a later cell.
func isStringerOrError(t reflect.Type) bool {
	return t.NumMethod() > 0 && (t.Implements(errorType) || t.Implements(stringerType))
}

// HasText reports whether values of t, or pointers to them, have an Error or a String method.
func HasText(t reflect.Type) bool {
	return isStringerOrError(t) || isStringerOrError(reflect.PointerTo(t))
}

// IsRecord reports whether t is a struct, or a pointer to one, that is best seen
// field by field. One with a String method is not, unless that may only be
// borrowed from an embedded field and so would hide the others.
func IsRecord(t reflect.Type) bool {
	t = Pointee(t)
	if t.Kind() != reflect.Struct || len(visibleFields(t, false)) == 0 {
		return false
	}
	if !HasText(t) {
		return true
	}
	return t.NumField() > 1 && slices.ContainsFunc(visibleFields(t, false), func(f reflect.StructField) bool {
		return f.Anonymous && HasText(f.Type)
	})
}

// Pointee is the type that t's pointers lead to, or t if it is no pointer.
func Pointee(t reflect.Type) reflect.Type {
	for range maxDepth { // type P *P never ends
		if t.Kind() != reflect.Pointer {
			break
		}
		t = t.Elem()
	}
	return t
}

// Indirect follows pointers and interfaces. It gives the zero Value for nil.
func Indirect(v reflect.Value) reflect.Value { return sketch.Indirect(v) }

// isNil leaves out slices and maps, which read better as empty.
func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan:
		return v.IsNil()
	}
	return false
}

// isLibrary reports whether a package is a standard one or the engine's. Their
// private fields mean nothing to users, and may be guarded by locks.
func isLibrary(path string) bool {
	return gotype.IsStandard(path) || strings.HasPrefix(path, enginePath)
}

// visibleFields lists the fields of a struct that are shown. If exported is
// set, lower-case ones count only where there are no others.
func visibleFields(t reflect.Type, exported bool) []reflect.StructField {
	var all, public []reflect.StructField
	for f := range t.Fields() {
		if f.Name == "_" || !f.IsExported() && isLibrary(f.PkgPath) {
			continue
		}
		all = append(all, f)
		// An embedded struct of a lower-case type still promotes its exported fields.
		if f.IsExported() || f.Anonymous && f.Type.Kind() == reflect.Struct {
			public = append(public, f)
		}
	}
	if exported && len(public) > 0 {
		return public
	}
	return all
}

// FirstEntries returns a map's n entries with the lowest keys, in order, in
// memory that does not grow with the map.
func FirstEntries(m reflect.Value, n int) []Row {
	var first []Row
	trim := func() {
		slices.SortFunc(first, func(a, b Row) int { return keyorder.Compare(a.Key, b.Key) })
		first = first[:min(n, len(first))]
	}
	key := reflect.New(m.Type().Key()).Elem()
	var highest reflect.Value // of the n lowest keys so far
	for entry := m.MapRange(); n > 0 && entry.Next(); {
		key.SetIterKey(entry)
		if highest.IsValid() && keyorder.Compare(key, highest) >= 0 {
			continue
		}
		first = append(first, Row{Key: entry.Key(), Value: entry.Value()})
		if len(first) == 2*n {
			trim()
			highest = first[n-1].Key
		}
	}
	trim()
	return first
}
