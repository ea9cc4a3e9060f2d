package chart

import (
	"math"
	"strconv"
)

// A Histogram counts values in one pass, without knowing their range.
//
// It counts in a thousand or so fine bins, whose width is a power of ten and
// grows tenfold whenever the range demands. The bins that are drawn are round
// multiples of those, so their counts are exact.
type Histogram struct {
	span     Span
	exponent int // a fine bin is 10^exponent wide
	fine     map[int64]int64
	// Count is the number of values counted; NotFinite of those refused.
	Count, NotFinite int64
	// Fractional says that some value was not a whole number.
	Fractional bool
}

// Add counts a value, unless it is NaN or infinite.
func (h *Histogram) Add(x float64) {
	if !finite(x) {
		h.NotFinite++
		return
	}
	if h.Count++; h.Count == 1 || x < h.span.Low || x > h.span.High {
		h.span.Add(x)
		h.coarsen()
	}
	h.fine[h.index(x)]++
	h.Fractional = h.Fractional || x != math.Trunc(x)
}

func (h *Histogram) coarsen() {
	if h.fine == nil {
		h.fine, h.exponent = map[int64]int64{}, -300
	}
	// No more than a thousand bins, and none narrower than a float64 can tell apart.
	least := max(h.span.Half()/500, max(-h.span.Low, h.span.High)*1e-14)
	divisor := int64(1)
	for ; math.Pow10(h.exponent) < least; h.exponent++ {
		divisor = min(divisor*10, 1e17)
	}
	if divisor > 1 {
		merged := make(map[int64]int64, len(h.fine))
		for i, n := range h.fine {
			merged[floorDivide(i, divisor)] += n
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

// Bins returns bins of one round width, fewer for few values. For whole numbers it is at least 1.
func (h *Histogram) Bins(whole bool) []Bin {
	if h.Count == 0 {
		return nil
	}
	most := min(max(2*math.Sqrt(float64(h.Count)), 10), 40)
	if whole && h.span.Half() < 16 {
		most = 40 // a bin for each value
	}
	least := h.span.Half() / most * 2
	if least == 0 {
		least = max(math.Abs(h.span.Low)/100, 1e-300)
	}
	if whole && (least < 1 || h.span.Half() == 0) || h.span.Low == 0 && h.span.High == 0 {
		least = 1
	}
	exponent, per := h.exponent, int64(1) // a bin is per × 10^exponent wide
	for float64(per)*math.Pow10(exponent) < least*(1-1e-9) {
		if per = [...]int64{1: 2, 2: 5, 5: 1}[per]; per == 1 {
			exponent++
		}
	}
	divisor := per * int64(math.Pow10(min(exponent-h.exponent, 17)))
	edge := func(i int64) float64 {
		x, _ := strconv.ParseFloat(strconv.FormatInt(i*per, 10)+"e"+strconv.Itoa(exponent), 64)
		return max(min(x, math.MaxFloat64), -math.MaxFloat64)
	}
	var used Span
	for i := range h.fine {
		used.Add(float64(floorDivide(i, divisor)))
	}
	first := int64(used.Low)
	bins := make([]Bin, int64(used.High)-first+1)
	for i := range bins {
		bins[i] = Bin{Low: edge(first + int64(i)), High: edge(first + int64(i) + 1)}
	}
	for i, n := range h.fine {
		bins[floorDivide(i, divisor)-first].Count += n
	}
	return bins
}
