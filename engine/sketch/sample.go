package sketch

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A sample keeps the values that drew the lowest lots, so the samples of parts merge into one of the whole.
type sample[T any] struct {
	drawn  []lot[T]
	cutoff uint64 // no lot above it can stay; 0 until the sample has been full
}

type lot[T any] struct {
	number uint64
	value  T
}

// draw returns a lot for the next value, and whether that must be kept.
func (s *sample[T]) draw(random *rand.PCG) (number uint64, wanted bool) {
	number = random.Uint64()
	return number, s.cutoff == 0 || number < s.cutoff
}

func (s *sample[T]) keep(size int, lots ...lot[T]) {
	s.drawn = append(s.drawn, lots...)
	if len(s.drawn) >= 2*size {
		s.trim(size)
	}
}

func (s *sample[T]) trim(size int) {
	if len(s.drawn) > size {
		slices.SortFunc(s.drawn, func(a, b lot[T]) int { return cmp.Compare(a.number, b.number) })
		s.drawn, s.cutoff = s.drawn[:size], s.drawn[size].number
	}
}

func (s *sample[T]) values(size int) []T {
	s.trim(size)
	values := make([]T, len(s.drawn))
	for i, l := range s.drawn {
		values[i] = l.value
	}
	return values
}

// CloudSize is the most points that a scatter plot draws at random.
const CloudSize = 5000

// A Dot is a point of a scatter plot, with the values that give it its colour.
type Dot struct {
	Point
	Labels []any
}

// A Cloud gathers a uniform sample of a scatter plot's points. It also keeps
// the outermost ones, so that the axes cover all the data.
type Cloud struct {
	// Count is the number of points drawn or stood for.
	Count     int64
	sample    sample[Dot]
	outermost []Dot // to the left, right, bottom and top
}

// add asks for a point's labels only if it keeps it.
func (c *Cloud) add(p Point, random *rand.PCG, labels func() []any) {
	c.Count++
	if number, wanted := c.sample.draw(random); wanted {
		c.sample.keep(CloudSize, lot[Dot]{number, Dot{p, labels()}})
	}
	c.widen(p, labels)
}

func (c *Cloud) widen(p Point, labels func() []any) {
	if c.outermost == nil {
		c.outermost = slices.Repeat([]Dot{{p, labels()}}, 4)
	}
	o := c.outermost
	// In sorted data every point is the outermost so far. Less than a pixel is not worth new labels.
	dx, dy := o[1].X/2000-o[0].X/2000, o[3].Y/2000-o[2].Y/2000
	for i, beyond := range [4]bool{p.X < o[0].X-dx, p.X > o[1].X+dx, p.Y < o[2].Y-dy, p.Y > o[3].Y+dy} {
		if beyond {
			o[i] = Dot{p, labels()}
		}
	}
}

func (c *Cloud) merge(other *Cloud) {
	c.Count += other.Count
	c.sample.keep(CloudSize, other.sample.drawn...)
	for _, d := range other.outermost {
		c.widen(d.Point, func() []any { return d.Labels })
	}
}

// Dots returns the points to draw.
func (c *Cloud) Dots() []Dot {
	dots := c.sample.values(CloudSize)
	for _, d := range c.outermost {
		if !slices.ContainsFunc(dots, func(drawn Dot) bool { return drawn.Point == d.Point }) {
			dots = append(dots, d)
		}
	}
	return dots
}
