package codec

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// A Type works on runs of adjacent values of one type, given by their address.
// It is safe for concurrent use.
type Type struct {
	plan    *plan
	objects *Objects // nil outside jobs
}

// TypeOf returns the operations for t.
func TypeOf(t reflect.Type) Type { return Type{plan: planOf(t)} }

// Among returns the operations for the type's values in a job that has captured some objects.
func (t Type) Among(objects *Objects) Type { return Type{t.plan, cmp.Or(objects, &noObjects)} }

var noObjects Objects

// referable returns the objects that bytes may refer to.
func (t Type) referable(types Types) *Objects {
	if _, within := types.(WithinJob); within {
		return t.objects
	}
	return nil
}

// Append appends a batch of n values to dst. Named types inside interface
// values are looked up in types, which may be nil.
func (t Type) Append(dst []byte, values unsafe.Pointer, n int, types Types) (out []byte, err error) {
	if t.plan.kind == kindFlat {
		e := encoder{out: dst} // unlike the one below, it stays on the stack
		e.number(n)
		e.flat(span{values, t.plan, n})
		return e.out, nil
	}
	out = dst
	defer catch(&err)
	e := encoder{out: dst, hooks: Hooks{Types: types}, objects: t.referable(types)}
	if objects := e.objects; objects.Len() > 0 {
		e.shared.stopsAt = func(p *plan, target unsafe.Pointer) bool {
			found, _ := objects.find(p, target)
			return found != nil
		}
	}
	e.number(n)
	if t.plan.inert {
		e.values(span{values, t.plan, n})
		return e.out, nil
	}
	for i := range n {
		e.element(t.plan, t.plan.index(values, i))
	}
	return e.out, nil
}

// Decode reads the batch at the start of src, and returns the bytes after it.
// It calls grow once, for memory that holds n values, and overwrites them.
func (t Type) Decode(src []byte, types Types, grow func(n int) unsafe.Pointer) (rest []byte, err error) {
	defer catch(&err)
	d := newDecoder(src, Hooks{Types: types})
	d.objects = t.referable(types)
	n := d.number()
	d.claim(n, t.plan.minBytes)
	values := grow(n)
	if n > 0 && t.plan.kind != kindFlat {
		reflect.SliceAt(t.plan.typ, values, n).Clear()
	}
	if t.plan.inert {
		d.values(span{values, t.plan, n})
		return d.in, nil
	}
	for i := range n {
		d.element(t.plan, t.plan.index(values, i))
	}
	return d.in, nil
}

// Detach turns n shallow copies into deep ones, in place.
func (t Type) Detach(values unsafe.Pointer, n int) {
	for i := 0; i < n && t.plan.refs > 0; i++ {
		detach(t.plan, t.plan.index(values, i), t.objects)
	}
}

// Hash fills hashes with those of as many keys.
func (t Type) Hash(keys unsafe.Pointer, hashes []uint64) {
	switch key := keyPlanOf(t.plan); {
	case !key.plain:
		for i := range hashes {
			hashes[i] = key.hash(0, t.plan.index(keys, i), hashedDepth, asKey)
		}
	case len(key.parts) == 1 && key.parts[0].how == hash8 && t.plan.size == 8:
		for i, k := range unsafe.Slice((*uint64)(keys), len(hashes)) {
			hashes[i] = HashInt(k)
		}
	case t.plan.kind == kindString:
		for i, k := range unsafe.Slice((*string)(keys), len(hashes)) {
			hashes[i] = HashString(k)
		}
	default:
		for i := range hashes {
			hashes[i] = hashPlain(0, key.parts, t.plan.index(keys, i))
		}
	}
}

// HashContent returns a hash of any element, with its floats cut to ten digits. It is the same on every host.
func (t Type) HashContent(value unsafe.Pointer) uint64 {
	return keyPlanOf(t.plan).hash(0, value, hashedDepth, hashUse{part: roughContent})
}

// Equality returns a function that compares two keys, and reports whether comparing all their bytes would do as well.
func (t Type) Equality() (equal func(a, b unsafe.Pointer) bool, bytewise bool) {
	key := keyPlanOf(t.plan)
	integers := !slices.ContainsFunc(key.parts, func(part keyPart) bool { return part.how > hash8 })
	equal = func(a, b unsafe.Pointer) bool { return key.equal(a, b, 0) }
	return equal, integers && t.plan.kind == kindFlat && len(t.plan.holes) == 0
}

// NormalizeKeys prepares n keys, in place, for use in Go's maps. It does nothing unless
// they hold times: == also compares a time's monotonic reading and the address
// of its location, and so would tell one that has travelled from one that has not.
func (t Type) NormalizeKeys(keys unsafe.Pointer, n int) {
	if key := keyPlanOf(t.plan); key.mayHoldTime() {
		for i := range n {
			key.normalize(t.plan.index(keys, i))
		}
	}
}
