package codec

import (
	"reflect"
	"unsafe"
)

// A Visitor is told what a variable reaches. Every field is optional.
type Visitor struct {
	// Func receives each func value that is not nil.
	Func func(fn reflect.Value)
	// Pointer receives each pointer that is not nil, and says whether to follow it.
	Pointer func(p reflect.Value) (follow bool)
	// Dynamic receives the type of each value inside an interface.
	Dynamic func(t reflect.Type)
	// Memory receives each pointer's target, each slice's elements, and each map (with size 1).
	Memory func(start unsafe.Pointer, size uintptr)
	// Uncopyable receives each value that cannot travel, with words for it such as "a channel".
	Uncopyable func(t reflect.Type, what string)
}

// Walk visits all that is reachable from the variable that its first argument
// points to. It is safe on cycles.
func Walk(variable reflect.Value, v Visitor) {
	w := walker{Visitor: v, intoErrors: true}
	w.walk(planOf(variable.Type().Elem()), variable.UnsafePointer())
	w.drain()
}

// A span is a run of values that a pointer or a slice refers to.
type span struct {
	start unsafe.Pointer
	elem  *plan
	count int
}

func (s span) size() uintptr { return uintptr(s.count) * s.elem.size }
func (s span) end() uintptr  { return uintptr(s.start) + s.size() }

type walker struct {
	Visitor
	backlog
	intoErrors bool
	// stopsAt, if not nil, says which pointers are not copied with the value.
	stopsAt func(p *plan, target unsafe.Pointer) bool
	// exact includes slices' spare capacity. The walk does not enter the given objects.
	exact bool
	given *Objects
	// entries, if not nil, is told the size of each map.
	entries func(n int)
	// spans and maps list what was reached, as often as it was reached.
	record bool
	spans  []span
	maps   []unsafe.Pointer

	entered int
	seen    map[span]bool
}

// untracked is how many references a walk follows before it starts to remember
// them. Most values are smaller, and a cycle only costs a few more turns.
const untracked = 32

func (w *walker) firstVisit(s span) bool {
	w.entered++
	if w.entered <= untracked && w.record {
		return true
	}
	if w.seen[s] {
		return false
	}
	if w.seen == nil {
		w.seen = map[span]bool{}
	}
	w.seen[s] = true
	return true
}

func (w *walker) walk(p *plan, ptr unsafe.Pointer) {
	if p.inert {
		return
	}
	switch p.kind {
	case kindStruct:
		for _, f := range p.fields {
			w.walk(f.plan, unsafe.Add(ptr, f.offset))
		}
	case kindArray:
		w.walkSpan(span{ptr, p.elem, p.length})
	case kindPointer:
		stops := word(ptr) == nil || w.stopsAt != nil && w.stopsAt(p, word(ptr))
		if !stops && (w.Pointer == nil || w.Pointer(p.copyOf(ptr))) {
			w.reach(span{word(ptr), p.elem, 1})
		}
	case kindSlice:
		s := (*sliceHeader)(ptr)
		if w.exact {
			w.reach(span{s.data, p.elem, s.cap})
		} else {
			w.reach(span{s.data, p.elem, s.len})
		}
	case kindMap:
		w.reachMap(p, word(ptr))
	case kindInterface:
		w.walkInterface(p, ptr)
	case kindError:
		w.walkError(p, word(ptr))
	case kindFunc:
		if w.Func != nil && word(ptr) != nil {
			w.Func(p.copyOf(ptr))
		}
	case kindRefused:
		if w.Uncopyable != nil && !p.isNilReference(ptr) {
			w.Uncopyable(p.typ, p.what)
		}
	}
}

func (w *walker) walkInterface(p *plan, ptr unsafe.Pointer) {
	held := p.dynamic(ptr)
	if held == nil {
		return
	}
	if w.Dynamic != nil {
		w.Dynamic(held.typ)
	}
	w.walk(held, held.unbox(ptr))
}

func (w *walker) walkError(p *plan, err unsafe.Pointer) {
	if !w.intoErrors || err == nil || !w.firstVisit(span{err, p.elem, 1}) {
		return
	}
	if w.Uncopyable != nil && errorNames().isSentinel(p, err) {
		w.Uncopyable(p.typ, "a library's error variable")
	}
	w.walk(p.elem, err)
}

func (w *walker) reach(s span) {
	if s.size() == 0 {
		return
	}
	if w.given != nil {
		if found, _ := w.given.holding(s); found != nil {
			return
		}
	}
	if w.record {
		w.spans = append(w.spans, s)
	}
	if w.Memory != nil {
		w.Memory(s.start, s.size())
	}
	switch {
	case s.elem.inert || !w.firstVisit(s):
	case w.tooDeep():
		w.postpone(func() { w.walkSpan(s) })
	default:
		w.walkSpan(s)
	}
}

func (w *walker) walkSpan(s span) {
	w.depth++
	for i := range s.count {
		w.walk(s.elem, s.elem.index(s.start, i))
	}
	w.depth--
}

func (w *walker) reachMap(p *plan, m unsafe.Pointer) {
	if m == nil || w.given.mapNumber(m) > 0 {
		return
	}
	if w.entries != nil {
		w.entries(p.copyOf(unsafe.Pointer(&m)).Len())
	}
	if w.record {
		w.maps = append(w.maps, m)
	}
	if w.Memory != nil {
		w.Memory(m, 1)
	}
	switch {
	case p.key.inert && p.elem.inert || !w.firstVisit(span{m, p, 0}):
	case w.tooDeep():
		w.postpone(func() { w.walkMap(p, m) })
	default:
		w.walkMap(p, m)
	}
}

func (w *walker) walkMap(p *plan, m unsafe.Pointer) {
	w.depth++
	p.eachEntry(unsafe.Pointer(&m), func(key, value unsafe.Pointer) {
		w.walk(p.key, key)
		w.walk(p.elem, value)
	})
	w.depth--
}

// copyOf returns the pointer or func at ptr as a value that a hook may keep.
func (p *plan) copyOf(ptr unsafe.Pointer) reflect.Value { return reflect.ValueOf(p.box(ptr)) }

// isNilReference reports whether a value that could not travel is a nil
// channel or the like, which can.
func (p *plan) isNilReference(ptr unsafe.Pointer) bool {
	return p.typ.Kind() != reflect.Struct && word(ptr) == nil
}
