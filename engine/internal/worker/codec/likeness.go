package codec

import (
	"math"
	"unsafe"
)

// Two jobs may compute one element a little differently: a sum's rounding, and the order of a list,
// depend on the order in which their parts arrived. No hash can ignore just that, since wherever it cuts a float,
// some values lie on the edge. So an element is known by the hash of all else, its outline, and by its rank among
// those with the same outline. Rounding changes a rank only where two elements are as near as it is large.

// HashOutline is HashContent without the values of finite floats, and without the order within slices.
func (t Type) HashOutline(value unsafe.Pointer) uint64 {
	return keyPlanOf(t.plan).hash(0, value, hashedDepth, hashUse{part: outline})
}

// HashExactly is HashContent with all the bits of floats.
func (t Type) HashExactly(value unsafe.Pointer) uint64 {
	return keyPlanOf(t.plan).hash(0, value, hashedDepth, hashUse{part: exactContent})
}

// Locate returns what ranks an element among those with its outline: a weighted sum of its floats and,
// for where that ties, a hash of all its bits.
func (t Type) Locate(value unsafe.Pointer) (place float64, exact uint64) {
	keyPlanOf(t.plan).hash(0, value, hashedDepth, hashUse{part: outline, place: &place})
	return place, t.HashExactly(value)
}

// hashFloat takes the hash of what precedes x in its element.
func (use hashUse) hashFloat(h uint64, x float64) uint64 {
	switch {
	case use.part == roughContent:
		return hashFloat(h, roughly(x))
	case use.part != outline:
		return hashFloat(h, x)
	case math.IsNaN(x) || math.IsInf(x, 0):
		return hashFloat(h, x)
	}
	h = hashWord(h, 1)
	if use.place != nil {
		// Each field has its own weight, from 1 to 2. Asinh keeps a large float from drowning out the others.
		weight := 1 + float64(h>>11)/(1<<53)
		*use.place += float64(weight * math.Asinh(x))
	}
	return h
}

// roughly rounds away the bits of a float that depend on the order in which its terms were added.
func roughly(x float64) float64 {
	const dropped = 20
	if math.IsNaN(x) {
		return x
	}
	return math.Float64frombits((math.Float64bits(x) + 1<<(dropped-1)) >> dropped << dropped)
}
