package codec

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"
)

// A survey finds the memory that one value reaches by more than one way.
//
// Nearly all values are trees, and are then encoded or copied with no further
// bookkeeping. Otherwise the overlapping spans are merged into regions. A
// region is transferred whole when it is first referred to, and each reference
// becomes a region and an offset. That one rule covers shared pointers, cycles,
// pointers to fields and elements, and slices of one array.
type survey struct {
	walker
	regions    []region // by address
	sharedMaps map[unsafe.Pointer]*transfer
}

type region struct {
	span
	transfer
}

// A transfer records that a region or a shared map has been dealt with.
type transfer struct {
	id   int            // when encoding: its number from 1, or 0 before that
	copy unsafe.Pointer // when copying: its counterpart, or nil before that
}

// inspect surveys the value at ptr, forgetting any earlier one.
func (s *survey) inspect(p *plan, ptr unsafe.Pointer) {
	s.regions, s.sharedMaps = s.regions[:0], nil
	if p.refs < many {
		return
	}
	s.begin()
	s.walk(p, ptr)
	s.finish()
}

func (s *survey) begin() {
	s.record, s.entered, s.seen = true, 0, nil
	s.spans, s.maps = s.spans[:0], s.maps[:0]
}

func (s *survey) finish() {
	s.drain()
	s.findRegions()
	s.findSharedMaps()
}

func (s *survey) findRegions() {
	slices.SortFunc(s.spans, func(a, b span) int {
		if a.start != b.start {
			return cmp.Compare(uintptr(a.start), uintptr(b.start))
		}
		return cmp.Compare(b.size(), a.size())
	})
	for i := 0; i < len(s.spans); {
		whole, next := s.spans[i], i+1
		for ; next < len(s.spans) && uintptr(s.spans[next].start) < whole.end(); next++ {
			whole = union(whole, s.spans[next])
		}
		if next > i+1 {
			s.regions = append(s.regions, region{span: whole})
		}
		i = next
	}
}

// union returns a span that covers a and b, which starts inside a. Both lie in
// one Go variable or array, so one's element type is a part of the other's.
func union(a, b span) span {
	offset := uintptr(b.start) - uintptr(a.start)
	if b.end() <= a.end() && a.holds(offset, b.elem, b.count) {
		return a
	}
	elem := a.elem
	if offset == 0 && b.holds(0, a.elem, 1) && (b.elem.size > a.elem.size || b.end() >= a.end()) {
		elem = b.elem
	}
	size := max(a.end(), b.end()) - uintptr(a.start)
	return span{a.start, elem, int((size + elem.size - 1) / elem.size)}
}

// holds reports whether count values of type part lie at offset in s.
func (s span) holds(offset uintptr, part *plan, count int) bool {
	if offset >= s.size() || part.size == 0 || uintptr(count) > (s.size()-offset)/part.size {
		return false
	}
	inner := offset % s.elem.size
	if inner == 0 && sameLayout(s.elem, part) {
		return true
	}
	if inner == 0 && part.length > 0 && s.holds(offset, part.elem, count*part.length) {
		return true // a slice converted to a pointer to an array
	}
	if s.elem.length > 0 {
		return span{nil, s.elem.elem, s.elem.length}.holds(inner, part, count)
	}
	for _, f := range s.elem.fields {
		if f.offset <= inner && inner < f.offset+f.plan.size {
			return span{nil, f.plan, 1}.holds(inner-f.offset, part, count)
		}
	}
	return false
}

// sameLayout reports whether Go lets a pointer to a be converted to a pointer to b.
func sameLayout(a, b *plan) bool {
	return a == b || a.size == b.size && a.typ.Kind() == b.typ.Kind() &&
		a.kind != kindInterface && a.typ.ConvertibleTo(b.typ)
}

func (s *survey) findSharedMaps() {
	slices.SortFunc(s.maps, func(a, b unsafe.Pointer) int { return cmp.Compare(uintptr(a), uintptr(b)) })
	for i := 1; i < len(s.maps); i++ {
		if m := s.maps[i]; m == s.maps[i-1] && s.sharedMaps[m] == nil {
			if s.sharedMaps == nil {
				s.sharedMaps = map[unsafe.Pointer]*transfer{}
			}
			s.sharedMaps[m] = new(transfer)
		}
	}
}

// regionOf returns the region that target lies in and its offset there, or nil
// if target is reached only once.
func (s *survey) regionOf(target span) (*region, uintptr) {
	if len(s.regions) == 0 || target.size() == 0 {
		return nil, 0
	}
	address := uintptr(target.start)
	i := sort.Search(len(s.regions), func(i int) bool { return s.regions[i].end() > address })
	if i == len(s.regions) || uintptr(s.regions[i].start) > address {
		return nil, 0
	}
	return &s.regions[i], address - uintptr(s.regions[i].start)
}
