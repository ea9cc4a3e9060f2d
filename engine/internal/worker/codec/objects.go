package codec

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"time"
	"unsafe"
)

// Objects lists the captured memory that a job's elements may point into.
//
// Each host has its own copy of that memory, and numbers it in the order in which AppendVars wrote it.
// A pointer into it travels as a number and an offset, and so equals the captured pointer wherever
// it arrives, as it would if the job ran in one process. A nil *Objects is empty.
type Objects struct {
	numbered  []object
	byAddress []object // without those that lie inside another
	// Only a call's objects include maps and locations.
	zones      []*time.Location
	maps       []span
	mapNumbers map[unsafe.Pointer]int
}

type object struct {
	span
	number int
	role   Role
}

// A Role says what a job's elements have to do with the captured values of one type.
type Role uint8

// The roles.
const (
	// Unshared values are not pointed to.
	Unshared Role = iota
	// Constant values are never written to, so a deep copy of an element still points to them.
	Constant
	// Writable values are copied with an element, since a closure may then write to them.
	Writable
)

// WithinJob marks bytes that only the job which wrote them will read, so that they can refer to its Objects.
type WithinJob struct{ Types }

// FindObjects returns what AppendVars would, for a job that has no other host.
func FindObjects(vars []reflect.Value, h Hooks) *Objects {
	s, objects := surveyVars(vars, h), new(Objects)
	for _, found := range s.spans {
		objects.add(found, h.Role(found.elem.typ))
	}
	return objects.sorted()
}

func (o *Objects) add(s span, role Role) {
	if role != Unshared && s.size() > 0 {
		o.numbered = append(o.numbered, object{s, len(o.numbered), role})
	}
}

// sorted makes the objects ready for find.
func (o *Objects) sorted() *Objects {
	all := slices.SortedFunc(slices.Values(o.numbered), func(a, b object) int {
		return cmp.Or(cmp.Compare(uintptr(a.start), uintptr(b.start)), cmp.Compare(b.size(), a.size()))
	})
	for _, next := range all {
		if last := len(o.byAddress) - 1; last < 0 || next.end() > o.byAddress[last].end() {
			o.byAddress = append(o.byAddress, next)
		}
	}
	return o
}

// Len counts the objects.
func (o *Objects) Len() int {
	if o == nil {
		return 0
	}
	return len(o.numbered)
}

// find returns the object that a pointer of plan p points into, or nil.
func (o *Objects) find(p *plan, target unsafe.Pointer) (_ *object, offset uintptr) {
	found := o.at(target)
	if found == nil {
		return nil, 0
	}
	offset = uintptr(target) - uintptr(found.start)
	if !found.holds(offset, p.elem, 1) {
		return nil, 0
	}
	return found, offset
}

// at returns the object that has a byte at an address, or nil.
func (o *Objects) at(target unsafe.Pointer) *object {
	if o.Len() == 0 {
		return nil
	}
	address := uintptr(target)
	i := sort.Search(len(o.byAddress), func(i int) bool { return uintptr(o.byAddress[i].start) > address }) - 1
	if i < 0 || address >= o.byAddress[i].end() {
		return nil
	}
	return &o.byAddress[i]
}

// keeps reports whether a deep copy within the job leaves a pointer as it is.
func (o *Objects) keeps(p *plan, target unsafe.Pointer) bool {
	if o == nil {
		return false
	}
	found, _ := o.find(p, target)
	return found != nil && found.role == Constant || p.hasName(target)
}

// Relink takes n deep copies that were made before the job, and shallow copies of their originals.
// Where an original points to one of the job's objects that has not changed since, its copy then does too.
func (t Type) Relink(copies, originals unsafe.Pointer, n int) {
	for i := range n {
		t.objects.relink(t.plan, t.plan.index(copies, i), t.plan.index(originals, i))
	}
}

// relink follows no pointer but to objects, since cells may be writing to the originals' other memory.
func (o *Objects) relink(p *plan, own, original unsafe.Pointer) {
	if p.refs == 0 {
		return
	}
	switch p.kind {
	case kindStruct:
		for _, f := range p.fields {
			o.relink(f.plan, unsafe.Add(own, f.offset), unsafe.Add(original, f.offset))
		}
	case kindArray:
		Type{p.elem, o}.Relink(own, original, p.length)
	case kindInterface:
		if held := p.dynamic(original); held != nil && held.direct {
			o.relink(held, held.unbox(own), held.unbox(original))
		}
	case kindPointer:
		if word(original) != nil && o.keeps(p, word(original)) && reflect.DeepEqual(p.box(own), p.box(original)) {
			*(*unsafe.Pointer)(own) = word(original)
		}
	}
}

// identity writes a pointer by its object or its name, if it has either.
func (e *encoder) identity(p *plan, target unsafe.Pointer) (written bool) {
	if found, offset := e.objects.find(p, target); found != nil {
		e.byte(refObject)
		e.number(found.number)
		e.number(int(offset))
		return true
	}
	// Singletons may point to each other, so those inside one are plain data.
	if p.hasName(target) && (!e.inSingleton || !p.isSingleton(target)) {
		e.byte(refNamed)
		e.errorValue(p, target)
		return true
	}
	return false
}

func (d *decoder) pointer(tag byte, p *plan) unsafe.Pointer {
	switch tag {
	case refNamed:
		return d.errorValue(p)
	case refObject:
		return d.object(p.elem, 1)
	}
	return d.reference(tag, p.elem, 1)
}

// object reads where count values of plan elem lie among the objects.
func (d *decoder) object(elem *plan, count int) unsafe.Pointer {
	number, offset := d.number(), uintptr(d.number())
	if number >= d.objects.Len() || !d.objects.numbered[number].holds(offset, elem, count) {
		damaged()
	}
	return unsafe.Add(d.objects.numbered[number].start, offset)
}

// noteRole writes the role of some memory that variables hold, if roles are being written.
func (e *encoder) noteRole(s span) {
	if e.withRoles != nil {
		role := e.hooks.Role(s.elem.typ)
		e.byte(byte(role))
		e.withRoles.add(s, role)
	}
}

func (d *decoder) noteRole(s span) {
	if d.withRoles != nil {
		d.withRoles.add(s, Role(d.byte()))
	}
}
