// Package codec encodes, hashes and copies users' values.
//
// Each type is analysed once into a plan, and every operation then follows
// that plan over raw memory. Values have their real types in the session and in
// a job process alike, so both give the same bytes and the same hashes.
//
// A value arrives whole or is refused. Within one value, shared pointers,
// pointers into the middle of other data, overlapping slices, shared maps and
// cycles are all kept. Two elements of a batch share nothing but a job's Objects, and errors that have names.
//
// Numbers are written as they lie in memory, so all hosts must be 64-bit and
// little-endian. The bytes are for jobs and caches, not for stored files.
package codec

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A kind says how values of a type travel.
type kind uint8

const (
	kindFlat kind = iota // no pointers: copied as bytes
	kindString
	kindStruct
	kindArray
	kindPointer
	kindSlice
	kindMap
	kindInterface
	kindTime
	kindLocation   // *time.Location
	kindError      // a pointer made by errors.New and its like: immutable, compared by identity
	kindMarshalled // a library type, by its binary or text form
	kindFunc
	kindRefused
)

// A plan is all that the package knows about one type. It is complete once
// planOf has returned it.
type plan struct {
	typ    reflect.Type
	kind   kind
	size   uintptr
	align  int
	direct bool // an interface holds the value itself, not its address

	elem, key *plan
	length    int     // of an array
	fields    []field // of a struct that is not flat
	holes     []hole  // padding and blank fields of a flat type
	layout    uint64  // nonzero for a library struct that travels by its private fields
	what      string  // a refused type, in users' words

	minBytes int  // the least that one value takes, not counting what it points to
	refs     int  // how many pointers, slices and maps one value can reach: 0, 1 or many
	inert    bool // holds nothing that Walk reports
	// privateError says that in an element's interface it travels as one of those.
	privateError bool

	named atomic.Bool // some pointers of the type have names, as errors do
	// interned says that all such pointers count as singletons.
	interned atomic.Bool
	asKey    atomic.Pointer[keyPlan] // made on first use
}

const many = 2

type field struct {
	name   string
	offset uintptr
	plan   *plan
}

type hole struct{ offset, size uintptr }

var (
	plans    sync.Map // reflect.Type -> *plan
	planning sync.Mutex
)

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	planning.Lock()
	defer planning.Unlock()
	b := planner{}
	p := b.plan(t)
	// Targets are planned after their holders, so that a recursive type never
	// needs facts about a plan that is still under way.
	for i := 0; i < len(b.made); i++ {
		b.planTargets(b.made[i])
	}
	for _, made := range b.made {
		made.refs = countRefs(made, 0)
	}
	for _, made := range b.made {
		plans.Store(made.typ, made)
	}
	return p
}

type planner struct {
	byType map[reflect.Type]*plan
	made   []*plan
}

func (b *planner) plan(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	if p, ok := b.byType[t]; ok {
		return p
	}
	p := &plan{typ: t, size: t.Size(), align: t.Align(), direct: isDirect(t), minBytes: 1, refs: -1}
	if b.byType == nil {
		b.byType = map[reflect.Type]*plan{}
	}
	p.privateError = isPrivateError(t)
	b.byType[t] = p
	b.made = append(b.made, p)
	if planLibraryType(p) {
		return p
	}
	switch t.Kind() {
	case reflect.String:
		p.kind, p.inert = kindString, true
	case reflect.Struct:
		b.planStruct(p)
	case reflect.Array:
		b.planArray(p)
	case reflect.Pointer:
		p.kind = kindPointer
	case reflect.Slice:
		p.kind = kindSlice
	case reflect.Map:
		p.kind = kindMap
	case reflect.Interface:
		p.kind = kindInterface
	case reflect.Func:
		p.kind, p.what = kindFunc, "a function"
	case reflect.Chan:
		p.kind, p.what = kindRefused, "a channel"
	case reflect.UnsafePointer:
		p.kind, p.what = kindRefused, "an unsafe.Pointer"
	default:
		p.kind, p.inert, p.minBytes = kindFlat, true, int(p.size)
	}
	return p
}

func (b *planner) planTargets(p *plan) {
	switch p.kind {
	case kindMap:
		p.key, p.elem = b.plan(p.typ.Key()), b.plan(p.typ.Elem())
	case kindPointer, kindSlice, kindError:
		p.elem = b.plan(p.typ.Elem())
	}
}

func (b *planner) planStruct(p *plan) {
	flat := p.layout == 0
	p.inert, p.minBytes = true, 0
	for i := range p.typ.NumField() {
		f := p.typ.Field(i)
		if isDispensable(f) {
			flat = flat && f.Type.Size() == 0
			continue
		}
		fp := b.plan(fieldType(p.typ, f))
		if f.Name == "_" {
			flat = flat && fp.kind == kindFlat
			continue
		}
		p.fields = append(p.fields, field{f.Name, f.Offset, fp})
		p.minBytes += fp.minBytes
		p.inert = p.inert && fp.inert
		flat = flat && fp.kind == kindFlat
	}
	if !flat {
		p.kind = kindStruct
		return
	}
	p.kind, p.minBytes = kindFlat, int(p.size)
	end := uintptr(0)
	for _, f := range p.fields {
		p.addHole(end, f.offset-end)
		for _, h := range f.plan.holes {
			p.addHole(f.offset+h.offset, h.size)
		}
		end = f.offset + f.plan.size
	}
	p.addHole(end, p.size-end)
}

func (b *planner) planArray(p *plan) {
	p.elem, p.length = b.plan(p.typ.Elem()), p.typ.Len()
	p.inert, p.minBytes = p.elem.inert, p.length*p.elem.minBytes
	if p.elem.kind != kindFlat {
		p.kind = kindArray
		return
	}
	p.kind = kindFlat
	for i := 0; i < p.length && len(p.elem.holes) > 0; i++ {
		for _, h := range p.elem.holes {
			p.addHole(uintptr(i)*p.elem.size+h.offset, h.size)
		}
	}
}

func (p *plan) addHole(offset, size uintptr) {
	if size > 0 {
		p.holes = append(p.holes, hole{offset, size})
	}
}

// countRefs computes plan.refs. Whatever lies two references deep makes the
// answer "many" by itself, which is also what ends the recursion.
func countRefs(p *plan, depth int) int {
	if p.refs >= 0 {
		return p.refs
	}
	n := 0
	switch p.kind {
	case kindStruct:
		for _, f := range p.fields {
			n += countRefs(f.plan, depth)
		}
	case kindArray:
		n = min(p.length, many) * countRefs(p.elem, depth)
	case kindPointer, kindSlice, kindMap:
		n = 1
		if depth > 0 || countRefs(p.elem, 1) > 0 || p.key != nil && countRefs(p.key, 1) > 0 {
			n = many
		}
	case kindInterface:
		n = many
	case kindMarshalled:
		n = 1
	}
	return min(n, many)
}

// Flat reports whether values of type t hold no pointers at all.
func Flat(t reflect.Type) bool { return planOf(t).kind == kindFlat }

// at views the memory at ptr as a settable value, even in a private field.
func (p *plan) at(ptr unsafe.Pointer) reflect.Value { return reflect.NewAt(p.typ, ptr).Elem() }

// alloc returns zeroed memory for n values.
func (p *plan) alloc(n int) unsafe.Pointer {
	if n == 1 {
		return reflect.New(p.typ).UnsafePointer()
	}
	if p.kind == kindFlat && p.size > 0 { // reflect would look up the slice's type, and allocate its header too
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, (uintptr(n)*p.size+7)/8)))
	}
	return reflect.MakeSlice(reflect.SliceOf(p.typ), n, n).UnsafePointer()
}

// index returns the address of the i'th value from base.
func (p *plan) index(base unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(base, uintptr(i)*p.size)
}
