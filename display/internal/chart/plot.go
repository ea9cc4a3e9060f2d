// Package chart draws data that has been reduced to what a picture can hold:
// in braille and blocks for terminals, and as images.
package chart

import (
	"image"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine/sketch"
)

// Kind says what a plot draws.
type Kind uint8

// The kinds.
const (
	Curves    Kind = iota // series of lines and dots
	Bars                  // series whose points' X are places among Labels
	Histogram             // series whose points' X are places among Edges
	Heatmap               // a Grid
	Pictures              // Images
)

// A Plot is one panel of a figure. Its slices are shared between copies and never changed.
type Plot struct {
	Kind  Kind
	Title string
	// Y measures the values: also those of bars, though they are drawn lying down, and a heat map's colours.
	X, Y   Axis
	Series []Series
	Labels []string
	Edges  []float64
	Grid   Grid
	Images []*image.NRGBA
	Rules  []Rule
	// Notes say what was left out.
	Notes []string
}

// An Axis says how numbers are placed and labelled.
type Axis struct {
	Name string
	Unit sketch.Unit
	Log  bool
	// Zone labels times. Nil stands for UTC.
	Zone *time.Location
	// Include is covered besides the data, so that several plots can share a range.
	Include sketch.Span
}

// Mark says how a series is drawn.
type Mark uint8

// The marks.
const (
	Line Mark = iota
	Dots
	Crosses // a few points that stand out over the rest
	Block   // a bar or a bin
)

// A Series is points of one colour.
type Series struct {
	Name   string
	Mark   Mark
	Points []sketch.Point
	// Colour is for Paint to choose, by the Group, unless that is nil.
	Colour int
	Group  *Group
	// Overflows says that a line went on to NaN or infinity.
	Overflows bool
}

// A Rule is a labelled vertical line.
type Rule struct {
	X     float64
	Label string
}

// Spans returns the ranges that the plot's axes must cover.
func (p Plot) Spans() (x, y sketch.Span) {
	x, y = p.X.Include, p.Y.Include
	for _, s := range p.Series {
		for _, point := range s.Points {
			if p.Kind != Curves {
				p.Y.cover(&y, point.Y)
			} else if p.X.cover(&x, point.X) {
				p.Y.cover(&y, point.Y)
			}
		}
	}
	for _, edge := range p.drawnEdges() {
		p.X.cover(&x, edge)
	}
	for _, v := range p.Grid.Values {
		p.Y.cover(&y, v)
	}
	for _, r := range p.Rules {
		if p.Kind != Bars {
			p.X.cover(&x, r.X)
		} else if y.Any {
			p.Y.cover(&y, r.X)
		}
	}
	if y.Any && (p.Kind == Bars || p.Kind == Histogram) { // lengths need a base to start from
		if p.Y.Log {
			y.Add(max(y.Low/2, math.SmallestNonzeroFloat64))
		} else {
			y.Add(0)
		}
	}
	return x, y
}

// cover widens a span to hold v, and reports whether the axis has a place for that.
func (a Axis) cover(span *sketch.Span, v float64) bool {
	held := scale{log: a.Log}.holds(v)
	if held {
		span.Add(v)
	}
	return held
}

// drawnEdges puts a bin of whole numbers over them, and not between one and the next.
func (p Plot) drawnEdges() []float64 {
	if p.X.Unit != sketch.Integer {
		return p.Edges
	}
	edges := make([]float64, len(p.Edges))
	for i, edge := range p.Edges {
		edges[i] = edge - 0.5
	}
	return edges
}

func (p Plot) scales() (x, y scale, ok bool) {
	xs, ys := p.Spans()
	return newScale(p.X, xs), newScale(p.Y, ys), ys.Any || len(p.Images) > 0
}

// hidesValues reports whether a log scale has no place for some of the values.
func (p Plot) hidesValues() bool {
	hidden := func(point sketch.Point) bool {
		return p.Y.Log && point.Y <= 0 || p.X.Log && p.Kind == Curves && point.X <= 0
	}
	if p.Kind == Heatmap {
		return p.Y.Log && slices.ContainsFunc(p.Grid.Values, func(v float64) bool { return v <= 0 })
	}
	return p.Kind != Histogram &&
		slices.ContainsFunc(p.Series, func(s Series) bool { return slices.ContainsFunc(s.Points, hidden) })
}

func (p Plot) points() int {
	total := 0
	for _, s := range p.Series {
		total += len(s.Points)
	}
	return total
}

// Thinned returns the plot with about limit points at most, shared among its lines and dots.
func (p Plot) Thinned(limit int) (thinned Plot, changed bool) {
	total := p.points()
	if total <= limit || p.Kind != Curves {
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
			p.Series[i].Points = sketch.Thin(s.Points, share/2)
			continue
		}
		p.Series[i].Points = make([]sketch.Point, share)
		for j := range share {
			p.Series[i].Points[j] = s.Points[j*len(s.Points)/share]
		}
	}
	return p, true
}

// legend lists the series that need naming, with their names escaped and cut to a width.
func (p Plot) legend(width int) []Series {
	if len(p.Series) == 1 && (p.Series[0].Group == nil || !p.Series[0].Group.InData) && p.Series[0].Mark == Line {
		return nil // its axis or its title names it
	}
	var named []Series
	var names []string
	for _, s := range p.Series {
		repeated := slices.ContainsFunc(named, func(other Series) bool {
			return other.Name == s.Name && other.Colour == s.Colour
		})
		if s.Name != "" && !repeated {
			named, names = append(named, s), append(names, s.Name)
		}
	}
	for i, name := range text.CutApart(names, width) {
		named[i].Name = name
	}
	return named
}

// captioned fits a name and a remark on it into a width, cutting the name first.
func captioned(name, remark string, width int) string {
	if remark == "" {
		return text.Cut(text.Escape(name), width)
	}
	remark = "(" + text.Escape(remark) + ")"
	name = text.Cut(text.Escape(name), width-text.Width(remark)-1)
	return text.Cut(strings.TrimSpace(name+" "+remark), width)
}

// LogNote explains why values are missing from a log scale.
const LogNote = "values of zero or less have no place on a log scale"

// A Figure is plots that are shown together, with their notes.
type Figure struct {
	Title string
	// Caption goes above the title, as a frame's round does.
	Caption string
	Plots   []Plot
	// Small makes even a single plot as small as one of several.
	Small bool
	// Width and Height are in pixels, or zero to suit the plots.
	Width, Height int
}

func (f Figure) notes() []string {
	var notes []string
	add := func(note string) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	for _, p := range f.Plots {
		for _, note := range p.Notes {
			add(note)
		}
		if p.hidesValues() {
			add(LogNote)
		}
	}
	return notes
}
