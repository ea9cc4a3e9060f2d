package state

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

func TestStampsSortStably(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draws := map[string]func() int64{
		"few values":   func() int64 { return r.Int64N(7) - 3 },
		"three digits": func() int64 { return r.Int64N(1 << 30) },
		"any value":    func() int64 { return int64(r.Uint64()) },
		"extremes":     func() int64 { return []int64{math.MinInt64, 0, math.MaxInt64}[r.IntN(3)] },
	}
	for name, draw := range draws {
		for _, n := range []int{1, leastForDigits - 1, leastForDigits, 5000} {
			b := &batch.Batch{Values: batch.ColumnOf(batch.TypeOf(reflect.TypeFor[int]()), make([]int, n))}
			var want []int32
			for i := range int32(n) {
				b.Stamps, want = append(b.Stamps, draw()), append(want, i)
			}
			slices.SortStableFunc(want, func(i, j int32) int { return cmp.Compare(b.Stamps[i], b.Stamps[j]) })
			if got := ByStamp.Sort(b, make([]int32, n)); !slices.Equal(got, want) {
				t.Errorf("%s, %d stamps: the order starts %v, not %v", name, n, got[:min(n, 9)], want[:min(n, 9)])
			}
		}
	}
}
