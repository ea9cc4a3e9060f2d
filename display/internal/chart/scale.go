package chart

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
)

// A scale maps an axis's numbers to positions from 0 to 1. Both renderers draw
// positions only, so they agree, and no extreme number reaches the plot library.
type scale struct {
	sketch.Span
	unit sketch.Unit
	log  bool
	zone *time.Location
}

type tick struct {
	at    float64
	label string
}

func newScale(axis Axis, span sketch.Span) scale {
	s := scale{Span: span, unit: axis.Unit, log: axis.Log, zone: cmp.Or(axis.Zone, time.UTC)}
	size := max(math.Abs(s.Low), math.Abs(s.High))
	switch flat := s.Half() <= max(size*1e-14, 1e-305); {
	case s.log && !s.Any:
		s.Low, s.High = 1, 10
	case s.log && !(log10(s.High)-log10(s.Low) > 1e-12):
		s.Low, s.High = max(s.Low/2, math.SmallestNonzeroFloat64), min(s.High*2, math.MaxFloat64)
	case !s.log && flat:
		margin := size / 10
		if size < 1e-300 || s.unit == sketch.Time || s.unit == sketch.Integer && size < 1e12 {
			margin = 1
		}
		s.Low, s.High = max(s.Low-margin, -math.MaxFloat64), min(s.High+margin, math.MaxFloat64)
	}
	return s
}

// log10 is exact enough for denormal numbers too.
func log10(x float64) float64 { return math.Log2(x) * (math.Ln2 / math.Ln10) }

// holds reports whether x has a position.
func (s scale) holds(x float64) bool { return x > 0 || !s.log && !math.IsNaN(x) }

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
	case s.isCalendar() && s.Half() >= 1:
		return s.timeTicks(n)
	}
	least := s.Half() / float64(n) * 2
	step := roundStep(least)
	switch {
	case s.unit == sketch.Integer:
		step = max(step, 1)
	case s.unit == sketch.Duration && least > 10 && least < day:
		step = clockStep(least)
	}
	var ticks []tick
	first := math.Ceil(s.Low/step - 1e-9)
	for i := range n + 1 {
		if x := (first + float64(i)) * step; sketch.Finite(x) && x-step*1e-9 <= s.High {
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

// format writes x in full. A time is given by the clock of the scale's zone.
func (s scale) format(x float64) string {
	if s.isCalendar() {
		x = s.toClock(x)
	}
	return value.Measure(x, s.unit)
}

// label writes x with just the digits that tell it from a neighbour a step away.
func (s scale) label(x, step float64) string {
	switch size := max(math.Abs(s.Low), math.Abs(s.High)); {
	case s.unit == sketch.Time || s.unit == sketch.Duration:
		return s.format(x)
	case x == 0:
		return "0"
	case size >= 1e9 && step >= 1e3 || size < 1e-4:
		digits := int(math.Floor(log10(size))-math.Floor(log10(step)+1e-9)) + 1
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', min(digits, 16), 64), 64)
		return exponent(rounded)
	case step >= 1 && size >= 1e4:
		return english.Count(int64(x))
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
			label := s.format(x)
			if s.unit != sketch.Duration && (e < -3 || e > 4) {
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
