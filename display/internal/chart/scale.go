package chart

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
)

// A scale maps an axis's numbers to positions from 0 to 1. Both renderers draw
// positions only, so they agree, and no extreme number reaches the plot library.
type scale struct {
	Span
	unit value.Unit
	log  bool
}

type tick struct {
	at    float64
	label string
}

func newScale(axis Axis, span Span) scale {
	s := scale{Span: span, unit: axis.Unit, log: axis.Log}
	size := max(math.Abs(s.Low), math.Abs(s.High))
	switch flat := s.Half() <= max(size*1e-14, 1e-305); {
	case s.log && !s.Any:
		s.Low, s.High = 1, 10
	case s.log && !(log10(s.High)-log10(s.Low) > 1e-12):
		s.Low, s.High = max(s.Low/2, math.SmallestNonzeroFloat64), min(s.High*2, math.MaxFloat64)
	case !s.log && flat:
		margin := size / 10
		if size < 1e-300 || s.unit == value.Time || s.unit == value.Integer && size < 1e12 {
			margin = 1
		}
		s.Low, s.High = max(s.Low-margin, -math.MaxFloat64), min(s.High+margin, math.MaxFloat64)
	}
	return s
}

// log10 is exact enough for denormal numbers too.
func log10(x float64) float64 { return math.Log2(x) * (math.Ln2 / math.Ln10) }

// holds reports whether x has a position.
func (s scale) holds(x float64) bool { return !s.log || x > 0 }

func (s scale) position(x float64) float64 {
	at := (x/2 - s.Low/2) / s.Half()
	if s.log {
		at = (log10(x) - log10(s.Low)) / (log10(s.High) - log10(s.Low))
	}
	if !(at > 0) {
		return 0
	}
	return min(at, 1)
}

// ticks returns round values on the scale, in order: about n of them, or fewer.
func (s scale) ticks(n int) []tick {
	n = max(n, 2)
	switch {
	case s.log && s.High/10 >= s.Low:
		return s.logTicks(n)
	case s.unit == value.Time && s.Half() >= 1 && max(-s.Low, s.High) < 1e15:
		return s.timeTicks(n)
	}
	least := s.Half() / float64(n) * 2
	step := roundStep(least)
	switch {
	case s.unit == value.Integer:
		step = max(step, 1)
	case s.unit == value.Duration && least > 10 && least < day:
		step = clockStep(least)
	}
	var ticks []tick
	first := math.Ceil(s.Low/step - 1e-9)
	for i := range n + 1 {
		if x := (first + float64(i)) * step; finite(x) && x-step*1e-9 <= s.High {
			ticks = append(ticks, tick{s.position(x), s.label(x, step)})
		}
	}
	if len(ticks) < 2 && n < 6 { // one tick gives no sense of size
		return s.ticks(n + 1)
	}
	return ticks
}

// roundStep is the least of 1, 2, 5, 10, 20... times a power of ten that is at least x.
func roundStep(x float64) float64 {
	decade := math.Pow10(int(math.Floor(log10(x))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*decade >= x*(1-1e-9) {
			return factor * decade
		}
	}
	return min(10*decade, 1e308)
}

// label writes x with just the digits that tell it from a neighbour a step away.
func (s scale) label(x, step float64) string {
	switch size := max(math.Abs(s.Low), math.Abs(s.High)); {
	case s.unit == value.Time || s.unit == value.Duration:
		return s.unit.Format(x)
	case x == 0:
		return "0"
	case size >= 1e9 && step >= 1e3 || size < 1e-4:
		digits := int(math.Floor(log10(size))-math.Floor(log10(step)+1e-9)) + 1
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', min(digits, 16), 64), 64)
		return exponent(rounded)
	case step >= 1 && size >= 1e4:
		return text.Count(int64(x))
	}
	return strconv.FormatFloat(x, 'f', max(0, -int(math.Floor(log10(step)+1e-9))), 64)
}

var shortExponent = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

func exponent(x float64) string { return shortExponent.Replace(strconv.FormatFloat(x, 'e', -1, 64)) }

func (s scale) logTicks(n int) []tick {
	decades := log10(s.High) - log10(s.Low)
	factors, stride := []float64{1}, int(max(roundStep(decades/float64(n)), 1))
	if decades < 2 || 3*decades <= float64(n) {
		factors = []float64{1, 2, 5}
	}
	var ticks []tick
	for e := int(math.Floor(log10(s.Low))); e <= int(math.Ceil(log10(s.High))); e++ {
		for _, factor := range factors {
			x, err := strconv.ParseFloat(text.Computed.Float(factor)+"e"+strconv.Itoa(e), 64)
			if err != nil || e%stride != 0 || x < s.Low || x > s.High {
				continue
			}
			label := s.unit.Format(x)
			if s.unit != value.Duration && (e < -3 || e > 4) {
				label = exponent(x)
			}
			ticks = append(ticks, tick{s.position(x), label})
		}
	}
	if len(ticks) < 2 && stride > 1 {
		return s.logTicks(n + 1)
	}
	return ticks
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	month  = 30.44 * day
)

// clockStep is the least round number of seconds, on a clock or a calendar, that is at least x.
func clockStep(x float64) float64 {
	for _, step := range []float64{
		1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day, month, 2 * month, 3 * month, 6 * month,
	} {
		if step >= x {
			return step
		}
	}
	return max(roundStep(x/(12*month)), 1) * 12 * month
}

func (s scale) timeTicks(n int) []tick {
	step := clockStep(s.Half() * 2 / float64(n))
	var layout string
	switch {
	case step >= 12*month:
		layout = "2006"
	case step >= month:
		layout = "2006-01"
	case step >= day:
		layout = time.DateOnly
	case step >= minute && s.Half() > day/2:
		layout = "Jan 2 15:04"
	case step >= minute:
		layout = "15:04"
	default:
		layout = time.TimeOnly
	}
	nth := func(i int) float64 { return (math.Floor(s.Low/step) + float64(i)) * step }
	if step >= month {
		months, start := int(math.Round(step/month)), value.ToTime(s.Low)
		first := (start.Year()*12 + int(start.Month()) - 1) / months * months
		nth = func(i int) float64 {
			return float64(time.Date(0, time.Month(first+i*months+1), 1, 0, 0, 0, 0, time.UTC).Unix())
		}
	}
	var ticks []tick
	for i := range n + 2 {
		if x := nth(i); x >= s.Low && x <= s.High {
			ticks = append(ticks, tick{s.position(x), value.ToTime(x).Format(layout)})
		}
	}
	if len(ticks) < 2 && n < 8 {
		return s.timeTicks(n + 1)
	}
	return ticks
}

// spacedTicks returns as many ticks as fit side by side in a width of so many characters.
func (s scale) spacedTicks(width int) []tick {
	for n := min(width/6, 10); ; n-- {
		ticks := s.ticks(n)
		crowded := false
		for i := 1; i < len(ticks); i++ {
			room := (ticks[i].at - ticks[i-1].at) * float64(width)
			crowded = crowded || room < float64(len(ticks[i].label)+len(ticks[i-1].label))/2+3
		}
		if !crowded || n <= 2 {
			return ticks
		}
	}
}
