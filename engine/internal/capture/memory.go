package capture

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A region is a range of addresses. A map counts as one byte.
type region struct{ start, end uintptr }

func regionAt(start unsafe.Pointer, size uintptr) region {
	return region{uintptr(start), uintptr(start) + size}
}

func targetOf(pointer reflect.Value) region {
	return regionAt(pointer.UnsafePointer(), pointer.Type().Elem().Size())
}

func (r region) overlaps(other region) bool { return max(r.start, other.start) < min(r.end, other.end) }

// regions is a set of addresses. It must be sealed between add and overlaps.
type regions []region

func (set *regions) add(r region) {
	if r.start < r.end {
		*set = append(*set, r)
	}
}

// seal sorts the regions and joins those that overlap.
func (set *regions) seal() {
	slices.SortFunc(*set, func(a, b region) int { return cmp.Compare(a.start, b.start) })
	joined := (*set)[:0]
	for _, r := range *set {
		if last := len(joined) - 1; last >= 0 && r.start <= joined[last].end {
			joined[last].end = max(joined[last].end, r.end)
		} else {
			joined = append(joined, r)
		}
	}
	*set = joined
}

func (set regions) overlaps(r region) bool {
	i := sort.Search(len(set), func(i int) bool { return set[i].end > r.start })
	return i < len(set) && set[i].overlaps(r)
}

// eachRegion visits the memory that a variable's value refers to, short of the loops' states.
func (g *graph) eachRegion(variable reflect.Value, visit func(region)) (reachesState bool) {
	codec.Walk(variable, codec.Visitor{
		Memory: func(start unsafe.Pointer, size uintptr) { visit(regionAt(start, size)) },
		Pointer: func(p reflect.Value) bool {
			_, isState := g.stateOf(p)
			reachesState = reachesState || isState
			return !isState && !belongsToEngine(p.Type().Elem())
		},
	})
	return reachesState
}

// A trace finds the memory that an access means, in a variable's present value.
type trace struct {
	*graph
	beyond       bool
	visit        func(region)
	reachesState bool
}

// locate visits the memory that an access through v means, and reports whether that includes a loop's state.
func (g *graph) locate(v *variable, access linkage.Access, visit func(region)) (reachesState bool) {
	t := trace{graph: g, beyond: access.Beyond, visit: visit}
	if len(access.Path) == 0 {
		visit(targetOf(v.Address))
	}
	t.follow(v.Address.Elem(), access.Path)
	return t.reachesState
}

// follow takes an addressable value. Steps that do not fit it were meant for
// another of an interface's dynamic types.
func (t *trace) follow(v reflect.Value, path linkage.Path) {
	v = reflection.Exposed(v)
	switch kind := v.Kind(); {
	case len(path) == 0:
		if t.beyond && t.eachRegion(v.Addr(), t.visit) {
			t.reachesState = true
		}
	case kind == reflect.Interface && !v.IsNil():
		t.follow(reflection.Copy(v.Elem()), path)
	case kind == reflect.Array:
		t.followElements(v, path)
	case path[0] == linkage.Indirect:
		t.indirect(v, path[1:])
	case kind == reflect.Struct && path[0] < v.NumField():
		t.follow(v.Field(path[0]), path[1:])
	}
}

func (t *trace) indirect(v reflect.Value, rest linkage.Path) {
	var target region
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return
		}
		if _, isState := t.stateOf(v); isState {
			t.reachesState = true
			return
		}
		target = targetOf(v)
		if !belongsToEngine(v.Type().Elem()) { // running jobs change what is in those
			t.follow(v.Elem(), rest)
		}
	case reflect.Slice:
		target = regionAt(v.UnsafePointer(), uintptr(v.Cap())*v.Type().Elem().Size()) // append writes past the length
		t.followElements(v, rest)
	case reflect.Map:
		if v.IsNil() {
			return
		}
		target = regionAt(v.UnsafePointer(), 1)
		t.followEntries(v, rest)
	default:
		return
	}
	if len(rest) == 0 {
		t.visit(target)
	}
}

func (t *trace) followElements(v reflect.Value, path linkage.Path) {
	if len(path) == 0 {
		t.follow(reflection.Copy(v), nil)
		return
	}
	for i := range v.Len() {
		t.follow(v.Index(i), path)
	}
}

func (t *trace) followEntries(m reflect.Value, path linkage.Path) {
	if len(path) == 0 {
		t.follow(m, nil)
		return
	}
	for key, value := range m.Seq2() {
		if path[0] == 0 {
			value = key
		}
		t.follow(reflection.Copy(value), path[1:])
	}
}
