package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

var errDamaged = errors.New("encoded data is damaged or cut short")

func damaged() { panic(failure{errDamaged}) }

// A decoder reads one message into zeroed memory. It trusts nothing in it.
type decoder struct {
	backlog
	in    []byte
	hooks Hooks
	// unclaimed is the part of the message that no allocation has yet been
	// justified by, so memory stays in proportion to the message.
	unclaimed int
	numbered  []span // a shared map is a span of its plan with a count of zero
	types     []reflect.Type
	zones     []*time.Location
	arena     arena
	objects   *Objects // that pointers may refer to
	withRoles *Objects // that variables are found to hold

	errorDepth int
}

func newDecoder(src []byte, hooks Hooks) decoder {
	return decoder{in: src, hooks: hooks, unclaimed: len(src)}
}

func (d *decoder) take(n int) []byte {
	if n > len(d.in) {
		damaged()
	}
	taken := d.in[:n]
	d.in = d.in[n:]
	return taken
}

func (d *decoder) byte() byte    { return d.take(1)[0] }
func (d *decoder) bytes() []byte { return d.take(d.number()) }

func (d *decoder) string() string {
	text := d.bytes()
	if len(text) <= 1 || len(text) > largestInChunk {
		return string(text)
	}
	own := bytesAt(d.arena.take(len(text), 1, len(text)+len(d.in)), uintptr(len(text)))
	copy(own, text)
	return unsafe.String(&own[0], len(own))
}

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.in)
	if size <= 0 || n > math.MaxInt {
		damaged()
	}
	d.in = d.in[size:]
	return int(n)
}

// maxEmptyValues bounds a run of values that take no bytes, such as struct{}.
const maxEmptyValues = 1 << 24

// claim checks that the message has room for count values of minBytes each.
func (d *decoder) claim(count, minBytes int) {
	if minBytes == 0 && count > maxEmptyValues || minBytes > 0 && count > d.unclaimed/minBytes {
		damaged()
	}
	d.unclaimed -= count * minBytes
}

func (d *decoder) alloc(p *plan, count int) span {
	if count == 0 || p.size == 0 {
		return span{noElements, p, count}
	}
	d.claim(count, p.minBytes)
	if size := count * int(p.size); p.kind == kindFlat && size <= largestInChunk {
		return span{d.arena.take(size, p.align, len(d.in)), p, count}
	}
	return span{p.alloc(count), p, count}
}

func (d *decoder) element(p *plan, ptr unsafe.Pointer) {
	d.numbered = d.numbered[:0]
	d.value(p, ptr)
	d.drain()
}

func (d *decoder) value(p *plan, ptr unsafe.Pointer) {
	switch p.kind {
	case kindFlat:
		copy(bytesAt(ptr, p.size), d.take(int(p.size)))
	case kindString:
		*(*string)(ptr) = d.string()
	case kindStruct:
		if p.layout != 0 && d.number() != int(p.layout) {
			fail("a %s cannot pass between programs built by these two Go releases", gotype.Name(p.typ))
		}
		for _, f := range p.fields {
			d.value(f.plan, unsafe.Add(ptr, f.offset))
		}
	case kindArray:
		d.values(span{ptr, p.elem, p.length})
	case kindPointer:
		if tag := d.byte(); !d.nilOrExtern(tag, p, ptr) {
			*(*unsafe.Pointer)(ptr) = d.pointer(tag, p)
		}
	case kindSlice:
		switch tag := d.byte(); {
		case tag == refNil:
		case d.hooks.Exact:
			*(*sliceHeader)(ptr) = d.exactSlice(tag, p)
		default:
			count := d.number()
			*(*sliceHeader)(ptr) = sliceHeader{d.reference(tag, p.elem, count), count, count}
		}
	case kindMap:
		*(*unsafe.Pointer)(ptr) = d.mapValue(p)
	case kindInterface:
		d.interfaceValue(p, ptr)
	case kindTime:
		*(*time.Time)(ptr) = d.time()
	case kindLocation:
		*(**time.Location)(ptr) = d.location()
	case kindError:
		*(*unsafe.Pointer)(ptr) = d.errorValue(p)
	case kindMarshalled:
		if d.byte() != refNil && p.unmarshal(ptr, bytes.Clone(d.bytes())) != nil {
			damaged()
		}
	case kindFunc, kindRefused:
		if !d.nilOrExtern(d.byte(), p, ptr) {
			damaged()
		}
	}
}

func (d *decoder) values(s span) {
	if s.elem.kind == kindFlat {
		copy(bytesAt(s.start, s.size()), d.take(int(s.size())))
		return
	}
	if s.elem.minBytes == 0 {
		return
	}
	d.depth++
	for i := range s.count {
		d.value(s.elem, s.elem.index(s.start, i))
	}
	d.depth--
}

func (d *decoder) content(s span) {
	d.noteRole(s)
	if d.tooDeep() {
		d.postpone(func() { d.values(s) })
	} else {
		d.values(s)
	}
}

func (d *decoder) nilOrExtern(tag byte, p *plan, ptr unsafe.Pointer) bool {
	if tag != refExtern || d.hooks.Resolve == nil {
		return tag == refNil
	}
	v, err := d.hooks.Resolve(d.number(), p.typ)
	if err != nil {
		panic(failure{err})
	}
	if !v.IsValid() || !v.CanConvert(p.typ) {
		damaged()
	}
	p.at(ptr).Set(v.Convert(p.typ))
	return true
}

// reference reads the target of a pointer or a slice: count values of plan elem.
func (d *decoder) reference(tag byte, elem *plan, count int) unsafe.Pointer {
	if tag == refOwn {
		target := d.alloc(elem, count)
		d.content(target)
		return target.start
	}
	offset := uintptr(d.number())
	var r span
	switch tag {
	case refNumbered:
		r = d.earlier()
	case refNew:
		whole := elem
		if t := d.typeOf(); t != nil {
			whole = planOf(t)
		}
		r = d.alloc(whole, d.number())
		d.numbered = append(d.numbered, r)
		d.content(r)
	default:
		damaged()
	}
	if !r.holds(offset, elem, count) {
		damaged()
	}
	return unsafe.Add(r.start, offset)
}

func (d *decoder) earlier() span {
	id := d.number()
	if id < 1 || id > len(d.numbered) {
		damaged()
	}
	return d.numbered[id-1]
}

func (d *decoder) mapValue(p *plan) unsafe.Pointer {
	tag := d.byte()
	switch tag {
	case refNil:
		return nil
	case refNumbered:
		shared := d.earlier()
		if shared.count != 0 || shared.start == noElements || !sameLayout(shared.elem, p) {
			damaged()
		}
		return shared.start
	case refObject:
		return d.givenMap(p)
	case refOwn, refNew:
	default:
		damaged()
	}
	count := d.number()
	if p.key.minBytes == 0 && count > 1 {
		damaged()
	}
	d.claim(count, p.key.minBytes+p.elem.minBytes)
	m := reflect.MakeMapWithSize(p.typ, count)
	d.withRoles.addMap(p, m.UnsafePointer())
	if tag == refNew {
		d.numbered = append(d.numbered, span{m.UnsafePointer(), p, 0})
	}
	if d.tooDeep() {
		d.postpone(func() { d.entries(p, m, count) })
	} else {
		d.entries(p, m, count)
	}
	return m.UnsafePointer()
}

func (d *decoder) entries(p *plan, m reflect.Value, count int) {
	if count == 0 {
		return
	}
	keyAt, valueAt := p.key.alloc(1), p.elem.alloc(1)
	key, value := p.key.at(keyAt), p.elem.at(valueAt)
	d.depth++
	for range count {
		key.SetZero()
		value.SetZero()
		d.value(p.key, keyAt)
		d.value(p.elem, valueAt)
		if !p.key.inert && !key.Comparable() {
			damaged()
		}
		m.SetMapIndex(key, value)
	}
	d.depth--
}

func (d *decoder) interfaceValue(p *plan, ptr unsafe.Pointer) {
	t := d.typeOf()
	if t == nil {
		return
	}
	d.depth++
	if d.depth > maxNesting {
		damaged()
	}
	held := planOf(t)
	at := d.alloc(held, 1).start
	d.value(held, at)
	d.depth--
	switch {
	case p.typ.NumMethod() == 0:
		*(*any)(ptr) = held.box(at)
	case t.Implements(p.typ):
		p.at(ptr).Set(reflect.ValueOf(held.box(at)))
	default:
		fail("a %s arrived in a %s, but lacks its methods here", gotype.Name(t), gotype.Name(p.typ))
	}
}
