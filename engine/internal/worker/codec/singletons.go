package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A singleton is an object that a required package has from its start, and may know by its address, as with
// var EUR = &Currency{}. Each process has its own, and names it by the way that leads to it from a variable.
// A pointer to one travels with that name, as an error does. Its contents go along for a program that lacks it.
type singleton struct {
	extent
	name string
	// hasChanged says that a cell has written to it, so that it no longer stands for the one in another process.
	hasChanged func() bool
}

// An extent stands in for a typed pointer, since a private variable may be given as another type of equal layout.
type extent struct {
	start unsafe.Pointer
	size  uintptr
}

// singletons does not change once a process has started, and so needs no lock.
var singletons = struct {
	byExtent map[extent]*singleton
	byName   map[string]*singleton
}{map[extent]*singleton{}, map[string]*singleton{}}

// singletonAt returns the one that a pointer of plan p points to, or nil.
func singletonAt(p *plan, target unsafe.Pointer) *singleton {
	if len(singletons.byExtent) == 0 {
		return nil
	}
	return singletons.byExtent[extent{target, p.elem.size}]
}

func (p *plan) isSingleton(target unsafe.Pointer) bool {
	return p.interned.Load() || singletonAt(p, target) != nil
}

// ShareInterned is for a type of which a package makes objects on their first use, and keeps them.
// No other process has those, but one that leaves this process comes home as itself, as an error does.
func ShareInterned(t reflect.Type) {
	if t.Size() > 0 {
		planOf(reflect.PointerTo(t)).interned.Store(true)
	}
}

// changeOf looks at an object's own bytes. A deeper change in a package's type binds the closures that use the
// package. Nothing ties a *big.Int or the like to its package, so all that such an object leads to counts.
func changeOf(object reflect.Value) (hasChanged func() bool) {
	address := reflect.NewAt(object.Type(), object.Addr().UnsafePointer())
	if isOpaque(object.Type()) || object.Type().Name() == "" && isPlain(object.Type()) {
		first := checksum(address)
		return func() bool { return checksum(address) != first }
	}
	memory := bytesAt(address.UnsafePointer(), object.Type().Size())
	first := slices.Clone(memory)
	return func() bool { return !bytes.Equal(memory, first) }
}

// isPlain reports whether a type is a slice, a map or the like that cannot lead to other singletons.
func isPlain(t reflect.Type) bool {
	return !mayHoldObjects(t) || t.Kind() == reflect.Map && !mayHoldObjects(t.Key()) && !mayHoldObjects(t.Elem())
}

// ShareSingletons names all that a package's variable, given by its address, leads to.
// It must be called before any value is encoded or decoded.
func ShareSingletons(name string, variable any, mayChange bool) {
	n := naming{mayChange: mayChange, seen: map[extent]bool{}, taken: map[string]int{}}
	v := reflect.ValueOf(variable).Elem()
	if v.Kind() == reflect.Struct || isRequired(v.Type()) && v.Kind() != reflect.Interface {
		n.add("&"+name, v)
	}
	n.visit(name, v)
}

// A naming is the search of one variable.
type naming struct {
	mayChange bool
	seen      map[extent]bool // maps and slices
	taken     map[string]int  // how often each name has come up
}

// add reports whether an object is new. A known one gains a name, since another program may have only that.
func (n *naming) add(name string, object reflect.Value) (isNew bool) {
	at := extent{object.Addr().UnsafePointer(), object.Type().Size()}
	if at.size == 0 || isOpaque(object.Type()) && Refused(object.Type()) != "" {
		return false
	}
	s := singletons.byExtent[at]
	isNew = s == nil
	if isNew {
		s = &singleton{extent: at, name: name, hasChanged: func() bool { return false }}
		if n.mayChange {
			s.hasChanged = changeOf(object)
		}
	}
	singletons.byExtent[at], singletons.byName[name] = s, s
	return isNew
}

func (n *naming) visit(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		n.visitPointer(name, v)
	case reflect.Interface:
		n.visit(name, v.Elem())
	case reflect.Struct:
		if isOpaque(v.Type()) {
			return
		}
		for i := range v.NumField() {
			if field := v.Field(i); mayHoldObjects(field.Type()) {
				n.visit(n.extend(name, fmt.Sprint(i)), field)
			}
		}
	case reflect.Array, reflect.Slice:
		if mayHoldObjects(v.Type()) && n.isFirstVisit(v) {
			n.visitElements(name, v)
		}
	case reflect.Map:
		if mayHoldObjects(v.Type()) && n.isFirstVisit(v) {
			n.visitEntries(name, v)
		}
	}
}

func (n *naming) visitPointer(name string, pointer reflect.Value) {
	switch {
	case pointer.IsNil():
	case isErrorPointer(pointer.Type()):
		errorNames().share(name, pointer)
	case n.add(name, pointer.Elem()):
		n.visit(n.extend(name, "*"), pointer.Elem())
	}
}

// visitElements names them by their contents, since a slice may have been filled in a map's order.
func (n *naming) visitElements(name string, sequence reflect.Value) {
	for i := range sequence.Len() {
		element := sequence.Index(i)
		if target := reflect.Indirect(element); !target.IsValid() || target.IsZero() {
			continue // it is yet to be handed out and filled
		}
		elementName := n.extend(name, describe(element))
		if element.Kind() == reflect.Struct && element.CanAddr() {
			n.add("&"+elementName, element)
		}
		n.visit(elementName, element)
	}
}

func (n *naming) visitEntries(name string, m reflect.Value) {
	type entry struct {
		text       string
		key, value reflect.Value
	}
	var entries []entry
	for key, value := range m.Seq2() {
		entries = append(entries, entry{describe(key), key, value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.text, b.text) })
	for i, e := range entries {
		hasTwin := i > 0 && entries[i-1].text == e.text || i+1 < len(entries) && entries[i+1].text == e.text
		if !hasTwin { // which is which would differ between processes
			n.visit(n.extend(name, "key "+e.text), e.key)
			n.visit(n.extend(name, e.text), e.value)
		}
	}
}

func (n *naming) isFirstVisit(v reflect.Value) bool {
	if v.Kind() == reflect.Array {
		return true
	}
	at := extent{v.UnsafePointer(), uintptr(v.Len())}
	wasSeen := n.seen[at]
	n.seen[at] = true
	return !wasSeen
}

// extend returns a short name for what one more step leads to. Equal steps are told apart by their order.
func (n *naming) extend(name, step string) string {
	h := fnv.New128a()
	_, _ = io.WriteString(h, name+" "+step) // a hash takes everything
	extended := string(h.Sum(nil))
	n.taken[extended]++
	if earlier := n.taken[extended] - 1; earlier > 0 {
		return fmt.Sprint(extended, earlier)
	}
	return extended
}

// describe spells the numbers and strings in a value, or in what it points to, in a way that all processes do.
func describe(v reflect.Value) string {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	var text strings.Builder
	var add func(v reflect.Value)
	add = func(v reflect.Value) {
		switch {
		case v.Kind() == reflect.Struct && !isOpaque(v.Type()):
			for i := range v.NumField() {
				add(v.Field(i))
			}
		case v.Kind() == reflect.String:
			text.WriteString(v.String() + ",")
		case v.Kind() == reflect.Bool:
			fmt.Fprint(&text, v.Bool(), ",")
		case v.CanInt():
			fmt.Fprint(&text, v.Int(), ",")
		case v.CanUint() && v.Kind() != reflect.Uintptr:
			fmt.Fprint(&text, v.Uint(), ",")
		case v.CanFloat():
			fmt.Fprint(&text, v.Float(), ",")
		}
	}
	add(reflect.Indirect(v))
	return text.String()
}

// isOpaque reports whether a type is the standard library's or Renoir's, whose insides no package compares.
func isOpaque(t reflect.Type) bool {
	const variables = "/variables" // the generated package that declares the stand-ins
	path := t.PkgPath()
	isOurs := strings.HasPrefix(path, "github.com/renoir-go/renoir/") && !strings.HasSuffix(path, variables)
	return isOurs || gotype.IsStandard(path)
}

func mayHoldObjects(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return mayHoldObjects(t.Elem())
	case reflect.Slice: // it may be its own element
		return t.Elem().Name() != "" && t.Elem().Kind() == reflect.Slice || mayHoldObjects(t.Elem())
	case reflect.Pointer, reflect.Interface, reflect.Struct, reflect.Map:
		return true
	}
	return false
}
