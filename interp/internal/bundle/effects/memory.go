package effects

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/linkage"
)

// An object stands for some memory: variables, the elements of slices and maps,
// the value in an interface (a box), or the bindings of a func value.
type object struct {
	slots []set

	typ   types.Type    // of a box's or an input's content, where known
	fn    *ssa.Function // of a func value, where known
	maker *libraryCall  // of a func value or box that came from a library
	input *input        // for memory that is older than the call

	// variable names the required package's variable that leads to it, if one does.
	variable string

	filled int // the last pass in which its library call filled it
}

// An input is memory that a root finds when it is called.
type input struct {
	slot  linkage.Slot
	owner *root // if it comes from a parameter
	path  linkage.Path
	// beyond says that the object also stands for memory further on.
	beyond bool

	parent   *object
	unfolded []bool    // by slot
	contents []*object // of a box, by dynamic type
}

// A pointer refers to a slot of an object and those after it.
type pointer struct {
	object *object
	offset int
}

// A set holds what one slot may refer to. Sets only grow, by appending.
type set []pointer

// A value has a set for each slot of its type.
type value []set

// maxInputDepth bounds the unfolding of types that branch widely without repeating.
const maxInputDepth = 6

func newInput(t types.Type, slot linkage.Slot, owner *root) *object {
	return &object{typ: t, input: &input{slot: slot, owner: owner}}
}

func (o *object) isCaptured() bool { return o.input != nil && o.input.owner == nil }

func (a *analysis) include(to *set, from set) {
	if gather(to, from) {
		a.changed = true
	}
}

// gather adds to a set that is not part of the solution.
func gather(to *set, from set) (grew bool) {
	for _, p := range from {
		if !slices.Contains(*to, p) {
			*to, grew = append(slices.Clip(*to), p), true
		}
	}
	return grew
}

func (a *analysis) merge(to, from value) {
	for i := range min(len(to), len(from)) {
		a.include(&to[i], from[i])
	}
}

func (v value) gather(from value) {
	for i := range min(len(v), len(from)) {
		gather(&v[i], from[i])
	}
}

// shifted returns the pointers to a field that starts so many slots further on.
func (s set) shifted(slots int) set {
	moved := make(set, 0, len(s))
	for _, p := range s {
		// Only conversions through unsafe.Pointer could go on for ever.
		if p.offset+slots < 1<<12 {
			moved = append(moved, pointer{p.object, p.offset + slots})
		}
	}
	return moved
}

// load returns the values of type t that the addresses may hold.
func (a *analysis) load(addresses set, t types.Type) value {
	loaded := make(value, a.size(t))
	for _, p := range addresses {
		for i := range loaded {
			gather(&loaded[i], *a.slotOf(p.object, p.offset+i))
		}
	}
	return loaded
}

// put adds v to what the addresses may hold.
func (a *analysis) put(addresses set, v value) {
	for _, p := range addresses {
		for i, s := range v {
			a.include(a.slotOf(p.object, p.offset+i), s)
		}
	}
}

// write is put for the program's own stores.
func (a *analysis) write(at site, addresses set, v value) {
	a.access(at, linkage.Write, addresses)
	if at.through == "" {
		at.frame.root.changeVariables(addresses)
	}
	a.put(addresses, v)
	if a.question.Body && slices.ContainsFunc(addresses, func(p pointer) bool { return p.object.isCaptured() }) {
		for _, s := range v {
			a.access(at, linkage.Keep, s)
		}
	}
}

// changeVariables keeps a root in the session if it writes to what a package's variable leads to.
func (r *root) changeVariables(addresses set) {
	for _, p := range addresses {
		r.need(p.object.variable)
	}
}

func (a *analysis) slotOf(o *object, i int) *set {
	for len(o.slots) <= i {
		o.slots = append(o.slots, nil)
	}
	if in := o.input; in != nil {
		for len(in.unfolded) <= i {
			in.unfolded = append(in.unfolded, false)
		}
		if !in.unfolded[i] {
			in.unfolded[i] = true
			a.include(&o.slots[i], set{{object: a.unfold(o, i)}})
		}
	}
	return &o.slots[i]
}

// unfold makes the object that a slot of an input refers to.
func (a *analysis) unfold(parent *object, i int) *object {
	layout := a.layout(parent.typ)
	if i >= len(layout) {
		return parent // it has no known structure, and stands for all that it leads to
	}
	s := layout[i]
	path := slices.Concat(parent.input.path, s.path)
	if s.typ == nil {
		return parent.child(nil, path, true)
	}
	target := pointee(s.typ)
	if target == nil { // a func or an interface
		return parent.child(nil, path, true)
	}
	return parent.descend(target, append(path, linkage.Indirect), a.isRecursive(target))
}

// content returns the part of an input box that has dynamic type t.
func (a *analysis) content(box *object, t types.Type) *object {
	for _, known := range box.input.contents {
		if types.Identical(known.typ, t) {
			return known
		}
	}
	o := box.descend(t, box.input.path, true)
	box.input.contents = append(box.input.contents, o)
	return o
}

// descend makes an object of type t under o. If an ancestor that stands for
// all beyond it has that type already, or the way down is long, an existing object serves.
func (o *object) descend(t types.Type, path linkage.Path, beyond bool) *object {
	depth, top := 0, o
	for ancestor := o; ancestor != nil; ancestor = ancestor.input.parent {
		if ancestor.input.beyond && ancestor.typ != nil && types.Identical(ancestor.typ, t) {
			return ancestor
		}
		depth, top = depth+1, ancestor
	}
	if depth < maxInputDepth {
		return o.child(t, path, beyond)
	}
	for _, known := range top.input.contents {
		if types.Identical(known.typ, t) {
			return known
		}
	}
	deep := o.child(t, nil, true)
	deep.input.path = nil
	top.input.contents = append(top.input.contents, deep)
	return deep
}

func (o *object) child(t types.Type, path linkage.Path, beyond bool) *object {
	in := &input{slot: o.input.slot, owner: o.input.owner, parent: o, path: path, beyond: beyond}
	if o.input.beyond {
		// The parent is found at many paths, of which its own is only the shortest.
		in.path, in.beyond = o.input.path, true
	}
	return &object{typ: t, input: in}
}

// isRecursive reports whether a value of type t can lead to another.
func (p *Program) isRecursive(t types.Type) bool {
	var seen []types.Type
	var leadsBack func(types.Type) bool
	leadsBack = func(from types.Type) bool {
		for _, s := range p.layout(from) {
			if s.typ == nil {
				continue
			}
			target := pointee(s.typ)
			isTarget := func(u types.Type) bool { return types.Identical(u, target) }
			if target == nil || slices.ContainsFunc(seen, isTarget) {
				continue
			}
			seen = append(seen, target)
			if types.Identical(target, t) || leadsBack(target) {
				return true
			}
		}
		return false
	}
	return leadsBack(t)
}

// dynamicTypes lists the types that an input box may hold, and says whether it
// may also hold a library's type that the program cannot name.
func (a *analysis) dynamicTypes(box *object) (known []types.Type, opaque bool) {
	held := a.question.Held[box.input.slot]
	if box.input.owner != nil || held.Open {
		return a.boxed, held.Opaque
	}
	for _, i := range held.Types {
		known = append(known, a.types[i])
	}
	return known, held.Opaque
}

// eachBoxed calls typed for each type and value that the interfaces in s may
// hold, and opaque for those whose type is a library's secret.
func (a *analysis) eachBoxed(s set, typed func(types.Type, value), opaque func(*object)) {
	for _, p := range s {
		switch box := p.object; {
		case box.input != nil:
			known, others := a.dynamicTypes(box)
			for _, t := range known {
				typed(t, a.load(set{{object: a.content(box, t)}}, t))
			}
			if others {
				opaque(box)
			}
		case box.typ != nil:
			typed(box.typ, a.load(set{p}, box.typ))
		default:
			opaque(box)
		}
	}
}

// unbox returns the values of concrete type t that the interfaces in s may hold.
func (a *analysis) unbox(s set, t types.Type) value {
	v := make(value, a.size(t))
	for _, p := range s {
		switch box := p.object; {
		case box.input != nil:
			v.gather(a.load(set{{object: a.content(box, t)}}, t))
		case box.maker != nil:
			v.gather(a.produce(box.maker, t))
		case box.typ != nil && types.Identical(box.typ, t):
			v.gather(a.load(set{p}, t))
		}
	}
	return v
}
