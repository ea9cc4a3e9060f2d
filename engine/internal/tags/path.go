package tags

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/summary"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/spelling"
)

// Methods returns the methods of a type by name, as funcs that take the receiver first.
type Methods func(reflect.Type) map[string]reflect.Value

// A Method belongs to a type, or to a pointer to it.
type Method struct {
	Receiver reflect.Type
	Name     string
}

// Func returns the method as it is declared now, or the zero Value if there is none.
func (m Method) Func(methods Methods) reflect.Value {
	if fn, ok := methods(m.Receiver)[m.Name]; ok {
		return fn
	}
	return methods(reflect.PointerTo(m.Receiver))[m.Name]
}

// A source is what a name in a tag leads to, behind any pointers.
type source struct {
	name     string
	path     summary.Path
	typ      reflect.Type
	nullable bool
}

func (s source) declared() reflect.Type {
	if s.nullable {
		return reflect.PointerTo(s.typ)
	}
	return s.typ
}

func (s *source) moveTo(t reflect.Type) error {
	const longest = 8 // a type may point to itself
	for range longest {
		if t.Kind() != reflect.Pointer {
			s.typ = t
			return nil
		}
		t, s.nullable = t.Elem(), true
	}
	return errors.New("its pointers lead to no value")
}

// whole names an element that has no field of that name.
const whole = "Value"

func (p *parser) lookUp(name string) (source, error) {
	s := source{name: strings.TrimSpace(name)}
	err := s.moveTo(p.element)
	// A nil element fails the job instead. Otherwise every key of a stream of *Row would have to be a pointer.
	s.nullable = s.nullable && s.name == whole
	for i, word := range strings.Split(s.name, ".") {
		word = strings.TrimSuffix(word, "()")
		if err == nil && (i > 0 || word != whole || slices.Contains(p.namesIn(s.typ), whole)) {
			err = p.step(&s, word)
		}
	}
	return s, err
}

func (p *parser) step(s *source, name string) error {
	method := Method{s.typ, name}
	fn := method.Func(p.methods)
	// As in Go, a method hides a field of an embedded struct.
	if field, ok := fieldOf(s.typ, name); ok && (len(field.Index) == 1 || !fn.IsValid()) {
		var err error
		for _, index := range field.Index {
			s.path = append(s.path, summary.Step{Index: index})
			err = errors.Join(err, s.moveTo(s.typ.Field(index).Type))
		}
		return err
	}
	if result := summary.GetterResult(s.typ, name); result != nil {
		s.path = append(s.path, summary.Step{Getter: name})
		return s.moveTo(result)
	}
	if !fn.IsValid() {
		names := p.namesIn(s.typ)
		if len(s.path) == 0 && s.typ.Kind() != reflect.Struct {
			names = append(names, whole)
		}
		if len(names) == 0 {
			return fmt.Errorf("%s has no field or method %s", gotype.Name(s.typ), name)
		}
		hint := suggestion(spelling.Nearest(name, names), names)
		return fmt.Errorf("%s has no field or method %s%s", gotype.Name(s.typ), name, hint)
	}
	if !isGetter(fn) {
		return fmt.Errorf("the method %s must take nothing and return one value", name)
	}
	if !slices.Contains(p.Methods, method) {
		p.Methods = append(p.Methods, method)
	}
	s.nullable = s.nullable || s.typ.Kind() == reflect.Interface && len(s.path) > 0
	s.path = append(s.path, summary.Step{Index: slices.Index(p.Methods, method), Call: true})
	return s.moveTo(fn.Type().Out(0))
}

func isGetter(fn reflect.Value) bool { return fn.Type().NumIn() == 1 && fn.Type().NumOut() == 1 }

func fieldOf(t reflect.Type, name string) (reflect.StructField, bool) {
	if t.Kind() != reflect.Struct || t == timeType {
		return reflect.StructField{}, false
	}
	return t.FieldByName(name)
}

// namesIn lists the fields of a type, and then the methods that a tag can name.
func (p *parser) namesIn(t reflect.Type) []string {
	var fields, methods []string
	if t.Kind() == reflect.Struct && t != timeType {
		for _, f := range reflect.VisibleFields(t) {
			fields = append(fields, f.Name)
		}
	}
	if t.Kind() != reflect.Interface {
		t = reflect.PointerTo(t)
	}
	for name, fn := range p.methods(t) {
		if isGetter(fn) {
			methods = append(methods, name)
		}
	}
	slices.Sort(methods)
	return append(fields, methods...)
}

var (
	intType      = reflect.TypeFor[int]()
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

func isFloat(t reflect.Type) bool   { return reflect.Zero(t).CanFloat() }
func isInteger(t reflect.Type) bool { return reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint() }

// IsOrdered reports whether t is a real number, a string or a time.
func IsOrdered(t reflect.Type) bool {
	return isInteger(t) || isFloat(t) || t.Kind() == reflect.String || t == timeType
}

// wraps reports whether sums of type t wrap around, as checksums do.
func wraps(t reflect.Type) bool {
	return t.Kind() == reflect.Uint || t.Kind() == reflect.Uint64 || t.Kind() == reflect.Uintptr
}

func target(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// fractional returns the type of a mean, a deviation or a quantile of values of type t, for a field.
func fractional(t, field reflect.Type) reflect.Type {
	if t == durationType && !isFloat(target(field)) {
		return t
	}
	return reflect.TypeFor[float64]()
}

// holds reports whether a field, or what it points to, can take values of type t.
// Whether an integer fits is seen later.
func holds(field, t reflect.Type) bool {
	field = target(field)
	switch {
	case t == durationType:
		return field == t || isFloat(field)
	case isInteger(t):
		return isInteger(field) || isFloat(field)
	case isFloat(t):
		return isFloat(field)
	}
	return t.AssignableTo(field) || t.Kind() == field.Kind() && t.ConvertibleTo(field)
}
