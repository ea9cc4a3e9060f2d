package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
)

// SpansDecades reports whether a series is better seen on a log scale: it
// ranges over a factor of a thousand, and would lose only some zeros by it.
func (s Series) SpansDecades() bool {
	var positive sketch.Span
	balance := 0
	for _, point := range s.Points {
		switch {
		case point.IsGap():
		case point.Y < 0:
			return false
		case point.Y == 0:
			balance--
		default:
			balance++
			positive.Add(point.Y)
		}
	}
	return balance > 0 && positive.High/1000 >= positive.Low
}

// SpansDecades reports whether at least half of the series do, and none is negative.
func (p Plot) SpansDecades() bool {
	spanning := 0
	for _, s := range p.Series {
		if s.SpansDecades() {
			spanning++
		}
	}
	return spanning > 0 && 2*spanning >= len(p.Series) && p.IsNeverNegative()
}

// IsNeverNegative reports whether no series goes below zero.
func (p Plot) IsNeverNegative() bool {
	return !slices.ContainsFunc(p.Series, func(s Series) bool {
		return slices.ContainsFunc(s.Points, func(point sketch.Point) bool { return point.Y < 0 })
	})
}

// peak is the greatest size among points.
func peak(points []sketch.Point) float64 {
	size := 0.0
	for _, point := range points {
		if !point.IsGap() {
			size = max(size, math.Abs(point.Y))
		}
	}
	return size
}

// start is the size of a line's first point that is not zero.
func (s Series) start() float64 {
	for _, point := range s.Points {
		if size := math.Abs(point.Y); size > 0 {
			return size
		}
	}
	return 0
}

// diverges reports whether a line has grown by more than a factor, and has not settled: it has
// overflowed, or still doubled in its last quarter without slowing down.
// One that starts near zero grows a lot as it converges.
func (s Series) diverges(growth float64) bool {
	if !(peak(s.Points)/growth > s.start()) {
		return false
	}
	n := len(s.Points)
	lastQuarter := n - max(n/4, 1)
	return s.Overflows || n > 2 && peak(s.Points[lastQuarter:])/2 > peak(s.Points[:lastQuarter]) && !s.slowsDown()
}

// slowsDown reports whether a line grew less in its last eighth than in the one before.
func (s Series) slowsDown() bool {
	n := len(s.Points)
	eighth := max(n/8, 1)
	earlier, before, last := peak(s.Points[:n-2*eighth]), peak(s.Points[:n-eighth]), peak(s.Points)
	return last-before < before-earlier
}

// WithoutRunaways ends each diverging line where it grows so far beyond the others that
// they could no longer be told apart, and notes that it did.
func (p Plot) WithoutRunaways() Plot {
	growth := 1e3 // beyond its first value, by which a line has run away
	beyond := 3.0 // the others' peak, at which it is ended
	if p.Y.Log {
		growth, beyond = 1e6, 1e4
	}
	var runaways []int
	calm := 0.0
	for i, s := range p.Series {
		if s.diverges(growth) {
			runaways = append(runaways, i)
		} else {
			calm = max(calm, peak(s.Points))
		}
	}
	p.Series = slices.Clone(p.Series)
	var ended []string
	for _, i := range runaways {
		s := &p.Series[i]
		limit := max(calm, s.start()) * beyond
		end := slices.IndexFunc(s.Points, func(point sketch.Point) bool { return math.Abs(point.Y) > limit })
		if end > 0 && calm > 0 {
			s.Points, ended = s.Points[:end], append(ended, strconv.Quote(s.Name))
		}
	}
	if len(ended) > 0 {
		p.Notes = append(slices.Clip(p.Notes), "the curve of "+value.List(ended)+" is cut off where it runs away")
	}
	return p
}
