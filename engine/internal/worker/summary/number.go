package summary

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// The structs here lie in partial results as the arrays that Kind.Type names.
// Products are converted before they are added, so that no processor fuses the two and rounds differently.

// An integerSum has 128 bits, so whether a total fits does not depend on how its terms were shared.
type integerSum struct{ high, low, count uint64 }

func (s *integerSum) add(other integerSum) {
	low, carry := bits.Add64(s.low, other.low, 0)
	*s = integerSum{s.high + other.high + carry, low, s.count + other.count}
}

func (s integerSum) fitsInt64() bool { return s.high == uint64(int64(s.low)>>63) }

// large returns a sum that is no int64 as a uint64 if it fits, and otherwise as a float64.
func (s integerSum) large() any {
	if s.high == 0 {
		return s.low
	}
	x, _ := s.big().Float64()
	return x
}

func (s integerSum) big() *big.Int {
	sum := big.NewInt(int64(s.high))
	return sum.Add(sum.Lsh(sum, 64), new(big.Int).SetUint64(s.low))
}

func (s integerSum) mean() float64 {
	if sum := int64(s.low); s.fitsInt64() && max(sum, -sum) < 1<<53 && sum != math.MinInt64 {
		return float64(sum) / float64(s.count)
	}
	mean, _ := new(big.Rat).SetFrac(s.big(), new(big.Int).SetUint64(s.count)).Float64()
	return mean
}

// A floatSum carries along what its additions have rounded off.
type floatSum struct{ sum, lost, count float64 }

func (s *floatSum) add(x float64) {
	sum := s.sum + x
	part := sum - s.sum
	s.lost += (s.sum - (sum - part)) + (x - part)
	s.sum = sum
}

func (s *floatSum) merge(other floatSum) {
	s.add(other.sum)
	s.lost += other.lost
	s.count += other.count
}

func (s floatSum) total() float64 {
	if math.IsNaN(s.lost) { // the sum is infinite
		return s.sum
	}
	return s.sum + s.lost
}

// A spread holds the sum of the squared distances from the mean, by Welford's method.
type spread struct{ count, mean, squares float64 }

func (s *spread) add(x float64) {
	s.count++
	delta := x - s.mean
	s.mean += delta / s.count
	s.squares += float64(delta * (x - s.mean))
}

func (s *spread) merge(other spread) {
	if s.count == 0 {
		*s = other
		return
	}
	if other.count == 0 {
		return
	}
	delta, share := other.mean-s.mean, other.count/(s.count+other.count)
	s.squares += other.squares + float64(delta*delta*s.count*share)
	s.mean += float64(delta * share)
	s.count += other.count
}

// ranked returns the numbers that would be at a rank and at the next, or the last twice, if the list were sorted.
// It reorders the list, which holds no NaN.
func ranked(list []float64, rank int) (at, next float64) {
	low, high := 0, len(list)-1
	for low < high {
		pivot, i, j := list[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for list[i] < pivot {
				i++
			}
			for list[j] > pivot {
				j--
			}
			if i <= j {
				list[i], list[j] = list[j], list[i]
				i, j = i+1, j-1
			}
		}
		if rank >= i {
			low = i
		} else if rank <= j {
			high = j
		} else {
			break
		}
	}
	return list[rank], slices.Min(list[min(rank+1, len(list)-1):])
}

// rankedInPasses is ranked for numbers that only each can go through. A pass
// counts those that start with the bits found so far, and so finds the next 16.
func rankedInPasses(each func(visit func([]float64)), rank int) (at, next float64) {
	const width = 16
	var found uint64
	counts, equal := make([]int, 1<<width), 0
	for shift := 64 - width; shift >= 0; shift -= width {
		clear(counts)
		each(func(list []float64) {
			for _, x := range list {
				if digits := risingBits(x) >> shift; digits>>width == found {
					counts[uint16(digits)]++
				}
			}
		})
		digit := 0
		for ; rank >= counts[digit]; digit++ {
			rank -= counts[digit]
		}
		found, equal = found<<width|uint64(digit), counts[digit]
	}
	at = math.Float64frombits(found ^ (uint64(int64(^found)>>63) | 1<<63))
	if rank+1 < equal {
		return at, at
	}
	next, least := at, uint64(math.MaxUint64)
	each(func(list []float64) {
		for _, x := range list {
			if digits := risingBits(x); found < digits && digits < least {
				next, least = x, digits
			}
		}
	})
	return at, next
}

// risingBits returns a number that is greater for a greater x.
func risingBits(x float64) uint64 {
	raw := math.Float64bits(x)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}
