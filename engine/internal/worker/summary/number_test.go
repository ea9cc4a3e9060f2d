package summary

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRanksAgreeWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := []float64{math.Inf(1), math.Inf(-1), 0, 0, 1, 1, math.Nextafter(1, 2), -1, math.Nextafter(-1, -2), 5e-324}
	for range 30 {
		list = append(list, math.Round(random.NormFloat64()*20)/8)
	}
	each := func(visit func([]float64)) {
		for some := range slices.Chunk(list, 7) {
			visit(some)
		}
	}
	sorted := slices.Sorted(slices.Values(list))
	for rank, want := range sorted {
		wantNext := sorted[min(rank+1, len(sorted)-1)]
		if at, next := rankedInPasses(each, rank); at != want || next != wantNext {
			t.Errorf("in passes, rank %d has %v and %v, want %v and %v", rank, at, next, want, wantNext)
		}
		if at, next := ranked(slices.Clone(list), rank); at != want || next != wantNext {
			t.Errorf("rank %d has %v and %v, want %v and %v", rank, at, next, want, wantNext)
		}
	}
}
