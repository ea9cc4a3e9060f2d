// Package signature checks users' functions against the forms that operators
// take, and words the refusals.
//
// A form is Go's syntax for a func type without parameter names, such as
// "func(*A, T) (U, bool)". A capital letter stands for a user's type: the one
// that it is bound to, or else the one that the function has there.
package signature

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/lazy"
)

// Bindings holds the types that letters stand for.
type Bindings map[string]reflect.Type

var fixedTypes = map[string]reflect.Type{
	"bool":     reflect.TypeFor[bool](),
	"int":      reflect.TypeFor[int](),
	"uint64":   reflect.TypeFor[uint64](),
	"error":    reflect.TypeFor[error](),
	"Replica":  reflect.TypeFor[renoir.Replica](),
	"Span":     reflect.TypeFor[renoir.Span](),
	"WindowOp": reflect.TypeFor[renoir.WindowOp](),
}

// Match reports whether a function of type t has the form, and if so binds the form's other letters.
// Other names than letters and the commonest types must be bound too.
func (b Bindings) Match(form string, t reflect.Type) bool {
	m := matcher{rest: form, bound: maps.Clone(b)}
	if !m.function(t, true) {
		return false
	}
	maps.Copy(b, m.bound)
	return true
}

// A matcher reads a form and a type side by side.
type matcher struct {
	rest  string
	bound Bindings
}

func (m *matcher) skip(prefix string) (found bool) {
	m.rest, found = strings.CutPrefix(m.rest, prefix)
	return found
}

func (m *matcher) function(t reflect.Type, outermost bool) bool {
	if !m.skip("func(") || t.Kind() != reflect.Func || t.IsVariadic() || !m.list(t.NumIn(), t.In, outermost) {
		return false
	}
	switch {
	case m.skip(" ("):
		return m.list(t.NumOut(), t.Out, false)
	case m.skip(" "):
		return t.NumOut() == 1 && m.one(t.Out(0), false)
	}
	return t.NumOut() == 0
}

// list matches types up to a closing parenthesis.
func (m *matcher) list(n int, at func(int) reflect.Type, wider bool) bool {
	for i := range n {
		if i > 0 && !m.skip(", ") || !m.one(at(i), wider) {
			return false
		}
	}
	return m.skip(")")
}

var namePattern = lazy.Regexp(`\w+`)

// one matches one type. If wider, t may also be one that the form's type can be assigned to.
func (m *matcher) one(t reflect.Type, wider bool) bool {
	switch {
	case strings.HasPrefix(m.rest, ")"):
		return false
	case strings.HasPrefix(m.rest, "func("):
		return m.function(t, false)
	case m.skip("*"):
		return t.Kind() == reflect.Pointer && t.Name() == "" && m.one(t.Elem(), false)
	case m.skip("[]"):
		return t.Kind() == reflect.Slice && m.one(t.Elem(), false)
	}
	name := namePattern().FindString(m.rest)
	m.skip(name)
	want := m.bound.lookUp(name)
	if want == nil {
		m.bound[name] = t
		return true
	}
	return want == t || wider && want.AssignableTo(t)
}

func (b Bindings) lookUp(name string) reflect.Type {
	if t, ok := b[name]; ok {
		return t
	}
	return fixedTypes[name]
}

// Spell returns a form with the types that are known in place of their letters.
func (b Bindings) Spell(form string) string {
	return namePattern().ReplaceAllStringFunc(form, func(name string) string {
		if t := b.lookUp(name); t != nil {
			return gotype.Name(t)
		}
		return name
	})
}

// Mentions reports whether a form holds a letter.
func Mentions(form, letter string) bool {
	return slices.Contains(namePattern().FindAllString(form, -1), letter)
}

// Redeclared returns the name of a type in t that is spelled like one of the bound types, but is another.
func (b Bindings) Redeclared(t reflect.Type) string {
	for _, bound := range b {
		for _, old := range namedIn(bound, nil) {
			for _, other := range namedIn(t, nil) {
				if old != other && old.String() == other.String() {
					return gotype.Name(old)
				}
			}
		}
	}
	return ""
}

func namedIn(t reflect.Type, found []reflect.Type) []reflect.Type {
	if t.Name() != "" {
		return append(found, t)
	}
	switch t.Kind() {
	case reflect.Map:
		return namedIn(t.Elem(), namedIn(t.Key(), found))
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return namedIn(t.Elem(), found)
	case reflect.Func:
		for _, part := range slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()) {
			found = namedIn(part, found)
		}
	}
	return found
}

// Describe returns "a func(int) int", "an int" or "nil".
func Describe(v any) string {
	if v == nil {
		return "nil"
	}
	if value := reflect.ValueOf(v); (value.Kind() == reflect.Func || value.Kind() == reflect.Pointer) && value.IsNil() {
		return "a nil " + gotype.Name(value.Type())
	}
	return gotype.WithArticle(gotype.Name(reflect.TypeOf(v)))
}
