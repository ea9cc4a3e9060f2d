package state

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Most orders go by an element's fields, and sorting by a field's digits takes a few passes where comparing takes twenty.
// The order's function cannot be looked into, so it is asked about some pairs. If its answers agree with one field, the
// elements are sorted by that, those with equal digits likewise among themselves, and the function then checks every
// boundary. A wrong guess therefore costs time, and never changes the result.

// A field is a number, a string or a time at some offset in an element.
type field struct {
	offset uintptr
	typ    reflect.Type
}

const mostFields = 64

var timeType = reflect.TypeFor[time.Time]()

func appendFields(fields []field, t reflect.Type, offset uintptr) []field {
	switch kind := t.Kind(); {
	case len(fields) == mostFields:
	case t == timeType || kind == reflect.String || reflect.Bool <= kind && kind <= reflect.Float64:
		return append(fields, field{offset, t})
	case kind == reflect.Struct:
		for f := range t.Fields() {
			fields = appendFields(fields, f.Type, offset+f.Offset)
		}
	case kind == reflect.Array:
		for i := range min(t.Len(), mostFields) {
			fields = appendFields(fields, t.Elem(), offset+uintptr(i)*t.Elem().Size())
		}
	}
	return fields
}

// A radixSort sorts the indices of one batch's elements.
type radixSort struct {
	values *batch.Column
	// indirect says that the elements are pointers, none of them nil, to what has the fields.
	indirect bool
	fields   []field
	sign     func(i, j int32) int
}

func newRadixSort(values *batch.Column, sign func(i, j int32) int) *radixSort {
	r, t := &radixSort{values: values, sign: sign}, values.Type().Real
	if t.Kind() == reflect.Pointer && !slices.Contains(batch.Underlying[unsafe.Pointer](values), nil) {
		r.indirect, t = true, t.Elem()
	}
	r.fields = appendFields(nil, t, 0)
	return r
}

// compare puts equal elements in the order in which they came.
func (r *radixSort) compare(i, j int32) int { return cmp.Or(r.sign(i, j), int(i-j)) }

func (r *radixSort) at(f field, pick int32) unsafe.Pointer {
	element := r.values.Pointer(int(pick))
	if r.indirect {
		element = *(*unsafe.Pointer)(element)
	}
	return unsafe.Add(element, f.offset)
}

// digits sets numbers that rise with the field, though it may differ where they do not.
func (r *radixSort) digits(f field, picks []int32, numbers []uint64) {
	const sign = 1 << 63
	switch kind := f.typ.Kind(); kind {
	case reflect.String:
		r.textDigits(f, picks, numbers)
	case reflect.Struct:
		for i, pick := range picks {
			numbers[i] = uint64((*time.Time)(r.at(f, pick)).UnixNano()) ^ sign
		}
	case reflect.Float32:
		for i, pick := range picks {
			numbers[i] = floatDigits(float64(*(*float32)(r.at(f, pick))))
		}
	case reflect.Float64:
		for i, pick := range picks {
			numbers[i] = floatDigits(*(*float64)(r.at(f, pick)))
		}
	default:
		size, flip := f.typ.Size(), uint64(0)
		if reflect.Int <= kind && kind <= reflect.Int64 {
			flip = 1 << (8*size - 1)
		}
		for i, pick := range picks {
			numbers[i] = unsignedAt(r.at(f, pick), size) ^ flip
		}
	}
}

func unsignedAt(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

// floatDigits puts NaN first, as cmp.Compare does.
func floatDigits(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x < 0:
		return ^math.Float64bits(x)
	}
	return math.Float64bits(x) | 1<<63
}

// textDigits takes the eight bytes after those with which all the strings start.
func (r *radixSort) textDigits(f field, picks []int32, numbers []uint64) {
	common := *(*string)(r.at(f, picks[0]))
	for _, pick := range picks {
		for text := *(*string)(r.at(f, pick)); !strings.HasPrefix(text, common); {
			common = common[:min(len(common)-1, len(text))]
		}
	}
	for i, pick := range picks {
		var padded [8]byte
		copy(padded[:], (*(*string)(r.at(f, pick)))[len(common):])
		numbers[i] = binary.BigEndian.Uint64(padded[:])
	}
}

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
		r.digits(f, sample[:], numbers[:])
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

// sort takes picks that rise.
func (r *radixSort) sort(picks []int32) {
	if len(picks) < leastGuessed || !slices.IsSortedFunc(picks, r.compare) && !r.sortByGuess(picks) {
		slices.SortFunc(picks, r.compare)
	}
}

// sortByGuess reports whether it has sorted the picks. If not, it may have rearranged them.
func (r *radixSort) sortByGuess(picks []int32) bool {
	f, mask, found := r.guess(picks)
	if !found {
		return false
	}
	numbers := make([]uint64, len(picks))
	r.digits(f, picks, numbers)
	for i := range numbers {
		numbers[i] ^= mask
	}
	numbers = sortByLeadingDigits(numbers, picks)
	if numbers[0] == numbers[len(numbers)-1] {
		return false
	}
	fetched := 0
	for lo, hi := 0, 1; lo < len(picks); lo, hi = hi, hi+1 {
		if lo >= fetched {
			fetched = min(lo+prefetched, len(picks))
			r.values.PrefetchAt(picks[lo:fetched])
		}
		for hi < len(picks) && numbers[hi] == numbers[lo] {
			hi++
		}
		if hi-lo > 1 {
			r.sort(picks[lo:hi])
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
)

// sortByLeadingDigits sorts picks stably by the leading bits in which their numbers differ. It returns those bits
// in the new order, perhaps in the memory of numbers. Each pick travels in the low half of its number.
func sortByLeadingDigits(numbers []uint64, picks []int32) []uint64 {
	const half = 32
	least := slices.Min(numbers)
	span := bits.Len64(slices.Max(numbers) - least)
	kept := min(span, half)
	for i, number := range numbers {
		numbers[i] = (number-least)>>(span-kept)<<half | uint64(picks[i])
	}
	spare := make([]uint64, len(numbers))
	for shift := half; shift < half+kept; shift += digitBits {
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
	for i, number := range numbers {
		picks[i], numbers[i] = int32(number), number>>half
	}
	return numbers
}
