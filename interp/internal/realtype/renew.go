package realtype

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A later cell may give a type a new method. By then the runtime remembers that the type is no
// fmt.Stringer, and encoding/json that it is no Marshaler, and neither can be made to forget. So from
// then on, values of that type, and of the types that hold it, enter interfaces under fresh twin types
// of which nothing is remembered. Variables, functions and streams keep the original types.
var twins struct {
	inUse atomic.Bool
	sync.Mutex
	renewed  map[reflect.Type]bool
	current  map[reflect.Type]reflect.Type
	original map[reflect.Type]reflect.Type
	versions map[reflect.Type][]reflect.Type // an original, then its twins
}

// Renew records that the method set of t has changed. A type that has not been exposed needs no twin.
func Renew(t reflect.Type) {
	if _, needed := exposed.Load(t); !needed {
		return
	}
	twins.Lock()
	defer twins.Unlock()
	if !twins.inUse.Swap(true) {
		twins.renewed = map[reflect.Type]bool{}
		twins.current = map[reflect.Type]reflect.Type{}
		twins.original = map[reflect.Type]reflect.Type{}
		twins.versions = map[reflect.Type][]reflect.Type{}
	}
	twins.renewed[t] = true
	for _, version := range twins.versions[t] { // reflect, which remembers nothing, then finds the method in any
		headerOf(version).copyMethods(headerOf(t))
		headerOf(reflect.PointerTo(version)).copyMethods(headerOf(reflect.PointerTo(t)))
	}
	maps.DeleteFunc(twins.current, func(holder, _ reflect.Type) bool {
		return slices.Contains(linkage.Parts(holder), t)
	})
}

// Current returns the type under which a value of type t enters an interface.
func Current(t reflect.Type) reflect.Type {
	if !twins.inUse.Load() {
		return t
	}
	twins.Lock()
	defer twins.Unlock()
	return twinOf(t)
}

// Original is the inverse of Current, also for what Current returned earlier.
func Original(t reflect.Type) reflect.Type {
	if !twins.inUse.Load() {
		return t
	}
	twins.Lock()
	defer twins.Unlock()
	if original, ok := twins.original[t]; ok {
		return original
	}
	return t
}

// HasTwins reports whether any type has been renewed.
func HasTwins() bool { return twins.inUse.Load() }

// Versions returns the original of t and all its twins, or nil if it has none.
func Versions(t reflect.Type) []reflect.Type {
	if !twins.inUse.Load() {
		return nil
	}
	t = Original(t)
	twins.Lock()
	defer twins.Unlock()
	return twins.versions[t]
}

//go:linkname getItab runtime.getitab
func getItab(inter, typ *header, canFail bool) *itab

// Fits reports whether an interface can hold a value of type t.
// Unlike Implements, it answers no if the runtime remembers that from before t gained a method.
func Fits(t, inter reflect.Type) bool {
	return inter.NumMethod() == 0 || t.Implements(inter) && getItab(headerOf(inter), headerOf(t), true) != nil
}

func twinOf(t reflect.Type) reflect.Type {
	if twin, ok := twins.current[t]; ok {
		return twin
	}
	switch {
	case !slices.ContainsFunc(linkage.Parts(t), func(part reflect.Type) bool { return twins.renewed[part] }):
		twins.current[t] = t
	case t.Name() != "" || t.Kind() == reflect.Struct:
		copyDeclared(t)
	default:
		pair(t, structureOfTwins(t))
	}
	return twins.current[t]
}

func pair(original, twin reflect.Type) {
	twins.current[original], twins.original[twin] = twin, original
	if twins.versions[original] == nil {
		twins.versions[original] = []reflect.Type{original}
	}
	if !slices.Contains(twins.versions[original], twin) {
		twins.versions[original] = append(twins.versions[original], twin)
	}
}

// copyDeclared pairs t with a copy that has its name and methods,
// before it follows t's parts, which may lead back to t.
func copyDeclared(t reflect.Type) {
	from, to := headerOf(t), newTypeAndPointer(t.String(), t)
	twin := to.reflectType()
	pair(t, twin)
	pair(reflect.PointerTo(t), reflect.PointerTo(twin))
	to.flags |= from.flags & flagNamed
	to.uncommon().pkgPath = registerText(t.PkgPath())
	to.copyMethods(from)
	headerOf(reflect.PointerTo(twin)).copyMethods(headerOf(reflect.PointerTo(t)))
	switch t.Kind() {
	case reflect.Struct:
		s := (*structType)(unsafe.Pointer(to))
		s.fields = slices.Clone(s.fields)
		for i, field := range s.fields {
			s.fields[i].typ = headerOf(twinOf(field.typ.reflectType()))
		}
	case reflect.Map, reflect.Pointer, reflect.Slice, reflect.Array:
		to.adopt(headerOf(structureOfTwins(t)))
	}
}

func (h *header) copyMethods(from *header) {
	if source := from.uncommon(); source != nil {
		u := h.uncommon()
		u.count, u.exported = source.count, source.exported
		copy(u.methods(), source.methods())
	}
}

func structureOfTwins(t reflect.Type) reflect.Type {
	elem := twinOf(t.Elem())
	switch t.Kind() {
	case reflect.Map:
		return reflect.MapOf(twinOf(t.Key()), elem)
	case reflect.Pointer:
		return reflect.PointerTo(elem)
	case reflect.Slice:
		return reflect.SliceOf(elem)
	}
	return reflect.ArrayOf(t.Len(), elem)
}
