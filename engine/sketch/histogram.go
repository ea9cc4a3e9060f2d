package sketch

import (
	"math"
	"slices"
	"strconv"
)

// A Bin counts the values from Low up to, but not including, High.
type Bin struct {
	Low, High float64
	Count     int64
}

// A Histogram counts finite values in one pass, without knowing their range.
//
// It counts in a thousand or so fine bins, whose width is a power of ten and
// grows tenfold whenever the range demands. The bins that are drawn are round
// multiples of those, so their counts are exact.
type Histogram struct {
	// Span holds all the values, and Positive those above zero.
	Span, Positive Span
	Count          int64
	// Fractional says that some value was not a whole number.
	Fractional bool

	exponent int // a fine bin is 10^exponent wide
	fine     map[int64]int64
}

// Add counts a value.
func (h *Histogram) Add(x float64) {
	h.Count++
	if h.Count == 1 || x < h.Span.Low || x > h.Span.High {
		h.Span.Add(x)
		h.coarsen()
	}
	if x > 0 {
		h.Positive.Add(x)
	}
	h.fine[h.index(x)]++
	h.Fractional = h.Fractional || x != math.Trunc(x)
}

// Merge counts another histogram's values too.
func (h *Histogram) Merge(other *Histogram) {
	if other.Count == 0 {
		return
	}
	h.Count += other.Count
	h.Fractional = h.Fractional || other.Fractional
	h.Span.Join(other.Span)
	h.Positive.Join(other.Positive)
	h.coarsen()
	divisor := powerOfTen(h.exponent - other.exponent)
	for i, n := range other.fine {
		h.fine[floorDivide(i, divisor)] += n
	}
}

// powerOfTen stops at one that exceeds any bin's index.
func powerOfTen(n int) int64 { return int64(math.Pow10(min(n, 17))) }

func (h *Histogram) coarsen() {
	if h.fine == nil {
		h.fine, h.exponent = map[int64]int64{}, -300
	}
	// No more than a thousand bins, and none narrower than a float64 can tell apart.
	least, before := max(h.Span.Half()/500, max(-h.Span.Low, h.Span.High)*1e-14), h.exponent
	for math.Pow10(h.exponent) < least {
		h.exponent++
	}
	if h.exponent > before {
		merged := make(map[int64]int64, len(h.fine))
		for i, n := range h.fine {
			merged[floorDivide(i, powerOfTen(h.exponent-before))] += n
		}
		h.fine = merged
	}
}

// index takes a value within rounding error of an edge to be on it: 0.3 belongs to [0.3, 0.4).
func (h *Histogram) index(x float64) int64 {
	scaled := x / math.Pow10(h.exponent)
	if scaled == 0 && x < 0 {
		return -1
	}
	return int64(math.Floor(scaled + math.Abs(scaled)*5e-16))
}

func floorDivide(a, b int64) int64 {
	if a < 0 {
		return (a+1)/b - 1
	}
	return a / b
}

// width returns a round width for bins, per × 10^exponent, larger for few values. For whole numbers it is at least 1.
func (h *Histogram) width(whole bool) (per int64, exponent int) {
	most := min(max(2*math.Sqrt(float64(h.Count)), 10), 40)
	if values := 2 * h.Span.Half(); whole && (values < 32 || values < 64 && values < float64(h.Count)) {
		most = 64 // a bin for each value
	}
	least := h.Span.Half() / most * 2
	if least == 0 {
		least = max(math.Abs(h.Span.Low)/100, 1e-300)
	}
	if whole && (least < 1 || h.Span.Half() == 0) || h.Span.Low == 0 && h.Span.High == 0 {
		least = 1
	}
	per, exponent = 1, h.exponent
	for float64(per)*math.Pow10(exponent) < least*(1-1e-9) {
		per = [...]int64{1: 2, 2: 5, 5: 1}[per]
		if per == 1 {
			exponent++
		}
	}
	return per, exponent
}

// Bins returns bins of one round width that suit all of h, with the counts of a part of it, or of h itself.
func (h *Histogram) Bins(part *Histogram, whole bool) []Bin {
	if h.Count == 0 {
		return nil
	}
	per, exponent := h.width(whole)
	edge := func(i int64) float64 {
		x, _ := strconv.ParseFloat(strconv.FormatInt(i*per, 10)+"e"+strconv.Itoa(exponent), 64)
		return max(min(x, math.MaxFloat64), -math.MaxFloat64)
	}
	var used Span
	for i := range h.fine {
		used.Add(float64(floorDivide(i, per*powerOfTen(exponent-h.exponent))))
	}
	first := int64(used.Low)
	bins := make([]Bin, int64(used.High)-first+1)
	for i := range bins {
		bins[i] = Bin{Low: edge(first + int64(i)), High: edge(first + int64(i) + 1)}
	}
	for i, n := range part.fine {
		bins[floorDivide(i, per*powerOfTen(exponent-part.exponent))-first].Count += n
	}
	return bins
}

// binOf returns the place of x among edges, where the last bin holds its upper edge too, or -1.
func binOf(edges []float64, x float64) int {
	i, onEdge := slices.BinarySearch(edges, x)
	switch {
	case i == len(edges):
		return -1
	case onEdge && i < len(edges)-1:
		return i
	}
	return i - 1
}
