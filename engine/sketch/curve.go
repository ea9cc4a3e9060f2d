package sketch

import (
	"cmp"
	"math"
	"slices"
)

// A Point has finite coordinates, unless it is a gap.
type Point struct{ X, Y float64 }

// IsGap reports whether the point stands for a missing value, at which a line breaks.
func (p Point) IsGap() bool { return math.IsNaN(p.Y) }

// A Curve gathers the points of a line, in any order and in bounded memory.
// Of many points it keeps the highest and the lowest in each narrow stretch of
// x, so that the line looks the same and no spike is lost.
type Curve struct {
	points []Point
	added  int64
	// Count is the number of points drawn or stood for, without the gaps.
	Count int64
}

const (
	curveBuffer  = 4096
	curveColumns = 640
)

// Add takes a point whose x is finite. If y is not, that is a gap.
func (c *Curve) Add(x, y float64) {
	if Finite(y) {
		c.Count++
	} else {
		y = math.NaN()
	}
	c.added++
	c.points = append(c.points, Point{x, y})
	if len(c.points) >= curveBuffer {
		c.points, _ = extremes(c.points, curveColumns)
	}
}

func (c *Curve) merge(other *Curve) {
	c.Count += other.Count
	c.added += other.added
	c.points = append(c.points, other.points...)
}

// Points returns the line from left to right. Each gap lies between two points.
func (c *Curve) Points() []Point {
	if c.Count > 2*curveColumns || c.added > int64(len(c.points)) {
		return Thin(c.points, curveColumns)
	}
	return joined(slices.Clone(c.points), 0)
}

// Thin returns the extremes of at most so many stretches of a line, from left to right.
func Thin(points []Point, columns int) []Point {
	points, width := extremes(slices.Clone(points), columns)
	return joined(points, 2*width)
}

// joined sorts points in place, and leaves one gap for each run of them that is wider than narrowest.
func joined(points []Point, narrowest float64) []Point {
	slices.SortFunc(points, compareByX)
	line := points[:0]
	var gap *Point
	for _, p := range points {
		if p.IsGap() {
			gap = cmp.Or(gap, new(p))
			continue
		}
		// A gap at the very x of a point is another element's, and breaks nothing.
		if gap != nil && len(line) > 0 && gap.X < p.X && p.X-line[len(line)-1].X > narrowest {
			line = append(line, *gap)
		}
		line, gap = append(line, p), nil
	}
	return line
}

func compareByX(a, b Point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }

func below(a, b Point) bool { return a.Y < b.Y || a.Y == b.Y && a.X < b.X }

// A stretch holds what is kept of the points in one column.
type stretch struct {
	low, high, gap   Point
	hasPoint, hasGap bool
}

func (s *stretch) add(p Point) {
	if p.IsGap() {
		if !s.hasGap || p.X > s.gap.X {
			s.gap, s.hasGap = p, true
		}
		return
	}
	if !s.hasPoint || below(p, s.low) {
		s.low = p
	}
	if !s.hasPoint || below(s.high, p) {
		s.high = p
	}
	s.hasPoint = true
}

// extremes keeps, in place, both ends and what stands out in at most so many columns.
// A column's width is a power of two and its edges are multiples of that, so the
// columns of an earlier, narrower pass nest in them. Thinning piecemeal
// therefore gives what thinning all at once would, whatever the order.
func extremes(points []Point, columns int) (kept []Point, width float64) {
	var xs Span
	var ends []Point
	for _, p := range points {
		xs.Add(p.X)
		switch {
		case p.IsGap():
		case ends == nil:
			ends = []Point{p, p}
		case p.X <= ends[0].X && compareByX(p, ends[0]) < 0:
			ends[0] = p
		case p.X >= ends[1].X && compareByX(p, ends[1]) > 0:
			ends[1] = p
		}
	}
	_, e := math.Frexp(max(xs.Half()/float64(columns-1), math.Abs(xs.Low)*0x1p-60, 1e-300))
	width = math.Ldexp(1, e+1)
	first := math.Floor(xs.Low / width)
	stretches := make([]stretch, columns+1)
	for _, p := range points {
		stretches[int(math.Floor(p.X/width)-first)].add(p)
	}
	kept = append(points[:0], slices.Compact(slices.Clone(ends))...)
	for _, s := range stretches {
		if s.hasPoint && !slices.Contains(ends, s.low) {
			kept = append(kept, s.low)
		}
		if s.high != s.low && !slices.Contains(ends, s.high) {
			kept = append(kept, s.high)
		}
		if s.hasGap {
			kept = append(kept, s.gap)
		}
	}
	return kept, width
}
