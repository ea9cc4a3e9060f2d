package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/display/internal/value"
)

// SpansDecades reports whether a series is better seen on a log scale: it
// ranges over a factor of a thousand, and would lose only some zeros by it.
func (s Series) SpansDecades() bool {
	var positive Span
	balance := 0
	for _, point := range s.Points {
		switch {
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
		return slices.ContainsFunc(s.Points, func(point Point) bool { return point.Y < 0 })
	})
}

// WithoutRunaways ends each line where it grows so far beyond the others that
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
		peak := 0.0
		for _, point := range s.Points {
			peak = max(peak, math.Abs(point.Y))
		}
		if len(s.Points) > 0 && s.Points[0].Y != 0 && peak/growth > math.Abs(s.Points[0].Y) {
			runaways = append(runaways, i)
		} else {
			calm = max(calm, peak)
		}
	}
	p.Series = slices.Clone(p.Series)
	var ended []string
	for _, i := range runaways {
		s := &p.Series[i]
		limit := max(calm, math.Abs(s.Points[0].Y)) * beyond
		if end := slices.IndexFunc(s.Points, func(point Point) bool { return math.Abs(point.Y) > limit }); end > 0 && calm > 0 {
			s.Points, ended = s.Points[:end], append(ended, strconv.Quote(s.Name))
		}
	}
	if len(ended) > 0 {
		p.Notes = append(slices.Clip(p.Notes), "the curve of "+value.List(ended)+" is cut off where it runs away")
	}
	return p
}
