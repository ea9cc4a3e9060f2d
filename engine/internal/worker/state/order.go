package state

import (
	"cmp"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// An Order compares elements of batches, through a view of each batch that is made once.
type Order struct {
	View    func(*batch.Batch) any
	Compare func(a any, i int32, b any, j int32) int
}

// ByStamp puts earlier elements first.
var ByStamp = Order{
	View:    func(b *batch.Batch) any { return stamps(b.Stamps) },
	Compare: func(a any, i int32, b any, j int32) int { return cmp.Compare(a.(stamps)[i], b.(stamps)[j]) },
}

// Sort returns the indices of a batch's elements in order, equal ones as they came. It may use the memory of reuse.
func (o Order) Sort(b *batch.Batch, reuse []int32) []int32 {
	picks := batch.Resize(reuse, b.Len())
	for i := range picks {
		picks[i] = int32(i)
	}
	view := o.View(b)
	if s, ok := view.(stamps); ok && len(s) >= leastForDigits {
		return s.sortByDigits(picks)
	}
	slices.SortFunc(picks, func(i, j int32) int { return cmp.Or(o.Compare(view, i, view, j), int(i-j)) })
	return picks
}

type stamps []int64

const (
	digitBits = 11
	// leastForDigits is about where counting digits starts to beat comparing.
	leastForDigits = 200
)

// sortByDigits is a radix sort from the lowest digit, over those in which the stamps differ.
func (s stamps) sortByDigits(picks []int32) []int32 {
	if slices.IsSorted(s) {
		return picks
	}
	least, spare := slices.Min(s), make([]int32, len(picks))
	for shift, span := 0, uint64(slices.Max(s)-least); span>>shift != 0; shift += digitBits {
		digit := func(stamp int64) uint64 { return uint64(stamp-least) >> shift % (1 << digitBits) }
		var next [1<<digitBits + 1]int32
		for _, stamp := range s {
			next[digit(stamp)+1]++
		}
		for d := range 1 << digitBits {
			next[d+1] += next[d]
		}
		for _, pick := range picks {
			d := digit(s[pick])
			spare[next[d]] = pick
			next[d]++
		}
		picks, spare = spare, picks
	}
	return picks
}
