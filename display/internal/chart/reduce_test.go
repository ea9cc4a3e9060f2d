package chart

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/renoir-go/renoir/display/internal/value"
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
		bins, total := h.Bins(divisor == 1), int64(0)
		for _, bin := range bins {
			want := int64(0)
			for _, x := range values {
				if x >= bin.Low && x < bin.High {
					want++
				}
			}
			if total += bin.Count; bin.Count != want {
				t.Fatalf("trial %d: %+v should count %d", trial, bin, want)
			}
		}
		if total != int64(len(values)) || len(bins) > 42 || len(h.fine) > 1002 {
			t.Fatalf("trial %d: %d of %d values in %d bins, %d fine ones", trial, total, len(values), len(bins), len(h.fine))
		}
	}
}

func TestCloudSamplesEvenlyAndKeepsOutliers(t *testing.T) {
	const n = 200_000
	var c Cloud
	asked := 0
	for i := range n {
		y := 0.0
		if i == 150_001 {
			y = 9
		}
		c.Add(float64(i), y, func() Group { asked++; return Group{} })
	}
	points := c.Series()[0].Points
	early := 0
	for _, p := range points {
		if p.X < n/2 {
			early++
		}
	}
	if math.Abs(float64(early)/CloudSize-0.5) > 0.05 || !slices.Contains(points, Point{150_001, 9}) || asked > n/4 {
		t.Errorf("%d of %d points are from the first half, after %d groups; or the outlier is lost", early, len(points), asked)
	}
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      []string
	}{
		{Axis{}, 0, 1, []string{"0", "0.2", "0.4", "0.6", "0.8", "1.0"}},
		{Axis{}, -3e12, 9e12, []string{"0", "5e12"}},
		{Axis{}, 1000.001, 1000.003, []string{"1000.0010", "1000.0015", "1000.0020", "1000.0025", "1000.0030"}},
		{Axis{Unit: value.Integer}, 1, 3, []string{"1", "2", "3"}},
		{Axis{Log: true}, 1e-9, 20, []string{"1e-5", "1"}},
		{Axis{Log: true}, 1, 30, []string{"1", "2", "5", "10", "20"}},
		{Axis{Unit: value.Duration}, 0, 100, []string{"0s", "30s", "1m0s", "1m30s"}},
		{Axis{Unit: value.Time}, 1.5e9, 1.6e9, []string{"2018", "2019", "2020"}},
	} {
		var got []string
		for _, tick := range newScale(c.axis, Span{c.low, c.high, true}).ticks(5) {
			got = append(got, tick.label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%g to %g: got %q, want %q", c.low, c.high, got, c.want)
		}
	}
}
