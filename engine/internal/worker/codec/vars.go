package codec

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/keyorder"
)

// Hooks let a caller carry what the codec cannot: func values, and pointers
// that each host binds to something of its own.
type Hooks struct {
	Types Types
	// Extern is asked, perhaps more than once, about each func and pointer that
	// is not nil. If it answers, the value travels as id and is not followed.
	Extern func(v reflect.Value) (id int, ok bool)
	// Resolve returns the value of type t that id stands for.
	Resolve func(id int, t reflect.Type) (reflect.Value, error)
	// Omits, if not nil, names types that cannot travel and may arrive as zero values.
	Omits func(t reflect.Type) bool
	// Role, if not nil, says which of the variables' memory is among the job's Objects.
	Role func(t reflect.Type) Role
	// Exact, which needs Role, is for the variables of a call: see results.go.
	Exact bool
}

// The forms in which variables are written.
const (
	plainForm = iota
	formWithRoles
	exactForm
)

func (h Hooks) form() byte {
	switch {
	case h.Exact:
		return exactForm
	case h.Role != nil:
		return formWithRoles
	}
	return plainForm
}

// inForm returns the objects, ready to be listed, or nil if the form has none.
func (o *Objects) inForm(form byte) *Objects {
	switch form {
	case plainForm:
		return nil
	case exactForm:
		o.mapNumbers = map[unsafe.Pointer]int{}
	}
	return o
}

// AppendVars appends the values of the variables that vars point to. What they
// share with each other is kept, and equal values give equal bytes.
func AppendVars(dst []byte, vars []reflect.Value, h Hooks) (out []byte, _ *Objects, err error) {
	out = dst
	defer catch(&err)
	objects := new(Objects)
	e := encoder{out: dst, hooks: h, sortMaps: true, shared: surveyVars(vars, h)}
	form := h.form()
	e.byte(form)
	e.withRoles = objects.inForm(form)
	// Variables take the first numbers: the decoder knows them beforehand.
	e.numbered = len(vars)
	for i, v := range vars {
		variable := variableSpan(v)
		r, _ := e.shared.regionOf(variable)
		if r == nil || r.id != 0 {
			continue
		}
		if r.start != variable.start || r.size() != variable.size() {
			return dst, nil, errors.New("a captured variable lies inside another captured value")
		}
		r.span, r.id = variable, i+1
	}
	for _, v := range vars {
		e.content(variableSpan(v))
		e.drain()
	}
	if h.Exact {
		objects.zones = make([]*time.Location, len(e.zones))
		for zone, number := range e.zones {
			objects.zones[number] = zone
		}
	}
	return e.out, objects.sorted(), nil
}

func surveyVars(vars []reflect.Value, h Hooks) (s survey) {
	s.stopsAt, s.exact = (*plan).hasName, h.Exact
	if h.Extern != nil {
		s.Pointer = func(p reflect.Value) bool {
			_, extern := h.Extern(p)
			return !extern
		}
	}
	s.begin()
	for _, v := range vars {
		s.reach(variableSpan(v))
	}
	s.finish()
	return s
}

// DecodeVars sets the variables that vars point to from what AppendVars wrote.
func DecodeVars(src []byte, vars []reflect.Value, h Hooks) (_ *Objects, err error) {
	defer catch(&err)
	d, objects := newDecoder(src, h), new(Objects)
	form := d.byte()
	d.withRoles, d.hooks.Exact = objects.inForm(form), form == exactForm
	for _, v := range vars {
		d.numbered = append(d.numbered, variableSpan(v))
	}
	for _, v := range vars {
		v.Elem().SetZero()
		d.content(variableSpan(v))
		d.drain()
	}
	if len(d.in) > 0 {
		return nil, errDamaged
	}
	if d.hooks.Exact {
		objects.zones = d.zones
	}
	return objects.sorted(), nil
}

func variableSpan(v reflect.Value) span {
	return span{v.UnsafePointer(), planOf(v.Type().Elem()), 1}
}

// eachEntrySorted is eachEntry in the order of the keys.
func (p *plan) eachEntrySorted(ptr unsafe.Pointer, visit func(key, value unsafe.Pointer)) {
	m := p.at(ptr)
	keys := reflect.MakeSlice(reflect.SliceOf(p.key.typ), m.Len(), m.Len())
	values := reflect.MakeSlice(reflect.SliceOf(p.elem.typ), m.Len(), m.Len())
	order := make([]int, 0, m.Len())
	for entries := m.MapRange(); entries.Next(); order = append(order, len(order)) {
		keys.Index(len(order)).SetIterKey(entries)
		values.Index(len(order)).SetIterValue(entries)
	}
	switch p.key.typ.Kind() {
	case reflect.String:
		sortByKey[string](order, keys)
	case reflect.Int:
		sortByKey[int](order, keys)
	default:
		slices.SortFunc(order, func(a, b int) int { return keyorder.CompareExactly(keys.Index(a), keys.Index(b)) })
	}
	for _, i := range order {
		visit(p.key.index(keys.UnsafePointer(), i), p.elem.index(values.UnsafePointer(), i))
	}
}

// sortByKey spares the commonest keys of large tables the cost of reflection.
func sortByKey[K cmp.Ordered](order []int, keys reflect.Value) {
	typed := unsafe.Slice((*K)(keys.UnsafePointer()), keys.Len())
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(typed[a], typed[b]) })
}
