package codec

import (
	"reflect"
	"sync"
	"unsafe"
)

// NeedsCopy reports whether two values of type t can share memory that may be
// changed. If not, assignment is already a deep copy.
func NeedsCopy(t reflect.Type) bool { return planOf(t).refs > 0 }

// Copier returns a function that makes deep copies of values of type t, or nil
// if they need none. E is t itself, or any. What cannot be copied, such as a
// channel inside an interface, is shared.
func Copier[E any](t Type) func(E) E {
	if t.plan.refs == 0 {
		return nil
	}
	t.plan = planOf(reflect.TypeFor[E]())
	return func(v E) E {
		t.Detach(unsafe.Pointer(&v), 1)
		return v
	}
}

// A copier turns a shallow copy into a deep one, in place.
type copier struct {
	backlog
	shared  survey
	objects *Objects
}

var copiers = sync.Pool{New: func() any {
	c := new(copier)
	c.shared.stopsAt = func(p *plan, target unsafe.Pointer) bool { return c.objects.keeps(p, target) }
	return c
}}

func detach(p *plan, ptr unsafe.Pointer, objects *Objects) {
	c := copiers.Get().(*copier)
	c.objects = objects
	c.shared.inspect(p, ptr)
	c.value(p, ptr)
	c.drain()
	c.objects = nil
	copiers.Put(c)
}

func (c *copier) value(p *plan, ptr unsafe.Pointer) {
	if p.refs == 0 {
		return
	}
	switch p.kind {
	case kindStruct:
		for _, f := range p.fields {
			c.value(f.plan, unsafe.Add(ptr, f.offset))
		}
	case kindArray:
		c.values(span{ptr, p.elem, p.length})
	case kindPointer:
		if word(ptr) != nil && p.elem.kind != kindRefused && !c.objects.keeps(p, word(ptr)) {
			*(*unsafe.Pointer)(ptr) = c.reference(span{word(ptr), p.elem, 1})
		}
	case kindSlice:
		s := (*sliceHeader)(ptr)
		s.data, s.cap = c.reference(span{s.data, p.elem, s.len}), s.len
	case kindMap:
		*(*unsafe.Pointer)(ptr) = c.mapValue(p, word(ptr))
	case kindInterface:
		c.interfaceValue(p, ptr)
	case kindMarshalled:
		c.marshalled(p, ptr)
	}
}

func (c *copier) values(s span) {
	c.depth++
	for i := range s.count {
		c.value(s.elem, s.elem.index(s.start, i))
	}
	c.depth--
}

func (c *copier) reference(target span) unsafe.Pointer {
	if target.size() == 0 {
		return target.start
	}
	r, offset := c.shared.regionOf(target)
	if r == nil || !r.holds(offset, target.elem, target.count) {
		var own transfer
		c.duplicate(target, &own)
		return own.copy
	}
	if r.copy == nil {
		c.duplicate(r.span, &r.transfer)
	}
	return unsafe.Add(r.copy, offset)
}

// duplicate records the copy of s before it looks inside, where a cycle may lead back.
func (c *copier) duplicate(s span, t *transfer) {
	fresh := span{s.elem.alloc(s.count), s.elem, s.count}
	t.copy = fresh.start
	switch {
	case s.elem.kind == kindFlat:
		copy(bytesAt(fresh.start, s.size()), bytesAt(s.start, s.size()))
	case s.count == 1:
		s.elem.at(fresh.start).Set(s.elem.at(s.start))
	default:
		reflect.Copy(reflect.SliceAt(s.elem.typ, fresh.start, s.count), reflect.SliceAt(s.elem.typ, s.start, s.count))
	}
	switch {
	case s.elem.refs == 0:
	case c.tooDeep():
		c.postpone(func() { c.values(fresh) })
	default:
		c.values(fresh)
	}
}

func (c *copier) mapValue(p *plan, m unsafe.Pointer) unsafe.Pointer {
	if m == nil {
		return nil
	}
	shared := c.shared.sharedMaps[m]
	if shared != nil && shared.copy != nil {
		return shared.copy
	}
	fresh := reflect.MakeMapWithSize(p.typ, p.copyOf(unsafe.Pointer(&m)).Len())
	if shared != nil {
		shared.copy = fresh.UnsafePointer()
	}
	fill := func() {
		c.depth++
		p.eachEntry(unsafe.Pointer(&m), func(key, value unsafe.Pointer) {
			c.value(p.key, key)
			c.value(p.elem, value)
			fresh.SetMapIndex(p.key.at(key), p.elem.at(value))
		})
		c.depth--
	}
	if c.tooDeep() {
		c.postpone(fill)
	} else {
		fill()
	}
	return fresh.UnsafePointer()
}

func (c *copier) interfaceValue(p *plan, ptr unsafe.Pointer) {
	held := p.dynamic(ptr)
	if held == nil || held.refs == 0 {
		return
	}
	at := held.unbox(ptr)
	if !held.direct {
		// Other interfaces may hold the same box.
		fresh := held.alloc(1)
		held.at(fresh).Set(held.at(at))
		(*emptyInterface)(ptr).data, at = fresh, fresh
	}
	c.value(held, at)
}

// marshalled leaves a value as it is if it cannot be marshalled.
func (c *copier) marshalled(p *plan, ptr unsafe.Pointer) {
	if p.at(ptr).IsZero() {
		return
	}
	fresh := p.alloc(1)
	if data, err := p.marshal(ptr); err == nil && p.unmarshal(fresh, data) == nil {
		p.at(ptr).Set(p.at(fresh))
	}
}
