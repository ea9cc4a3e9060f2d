package chart

import (
	"cmp"
	"math"
	"slices"
)

// A Curve gathers the points of a line, in any order and in bounded memory.
// Of many points it keeps the highest and the lowest in each narrow stretch of
// x, so that the line looks the same and no spike is lost.
type Curve struct {
	points []Point
	// Count is the number of points drawn or stood for; NotFinite of those refused.
	Count, NotFinite int64
}

const (
	curveBuffer  = 4096
	curveColumns = 640
)

// Add takes a point, unless it is NaN or infinite.
func (c *Curve) Add(x, y float64) {
	if !finite(x) || !finite(y) {
		c.NotFinite++
		return
	}
	c.Count++
	if c.points = append(c.points, Point{x, y}); len(c.points) == curveBuffer {
		c.points = thin(c.points, curveColumns)
	}
}

// Points returns the line from left to right.
func (c *Curve) Points() []Point {
	points := slices.Clone(c.points)
	if c.Count > 2*curveColumns {
		points = thin(points, curveColumns)
	}
	return sortedByX(points)
}

func sortedByX(points []Point) []Point {
	slices.SortFunc(points, compareByX)
	return points
}

func compareByX(a, b Point) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }

func below(a, b Point) bool { return a.Y < b.Y || a.Y == b.Y && a.X < b.X }

// thin keeps, in place, both ends and the extremes of at most so many columns.
// A column's width is a power of two and its edges are multiples of that, so the
// columns of an earlier, narrower pass nest in them. Thinning piecemeal
// therefore gives what thinning all at once would, whatever the order.
func thin(points []Point, columns int) []Point {
	left, right := points[0], points[0]
	for _, p := range points {
		if p.X <= left.X && compareByX(p, left) < 0 {
			left = p
		}
		if p.X >= right.X && compareByX(p, right) > 0 {
			right = p
		}
	}
	_, e := math.Frexp(max((right.X/2-left.X/2)/float64(columns-1), math.Abs(left.X)*0x1p-60, 1e-300))
	width := math.Ldexp(1, e+1)
	first := math.Floor(left.X / width)
	extremes := make([]struct {
		low, high Point
		used      bool
	}, columns+1)
	for _, p := range points {
		column := &extremes[int(math.Floor(p.X/width)-first)]
		if !column.used || below(p, column.low) {
			column.low = p
		}
		if !column.used || below(column.high, p) {
			column.high = p
		}
		column.used = true
	}
	points = append(points[:0], left, right)
	for _, column := range extremes {
		if column.used && column.low != left && column.low != right {
			points = append(points, column.low)
		}
		if column.high != column.low && column.high != left && column.high != right {
			points = append(points, column.high)
		}
	}
	return points
}
