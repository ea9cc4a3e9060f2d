package record

import (
	"fmt"
	"math"
	"math/cmplx"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/keyorder"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// A Change is a part of the state that differs between two rounds.
type Change struct {
	// Path leads to the part, as in Centres[2].X. It is "state" for the whole.
	Path string
	// From and To are "none" where a slice or a map had no such entry.
	From, To string

	_ struct{}
}

// Format prints the change on one line. With a String method, a list of changes would not be shown as a table.
func (c Change) Format(f fmt.State, verb rune) {
	fmt.Fprintf(f, fmt.FormatString(f, verb), c.Path+": "+c.From+" -> "+c.To)
}

// rounding is the relative error that sums made in another order may gather.
const rounding = 1e-6

// Diff lists the parts in which two states differ, in the order of their fields, indices and keys.
// What several pointers lead to is listed once, since a graph has far too many paths.
func Diff(from, to reflect.Value) []Change { return diff(from, to, 0) }

// DiffBeyondRounding is Diff, but takes floats that are nearly equal for equal.
func DiffBeyondRounding(from, to reflect.Value) []Change { return diff(from, to, rounding) }

func diff(from, to reflect.Value, tolerance float64) []Change {
	d := differ{tolerance: tolerance, seen: map[targets]bool{}}
	d.compare("", from, to)
	return d.changes
}

type differ struct {
	tolerance float64
	seen      map[targets]bool
	changes   []Change
}

// targets are what two pointers lead to. The type tells a struct from its first field.
type targets struct {
	a, b unsafe.Pointer
	t    reflect.Type
}

// isOpaque reports whether t is a library's struct, whose fields mean nothing to its user.
func isOpaque(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.Name() != "" && gotype.IsStandard(t.PkgPath()) &&
		t.NumField() > 0 && !t.Field(0).IsExported()
}

// isSameType allows for a cell's type having been made anew, when it gained a method.
func isSameType(a, b reflect.Type) bool {
	return a == b || a.String() == b.String() && b.ConvertibleTo(a)
}

func (d *differ) compare(path string, a, b reflect.Value) {
	if !a.IsValid() || !b.IsValid() || !isSameType(a.Type(), b.Type()) {
		d.report(path, a, b)
		return
	}
	if a.Type() != b.Type() {
		b = b.Convert(a.Type())
	}
	a, b = reflection.Exposed(a), reflection.Exposed(b)
	switch {
	case isOpaque(a.Type()):
		if x, isTime := a.Interface().(time.Time); isTime && !x.Equal(b.Interface().(time.Time)) ||
			!isTime && text(a) != text(b) {
			d.report(path, a, b)
		}
	case a.Kind() == reflect.Struct:
		for i := range a.NumField() {
			d.compare(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i))
		}
	case a.Kind() == reflect.Slice, a.Kind() == reflect.Array:
		for i := range max(a.Len(), b.Len()) {
			d.compare(fmt.Sprintf("%s[%d]", path, i), index(a, i), index(b, i))
		}
	case a.Kind() == reflect.Map:
		for _, key := range keysOf(a, b) {
			d.compare(path+"["+keyText(key)+"]", a.MapIndex(key), b.MapIndex(key))
		}
	case a.Kind() == reflect.Pointer, a.Kind() == reflect.Interface:
		d.compareTargets(path, a, b)
	case !d.equal(a, b):
		d.report(path, a, b)
	}
}

func (d *differ) compareTargets(path string, a, b reflect.Value) {
	if a.IsNil() || b.IsNil() {
		if a.IsNil() != b.IsNil() {
			d.report(path, a, b)
		}
		return
	}
	if a.Kind() == reflect.Pointer {
		pair := targets{a.UnsafePointer(), b.UnsafePointer(), a.Type()}
		if d.seen[pair] {
			return
		}
		d.seen[pair] = true
	}
	d.compare(path, a.Elem(), b.Elem())
}

func (d *differ) equal(a, b reflect.Value) bool {
	switch {
	case a.CanFloat():
		x, y, tolerance := a.Float(), b.Float(), d.tolerance
		if a.Kind() == reflect.Float32 {
			tolerance *= 1000
		}
		// What should cancel to zero has no relative error to speak of.
		return x == y || math.IsNaN(x) && math.IsNaN(y) ||
			!math.IsInf(x-y, 0) && math.Abs(x-y) <= tolerance*max(math.Abs(x), math.Abs(y), tolerance)
	case a.CanComplex():
		x, y := a.Complex(), b.Complex()
		return x == y || cmplx.IsNaN(x) && cmplx.IsNaN(y) || cmplx.Abs(x-y) <= d.tolerance*cmplx.Abs(x)
	}
	return a.Equal(b)
}

func index(list reflect.Value, i int) reflect.Value {
	if i < list.Len() {
		return list.Index(i)
	}
	return reflect.Value{}
}

// keysOf returns the keys of some maps of one type, sorted.
func keysOf(maps ...reflect.Value) []reflect.Value {
	var keys []reflect.Value
	for i, m := range maps {
		for _, key := range m.MapKeys() {
			if i == 0 || !maps[0].MapIndex(key).IsValid() {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, keyorder.Compare)
	return keys
}

func keyText(key reflect.Value) string {
	if key.Kind() == reflect.String {
		return fmt.Sprintf("%q", key.String())
	}
	return text(key)
}

func text(v reflect.Value) string {
	if !v.IsValid() {
		return "none"
	}
	v = reflection.Exposed(v)
	if isOpaque(v.Type()) {
		return fmt.Sprint(v.Addr().Interface()) // its methods may be on the pointer
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		return text(v.Elem())
	}
	return fmt.Sprint(v.Interface())
}

func (d *differ) report(path string, a, b reflect.Value) {
	if path == "" || path[0] != '.' {
		path = ".state" + path
	}
	from, to := text(a), text(b)
	if from == to && a.IsValid() && b.IsValid() && a.Type() != b.Type() {
		from, to = fmt.Sprintf("%v(%s)", a.Type(), from), fmt.Sprintf("%v(%s)", b.Type(), to)
	}
	d.changes = append(d.changes, Change{Path: path[1:], From: from, To: to})
}
