package codec

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A call that runs in another process must leave no sign of that. So, with Hooks.Exact, slices travel with their spare
// capacity, and all the memory of the call's variables counts among the Objects. Whatever a result refers to in
// that memory, by a pointer, a slice or a map, comes back as a reference to the session's original.
// So does a time's location, since == and maps tell times apart by that.

// AppendResults appends the results of a call, whose variables DecodeVars found to hold the given objects.
// It fails for a value that would arrive as something else.
func AppendResults(dst []byte, results []reflect.Value, types Types, given *Objects) (out []byte, err error) {
	out = dst
	defer catch(&err)
	var held []reflect.Type
	for _, result := range results {
		held = append(held, result.Type())
	}
	all := reflect.New(tupleOf(held))
	for i, result := range results {
		all.Elem().Field(i).Set(result)
	}
	noExtern := func(reflect.Value) (int, bool) { return 0, false } // and so no stand-ins for private errors
	e := encoder{out: dst, hooks: Hooks{Types: types, Extern: noExtern, Exact: true}, objects: given}
	e.zones = given.zoneNumbers()
	e.shared.exact, e.shared.given = true, given
	e.element(planOf(all.Type().Elem()), all.UnsafePointer())
	return e.out, nil
}

// DecodeResults reads what AppendResults wrote. The given objects are those that AppendVars returned.
func DecodeResults(src []byte, held []reflect.Type, types Types, given *Objects) (results []reflect.Value, err error) {
	defer catch(&err)
	all := reflect.New(tupleOf(held))
	d := newDecoder(src, Hooks{Types: types, Exact: true})
	d.objects, d.zones = given, slices.Clip(given.zones)
	d.element(planOf(all.Type().Elem()), all.UnsafePointer())
	for _, result := range all.Elem().Fields() {
		results = append(results, result)
	}
	return results, nil
}

func tupleOf(types []reflect.Type) reflect.Type {
	var fields []reflect.StructField
	name := ""
	for _, t := range types {
		name += "R"
		fields = append(fields, reflect.StructField{Name: name, Type: t})
	}
	return reflect.StructOf(fields)
}

// holding returns the object in which a span lies, or nil.
func (o *Objects) holding(s span) (_ *object, offset uintptr) {
	found := o.at(s.start)
	if found == nil || s.size() == 0 {
		return nil, 0
	}
	offset = uintptr(s.start) - uintptr(found.start)
	if !found.holds(offset, s.elem, s.count) {
		fail("a %s lies in other data in a way that cannot be copied", gotype.Name(s.elem.typ))
	}
	return found, offset
}

// addMap numbers a map, if the objects are exact.
func (o *Objects) addMap(p *plan, m unsafe.Pointer) {
	if o != nil && o.mapNumbers != nil {
		o.maps = append(o.maps, span{m, p, 0})
		o.mapNumbers[m] = len(o.maps)
	}
}

// mapNumber counts from 1, and is 0 for a map that is not among the objects.
func (o *Objects) mapNumber(m unsafe.Pointer) int {
	if o == nil {
		return 0
	}
	return o.mapNumbers[m]
}

// zoneNumbers lets an encoder go on from the locations of a call's variables.
func (o *Objects) zoneNumbers() map[*time.Location]int {
	numbers := map[*time.Location]int{}
	for number, zone := range o.zones {
		numbers[zone] = number
	}
	if len(numbers) < len(o.zones) { // time.FixedZone reuses some
		fail("two time zones cannot be told apart")
	}
	return numbers
}

// exactSlice writes a slice that is not nil, with its spare capacity.
func (e *encoder) exactSlice(p *plan, s *sliceHeader) {
	whole := span{s.data, p.elem, s.cap}
	if found, offset := e.objects.holding(whole); found != nil {
		e.byte(refObject)
		e.number(s.cap)
		e.number(found.number)
		e.number(int(offset))
	} else {
		e.reference(p, whole)
	}
	e.number(s.len)
}

func (d *decoder) exactSlice(tag byte, p *plan) sliceHeader {
	s := sliceHeader{cap: d.number()}
	if tag == refObject {
		s.data = d.object(p.elem, s.cap)
	} else {
		s.data = d.reference(tag, p.elem, s.cap)
	}
	s.len = d.number()
	if s.len > s.cap {
		damaged()
	}
	return s
}

func (d *decoder) givenMap(p *plan) unsafe.Pointer {
	number := d.number()
	if d.objects == nil || number < 1 || number > len(d.objects.maps) || !sameLayout(d.objects.maps[number-1].elem, p) {
		damaged()
	}
	return d.objects.maps[number-1].start
}
