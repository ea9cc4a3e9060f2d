package operator

import (
	"fmt"
	"math"
	"reflect"
	"testing"
)

func added[T any](a, b T) string {
	sum := reflect.New(reflect.TypeFor[T]()).Elem()
	for _, delta := range []*T{&a, &b} {
		if err := AddNumbers(sum, reflect.ValueOf(delta).Elem()); err != nil {
			return err.Error()
		}
	}
	return fmt.Sprint(reflect.Indirect(sum))
}

func TestAddNumbers(t *testing.T) {
	type pair struct{ a, b float32 }
	type ring struct{ next *ring }
	one, circle := []int{1}, new(ring)
	circle.next = circle
	for _, c := range [][2]string{
		{added([]float64{1}, []float64{1, 2}), "[2 2]"},
		{added([]int{1, 2}, []int{-3}), "[-2 2]"},
		{added(map[string]pair{"x": {1, 2}}, map[string]pair{"x": {1, 1}, "y": {5, 6}}), "map[x:{2 3} y:{5 6}]"},
		{added([][]int{one, one}, [][]int{one, one, one}), "[[2] [2] [1]]"},
		{added(circle, circle), "the deltas cannot be added up, since one leads back to itself; use MergeDeltas"},
		{added(nil, new(2i)), "(0+2i)"},
		{added(new(1i), new(2i)), "(0+3i)"},
		{added[uint64](math.MaxUint64, 2), "1"},
		{added[int8](100, 28), "the sum of the deltas does not fit in int8"},
		{added[uint8](200, 56), "the sum of the deltas does not fit in uint8"},
		{added[int64](math.MinInt64, -1), "the sum of the deltas does not fit in int64"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, not %s", c[0], c[1])
		}
	}
}
