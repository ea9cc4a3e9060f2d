package sketch

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestCurveKeepsSpikesInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	points := make([]Point, 100_000)
	for i := range points {
		points[i] = Point{float64(i-300) / 7, random.Float64()}
	}
	points[12_345].Y, points[77_777].Y = 50, -50
	gather := func() []Point {
		var c Curve
		for _, p := range points {
			c.Add(p.X, p.Y)
		}
		if cap(c.points) > 2*curveBuffer {
			t.Errorf("the curve holds %d points", cap(c.points))
		}
		return c.Points()
	}
	inOrder := gather()
	for _, i := range []int{0, 12_345, 77_777, len(points) - 1} {
		if !slices.Contains(inOrder, points[i]) {
			t.Errorf("point %d is lost", i)
		}
	}
	random.Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	if !slices.Equal(gather(), inOrder) {
		t.Error("the order of the points changes the curve")
	}
}

func TestHistogramCountsExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 300 {
		// Short decimals, so that many fall on an edge.
		divisor, spread, centre := math.Pow10(random.IntN(5)), 1+random.IntN(1<<random.IntN(20)), random.IntN(2000)-1000
		values := make([]float64, 1+random.IntN(500))
		var h Histogram
		for i := range values {
			values[i] = float64(centre+random.IntN(spread)-spread/2) / divisor
			h.Add(values[i])
		}
		bins, total := h.Bins(&h, divisor == 1), int64(0)
		for _, bin := range bins {
			want := int64(0)
			for _, x := range values {
				if x >= bin.Low && x < bin.High {
					want++
				}
			}
			total += bin.Count
			if bin.Count != want {
				t.Fatalf("trial %d: %+v should count %d", trial, bin, want)
			}
		}
		if total != int64(len(values)) || len(bins) > 66 || len(h.fine) > 1002 {
			t.Fatalf("trial %d: %d of %d values in %d bins, %d fine ones",
				trial, total, len(values), len(bins), len(h.fine))
		}
	}
}

func TestCloudSamplesEvenlyAndKeepsOutliers(t *testing.T) {
	const n = 200_000
	var c Cloud
	var random rand.PCG
	asked := 0
	for i := range n {
		y := 0.0
		if i == 150_001 {
			y = 9
		}
		c.add(Point{float64(i), y}, &random, func() []any { asked++; return nil })
	}
	var points []Point
	for _, d := range c.Dots() {
		points = append(points, d.Point)
	}
	early := 0
	for _, p := range points {
		if p.X < n/2 {
			early++
		}
	}
	if math.Abs(float64(early)/CloudSize-0.5) > 0.05 || !slices.Contains(points, Point{150_001, 9}) || asked > n/4 {
		t.Errorf("%d of %d points are from the first half, after %d groups; or the outlier is lost",
			early, len(points), asked)
	}
}

func TestLargeIntegersKeepTheirOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 10_000 {
		a := int64(random.Uint64()) >> random.IntN(12)
		b := a + random.Int64N(5000) - 2500
		if (a < b) != ofInt(a).less(ofInt(b)) || (uint64(a) < uint64(b)) != ofUint(uint64(a)).less(ofUint(uint64(b))) {
			t.Fatalf("%d and %d are out of order", a, b)
		}
	}
}

func TestQuartilesOfManyValuesAreClose(t *testing.T) {
	const n, parts = 300_000, 3
	request := Request{Kind: Columns, Numbers: []Field{{Measure: true}}}
	whole := New(request, 0)
	for part := range parts {
		s := New(request, part)
		for i := part * part * n / 9; i < (part+1)*(part+1)*n/9; i++ { // parts of uneven size
			s.Add(Row{Value: reflect.ValueOf(i)})
		}
		whole.Merge(s)
	}
	c := whole.Columns[0]
	for i, got := range c.Quartiles() {
		if want := float64(i+1) / 4 * n; math.Abs(got-want) > n/100 {
			t.Errorf("quartile %d is %v, want about %v", i+1, got, want)
		}
	}
	mean, deviation := c.Moments().Mean(), c.Moments().Deviation()
	if c.Lowest != 0 || c.Highest != n-1 || mean != (n-1)/2.0 || math.Abs(deviation-math.Sqrt(n*(n+1)/12.0)) > 1e-6 {
		t.Errorf("from %v to %v, with mean %v and deviation %v", c.Lowest, c.Highest, mean, deviation)
	}
}
