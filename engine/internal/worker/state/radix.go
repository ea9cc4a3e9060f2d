package state

import (
	"cmp"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Most orders go by an element's fields,
// and sorting by a field's digits takes a few passes where comparing takes twenty.
// The order's function cannot be looked into, so it is asked about some pairs. If its answers agree with one field, the
// elements are sorted by that, those with equal digits likewise among themselves, and the function then checks every
// boundary. A wrong guess therefore costs time, and never changes the result.

// A radixSort sorts the indices of one batch's elements.
type radixSort struct {
	fields []field
	sign   func(i, j int32) int
}

// addFields makes those of a column, if it has a type, candidates for guesses.
func (r *radixSort) addFields(column batch.Column) {
	if column.Type() == nil {
		return
	}
	whole := field{column: &column, typ: column.Type().Real}
	if whole.typ.Kind() == reflect.Pointer && !slices.Contains(batch.Underlying[unsafe.Pointer](&column), nil) {
		whole.indirect, whole.typ = true, whole.typ.Elem()
	}
	r.fields = appendFields(r.fields, whole)
}

// compare puts equal elements in the order in which they came.
func (r *radixSort) compare(i, j int32) int { return cmp.Or(r.sign(i, j), int(i-j)) }

const (
	trialPairs = 24
	// leastGuessed is about where guessing and counting digits start to beat comparing.
	leastGuessed = 200
)

// guess returns the field that agrees with the order in most of some pairs, and disagrees in none.
// Its digits must be inverted with mask, if the order is descending.
func (r *radixSort) guess(picks []int32) (best field, mask uint64, found bool) {
	var sample [2 * trialPairs]int32
	var numbers [2 * trialPairs]uint64
	var signs [trialPairs]int
	for i := range sample {
		sample[i] = picks[codec.HashInt(uint64(i))%uint64(len(picks))]
	}
	for i := range signs {
		signs[i] = cmp.Compare(r.sign(sample[2*i], sample[2*i+1]), 0)
	}
	most := trialPairs / 4 // fewer could agree by chance
	for _, f := range r.fields {
		f.digits(sample[:], numbers[:])
		differing, agreement := 0, 0
		for i, sign := range signs {
			own := cmp.Compare(numbers[2*i], numbers[2*i+1])
			differing, agreement = differing+own*own, agreement+own*sign
		}
		if differing > most && max(agreement, -agreement) == differing {
			best, mask, found, most = f, uint64(agreement>>63), true, differing
		}
	}
	return best, mask, found
}

// sort is quickest for picks that rise.
func (r *radixSort) sort(picks []int32) {
	if len(picks) < leastGuessed || !slices.IsSortedFunc(picks, r.compare) && !r.sortByGuess(picks) {
		slices.SortFunc(picks, r.compare)
	}
}

// sortByGuess reports whether it has sorted the picks. If not, it may have rearranged them.
func (r *radixSort) sortByGuess(picks []int32) bool {
	f, mask, found := r.guess(picks)
	return found && r.sortByField(&f, mask, picks, make([]uint64, len(picks)))
}

// sortByField is sortByGuess for one guess. It has a number for each pick to work with.
func (r *radixSort) sortByField(f *field, mask uint64, picks []int32, numbers []uint64) bool {
	f.digits(picks, numbers)
	for i := range numbers {
		numbers[i] ^= mask
	}
	numbers, whole := sortByLeadingDigits(numbers, picks)
	if numbers[0] == numbers[len(numbers)-1] {
		return false
	}
	hasMoreDigits, fetched := !whole || f.typ.Kind() == reflect.String, 0
	for lo, hi := 0, 1; lo < len(picks); lo, hi = hi, hi+1 {
		for hi < len(picks) && numbers[hi] == numbers[lo] {
			hi++
		}
		if hi > fetched && len(picks) > prefetched {
			start := max(lo, fetched)
			fetched = min(start+prefetched, len(picks))
			f.column.PrefetchAt(picks[start:fetched])
		}
		switch tied := picks[lo:hi]; {
		case len(tied) == 1:
		case hasMoreDigits && len(tied) >= leastByDigits && r.sortByField(f, mask, tied, numbers[lo:hi]):
		default:
			r.sort(tied)
		}
		if lo > 0 && r.compare(picks[lo-1], picks[lo]) > 0 {
			return false
		}
	}
	return true
}

const (
	digitBits  = 11
	prefetched = 256
	// From leastByDigits on, numbers are sorted sooner than the order is asked.
	// From leastCounted on, that is by counting digits.
	leastByDigits, leastCounted = 8, 512
)

// sortByLeadingDigits sorts picks stably by the leading bits in which their numbers differ.
// It returns those bits in the new order, perhaps in the memory of numbers, and whether they are all.
// Each pick travels in the low half of its number.
func sortByLeadingDigits(numbers []uint64, picks []int32) (leading []uint64, whole bool) {
	const half = 32
	least := slices.Min(numbers)
	span := bits.Len64(slices.Max(numbers) - least)
	kept := min(span, half)
	for i, number := range numbers {
		numbers[i] = (number-least)>>(span-kept)<<half | uint64(picks[i])
	}
	switch {
	case kept == 0:
	case len(numbers) < leastCounted:
		slices.Sort(numbers)
	default:
		numbers = sortByCounting(numbers, half, half+kept)
	}
	for i, number := range numbers {
		picks[i], numbers[i] = int32(number), number>>half
	}
	return numbers, kept == span
}

// sortByCounting sorts stably by the bits from one up to another.
func sortByCounting(numbers []uint64, from, to int) []uint64 {
	spare := make([]uint64, len(numbers))
	for shift := from; shift < to; shift += digitBits {
		var next [1<<digitBits + 1]int32
		for _, number := range numbers {
			next[number>>shift%(1<<digitBits)+1]++
		}
		for digit := range 1 << digitBits {
			next[digit+1] += next[digit]
		}
		for _, number := range numbers {
			place := &next[number>>shift%(1<<digitBits)]
			spare[*place] = number
			*place++
		}
		numbers, spare = spare, numbers
	}
	return numbers
}
