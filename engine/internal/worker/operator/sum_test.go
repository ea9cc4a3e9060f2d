package operator

import (
	"fmt"
	"math"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func TestSumsOfKeysThatAreDenseForAWhile(t *testing.T) {
	var keys, values []int
	sums := map[int]int{}
	for i := range 5 * leastDense {
		key, value := i%(2*leastDense), i%3-1 // many sums pass through zero, or end there
		if i == 4*leastDense {
			key = -1
		}
		keys, values = append(keys, key), append(values, value)
		sums[key] += value
	}
	expectInAnyOrder(t, linesOf(sums), []stream{keyed(keys, values)},
		stage{typed: SumByKey, params: flow.Encode(true), like: keyedLike[int, int]()})
}

// summingTwice adds up as GroupBySum does.
func summingTwice[Wide, N any]() []stage {
	return []stage{
		{typed: SumByKey, params: flow.Encode(false), like: keyedLike[int, Wide]()},
		{typed: SumByKey, params: flow.Encode(true), like: keyedLike[int, N]()},
	}
}

func oneKey[N any](values ...N) []stream { return []stream{keyed(make([]int, len(values)), values)} }

func TestOnlyATotalMustFit(t *testing.T) {
	expect(t, []string{"0: 127"}, oneKey[int8](127, 127, -127), summingTwice[int64, int8]()...)
	expectFailure(t, "key 0 does not fit in int8", oneKey[int8](-128, -1), summingTwice[int64, int8]()...)
	expectFailure(t, "does not fit in uint32", oneKey[uint32](math.MaxUint32, 1), summingTwice[int64, uint32]()...)
	expectFailure(t, "does not fit in int", oneKey(math.MinInt, math.MinInt, 5), summingTwice[int64, int]()...)
	expect(t, []string{"0: 1"}, oneKey[uint](math.MaxUint, 2), summingTwice[uint64, uint]()...)
	expect(t, []string{"0: 1.6777218e+07"}, oneKey[float32](1<<24, 1, 1), summingTwice[float64, float32]()...)
	expect(t, []string{"0: (1+2i)"}, oneKey(new(complex64(1)), nil, new(complex64(2i))),
		summingTwice[complex128, complex64]()...)
	expect(t, []string{"0: 0"}, oneKey[*int16](nil, nil), summingTwice[int64, int16]()...)

	var keys, values []int
	var want []string
	for pass, term := range []int{math.MaxInt, math.MaxInt, math.MaxInt, -math.MaxInt, -math.MaxInt, -7} {
		for key := range 2 * leastDense {
			keys, values = append(keys, key), append(values, term)
			if pass == 0 {
				want = append(want, fmt.Sprint(key, ": ", math.MaxInt-7))
			}
		}
	}
	expectInAnyOrder(t, want, []stream{keyed(keys, values)}, summingTwice[int64, int]()...)
}
