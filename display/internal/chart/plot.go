// Package chart reduces any amount of data to what a picture can hold, and
// draws it: in braille and blocks for terminals, and as SVG or PNG.
package chart

import (
	"math"
	"slices"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/view"
)

// A Plot holds series, bins or bars. Its slices are shared between copies and never changed.
type Plot struct {
	Title  string
	X, Y   Axis
	Series []Series
	Bins   []Bin
	Bars   []Bar
	// Notes say what was left out.
	Notes []string
}

// An Axis says how numbers are placed and labelled. Bars measure along Y,
// though they are drawn lying down.
type Axis struct {
	Name string
	Unit value.Unit
	Log  bool
	// Include is covered besides the data, so that several plots can share a range.
	Include Span
}

// A Point has finite coordinates.
type Point struct{ X, Y float64 }

// Mark says how a series is drawn.
type Mark uint8

const (
	Line Mark = iota
	Dots
	Crosses // a few points that stand out over the rest
)

// A Series is points of one colour.
type Series struct {
	Name   string
	Mark   Mark
	Colour int
	Points []Point
}

// A Bin counts the values from Low up to, but not including, High.
type Bin struct {
	Low, High float64
	Count     int64
}

// A Bar is a labelled number.
type Bar struct {
	Label string
	Value float64
}

// palette holds colours that stand out on white and on black alike.
var palette = []struct {
	rgb    uint32
	ink    text.Ink
	marker rune // tells series apart where there is no colour
}{
	{0x3b8ede, "94", 'o'}, {0xe8821e, "33", '+'}, {0x2fa35c, "32", '*'}, {0xe0504f, "31", '#'}, {0x9a6fd6, "35", '@'},
	{0x17a5ae, "36", '%'}, {0xd65db1, "95", '&'}, {0xa3872a, "93", '='}, {0x7aa82d, "92", '~'}, {0x8a8a8a, "90", '^'},
}

// Colours is the number of series that can be told apart.
const Colours = 10

// A Span is the range of some numbers. The zero Span holds none.
type Span struct {
	Low, High float64
	Any       bool
}

// Add widens the span to hold x.
func (s *Span) Add(x float64) {
	if !s.Any {
		*s = Span{x, x, true}
	}
	s.Low, s.High = min(s.Low, x), max(s.High, x)
}

// Join widens the span to hold another.
func (s *Span) Join(other Span) {
	if other.Any {
		s.Add(other.Low)
		s.Add(other.High)
	}
}

// Half is half the span's length, which cannot overflow.
func (s Span) Half() float64 { return s.High/2 - s.Low/2 }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Spans returns the ranges that the plot's axes must cover.
func (p Plot) Spans() (x, y Span) {
	x, y = p.X.Include, p.Y.Include
	addY := func(v float64) {
		if !p.Y.Log || v > 0 {
			y.Add(v)
		}
	}
	for _, s := range p.Series {
		for _, point := range s.Points {
			x.Add(point.X)
			addY(point.Y)
		}
	}
	for _, bin := range p.Bins {
		x.Add(bin.Low)
		x.Add(bin.High)
		addY(float64(bin.Count))
	}
	for _, bar := range p.Bars {
		addY(bar.Value)
	}
	if y.Any && len(p.Series) == 0 { // lengths need a base to start from
		if p.Y.Log {
			y.Add(max(y.Low/2, math.SmallestNonzeroFloat64))
		} else {
			y.Add(0)
		}
	}
	return x, y
}

func (p Plot) scales() (x, y scale, ok bool) {
	xs, ys := p.Spans()
	return newScale(p.X, xs), newScale(p.Y, ys), ys.Any
}

// HidesValues reports whether a log scale has no place for some of the values.
func (p Plot) HidesValues() bool {
	if !p.Y.Log {
		return false
	}
	for _, s := range p.Series {
		if slices.ContainsFunc(s.Points, func(point Point) bool { return point.Y <= 0 }) {
			return true
		}
	}
	return slices.ContainsFunc(p.Bars, func(b Bar) bool { return b.Value <= 0 })
}

// Thinned returns the plot with about limit points at most, shared among its series.
func (p Plot) Thinned(limit int) (thinned Plot, changed bool) {
	total := 0
	for _, s := range p.Series {
		total += len(s.Points)
	}
	if total <= limit {
		return p, false
	}
	p.Series = slices.Clone(p.Series)
	for i, s := range p.Series {
		const fewest = 32
		share := max(limit*len(s.Points)/total, fewest)
		if len(s.Points) <= share {
			continue
		}
		if s.Mark == Line {
			p.Series[i].Points = sortedByX(thin(slices.Clone(s.Points), share/2))
			continue
		}
		p.Series[i].Points = make([]Point, share)
		for j := range share {
			p.Series[i].Points[j] = s.Points[j*len(s.Points)/share]
		}
	}
	return p, true
}

// legend lists the series that need naming.
func (p Plot) legend() []Series {
	named := slices.DeleteFunc(slices.Clone(p.Series), func(s Series) bool { return s.Name == "" })
	if len(p.Series) == 1 && p.Series[0].Mark == Line { // its axis or its title names it
		return nil
	}
	return named
}

// LogNote explains what HidesValues reports.
const LogNote = "values of zero or less have no place on a log scale"

// A Figure is plots that are shown together, with their notes.
type Figure struct {
	Title string
	Plots []Plot
}

func (f Figure) notes() item.Stack {
	var notes item.Stack
	add := func(note string) {
		if !slices.Contains(notes, view.Item(item.Caption(note))) {
			notes = append(notes, item.Caption(note))
		}
	}
	for _, p := range f.Plots {
		for _, note := range p.Notes {
			add(note)
		}
		if p.HidesValues() {
			add(LogNote)
		}
	}
	return notes
}
