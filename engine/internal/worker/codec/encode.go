package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Every pointer, slice, map and func starts with one of these.
const (
	refNil      = iota
	refOwn      // its content follows, and nothing else refers to it
	refNew      // a shared region or map follows, and takes the next number
	refNumbered // the number of an earlier region or map follows
	refExtern   // a number from Hooks.Extern follows
	refObject   // the number of one of the job's Objects follows, and an offset
	refNamed    // an error follows, with its name
)

// A failure is the panic that abandons an encoding or a decoding.
type failure struct{ err error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

// An encoder writes one self-contained message: a batch, a value or a set of variables.
type encoder struct {
	backlog
	out       []byte
	hooks     Hooks
	sortMaps  bool
	shared    survey
	numbered  int // regions and maps of the current element
	types     map[reflect.Type]int
	zones     map[*time.Location]int
	objects   *Objects // that pointers may refer to
	withRoles *Objects // that variables are found to hold

	inSingleton bool
	errorDepth  int
}

func (e *encoder) byte(b byte)     { e.out = append(e.out, b) }
func (e *encoder) number(n int)    { e.out = binary.AppendUvarint(e.out, uint64(n)) }
func (e *encoder) string(s string) { e.number(len(s)); e.out = append(e.out, s...) }

// element writes a value that shares nothing with the rest of the message.
func (e *encoder) element(p *plan, ptr unsafe.Pointer) {
	e.shared.inspect(p, ptr)
	e.numbered = 0
	e.value(p, ptr)
	e.drain()
}

func (e *encoder) value(p *plan, ptr unsafe.Pointer) {
	switch p.kind {
	case kindFlat:
		e.flat(span{ptr, p, 1})
	case kindString:
		e.string(*(*string)(ptr))
	case kindStruct:
		if p.layout != 0 {
			e.number(int(p.layout))
		}
		for _, f := range p.fields {
			e.value(f.plan, unsafe.Add(ptr, f.offset))
		}
	case kindArray:
		e.values(span{ptr, p.elem, p.length})
	case kindPointer:
		if !e.nilOrExtern(p, ptr) && !e.identity(p, word(ptr)) {
			e.reference(p, span{word(ptr), p.elem, 1})
		}
	case kindSlice:
		switch s := (*sliceHeader)(ptr); {
		case s.data == nil:
			e.byte(refNil)
		case e.hooks.Exact:
			e.exactSlice(p, s)
		default:
			e.reference(p, span{s.data, p.elem, s.len})
		}
	case kindMap:
		e.mapValue(p, word(ptr))
	case kindInterface:
		e.interfaceValue(p, ptr)
	case kindTime:
		e.time(*(*time.Time)(ptr))
	case kindLocation:
		e.location(*(**time.Location)(ptr))
	case kindError:
		e.errorValue(p, word(ptr))
	case kindMarshalled:
		e.marshalled(p, ptr)
	case kindFunc, kindRefused:
		if e.hooks.Omits != nil && e.hooks.Omits(p.typ) {
			e.byte(refNil)
		} else if p.typ.Kind() == reflect.Struct || !e.nilOrExtern(p, ptr) {
			fail("a value holds %s, which cannot be copied", p.what)
		}
	}
}

func (e *encoder) flat(s span) {
	start := len(e.out)
	e.out = append(e.out, bytesAt(s.start, s.size())...)
	// Padding holds whatever was there before, and equal values must give equal bytes.
	for _, h := range s.elem.holes {
		for at := start + int(h.offset); at < len(e.out); at += int(s.elem.size) {
			clear(e.out[at : at+int(h.size)])
		}
	}
}

func (e *encoder) values(s span) {
	if s.elem.kind == kindFlat {
		e.flat(s)
		return
	}
	e.depth++
	for i := range s.count {
		e.value(s.elem, s.elem.index(s.start, i))
	}
	e.depth--
}

func (e *encoder) content(s span) {
	e.noteRole(s)
	if e.tooDeep() {
		e.postpone(func() { e.values(s) })
	} else {
		e.values(s)
	}
}

func (e *encoder) nilOrExtern(p *plan, ptr unsafe.Pointer) bool {
	if word(ptr) == nil {
		e.byte(refNil)
		return true
	}
	if e.hooks.Extern == nil || p.kind == kindRefused {
		return false
	}
	id, ok := e.hooks.Extern(p.copyOf(ptr))
	if ok {
		e.byte(refExtern)
		e.number(id)
	}
	return ok
}

// reference writes a pointer or a slice of plan p that refers to target.
func (e *encoder) reference(p *plan, target span) {
	r, offset := e.shared.regionOf(target)
	tag := byte(refOwn)
	if r != nil {
		tag = e.tagFor(&r.transfer)
	}
	e.byte(tag)
	if p.kind == kindSlice {
		e.number(target.count)
	}
	if r == nil {
		e.content(target)
		return
	}
	if !r.holds(offset, target.elem, target.count) {
		fail("a value holds a %s that overlaps other data in a way that cannot be copied", gotype.Name(p.typ))
	}
	e.number(int(offset))
	if tag == refNumbered {
		e.number(r.id)
		return
	}
	if r.elem == target.elem {
		e.typeOf(nil)
	} else {
		e.typeOf(r.elem.typ)
	}
	e.number(r.count)
	e.content(r.span)
}

func (e *encoder) tagFor(t *transfer) byte {
	if t.id != 0 {
		return refNumbered
	}
	e.numbered++
	t.id = e.numbered
	return refNew
}

func (e *encoder) mapValue(p *plan, m unsafe.Pointer) {
	if m == nil {
		e.byte(refNil)
		return
	}
	if number := e.objects.mapNumber(m); number > 0 {
		e.byte(refObject)
		e.number(number)
		return
	}
	tag := byte(refOwn)
	shared := e.shared.sharedMaps[m]
	if shared != nil {
		tag = e.tagFor(shared)
	}
	e.byte(tag)
	if tag == refNumbered {
		e.number(shared.id)
		return
	}
	e.withRoles.addMap(p, m)
	e.number(reflect.ValueOf(p.box(unsafe.Pointer(&m))).Len())
	if e.tooDeep() {
		e.postpone(func() { e.entries(p, m) })
	} else {
		e.entries(p, m)
	}
}

func (e *encoder) entries(p *plan, m unsafe.Pointer) {
	each := p.eachEntry
	if e.sortMaps {
		each = p.eachEntrySorted
	}
	e.depth++
	each(unsafe.Pointer(&m), func(key, value unsafe.Pointer) {
		e.value(p.key, key)
		e.value(p.elem, value)
	})
	e.depth--
}

func (e *encoder) interfaceValue(p *plan, ptr unsafe.Pointer) {
	held := p.dynamic(ptr)
	if held == nil {
		e.typeOf(nil)
		return
	}
	if held.privateError && e.hooks.Extern == nil && reflect.TypeFor[privateError]().Implements(p.typ) {
		var standIn any = newPrivateError(p.at(ptr).Interface().(error))
		held, ptr = planOf(reflect.TypeOf(standIn)), unsafe.Pointer(&standIn)
	}
	if held.what != "" && e.hooks.Extern == nil {
		fail("a value holds %s, which cannot be copied", held.what)
	}
	e.depth++
	if e.depth > maxNesting {
		fail("a value is nested more than %d interfaces deep", maxNesting)
	}
	e.typeOf(held.typ)
	e.value(held, held.unbox(ptr))
	e.depth--
}

func (e *encoder) marshalled(p *plan, ptr unsafe.Pointer) {
	// Not every library type can marshal its zero value, or gets it back.
	if p.at(ptr).IsZero() {
		e.byte(refNil)
		return
	}
	data, err := p.marshal(ptr)
	if err != nil {
		fail("a %s cannot be copied: %w", gotype.Name(p.typ), err)
	}
	e.byte(refOwn)
	e.number(len(data))
	e.out = append(e.out, data...)
}
