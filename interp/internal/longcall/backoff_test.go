package longcall

import (
	"slices"
	"testing"
	"time"
)

// loopTime returns how long calls take, given as the interpreter's milliseconds, against interpreting them all.
func loopTime(calls []int, speedUp, overhead time.Duration) float64 {
	const noticedAfter = 15 * time.Millisecond
	var b backOff
	var spent, alone time.Duration
	for _, milliseconds := range calls {
		length := time.Duration(milliseconds) * time.Millisecond
		interpreted := min(length, max(noticedAfter, b.wait))
		alone += length
		spent += interpreted
		b.worked += interpreted
		if interpreted < length {
			b.ranCompiled(interpreted, length/speedUp, overhead)
			spent += length/speedUp + overhead
		}
	}
	return float64(spent) / float64(alone)
}

func TestLoopIsNeverMuchSlowerThanInterpreted(t *testing.T) {
	for _, overhead := range []time.Duration{10 * time.Millisecond, 60 * time.Millisecond} {
		for length := 5; length < 2000; length += 5 {
			even := slices.Repeat([]int{length}, 200)
			amongShort := slices.Repeat(append(slices.Repeat([]int{20}, 30), length), 50)
			for _, test := range []struct {
				name      string
				got, most float64
			}{
				{"even", loopTime(even, 100, overhead), 1.05},
				{"among short ones", loopTime(amongShort, 100, overhead), 1.1},
				{"in libraries, which are no faster compiled", loopTime(even, 1, overhead), 1.35},
			} {
				if test.got > test.most {
					t.Errorf("%d ms, %s, with %v for a process: %.2fx", length, test.name, overhead, test.got)
				}
			}
		}
	}
}

func TestLoopOfLongCallsSeldomWaits(t *testing.T) {
	// Each takes 15 + 2 + 10 ms at best.
	if got := loopTime(slices.Repeat([]int{200}, 100), 100, 10*time.Millisecond); got > 0.15 {
		t.Errorf("it takes %.3f of the interpreter's time", got)
	}
}

func TestShortCallsAfterLongOnesAreSoonInterpreted(t *testing.T) {
	calls := slices.Concat(slices.Repeat([]int{200}, 20), slices.Repeat([]int{20}, 100))
	// The long ones take 75 ms each at best, and the short ones 20: 0.58 in all.
	if got := loopTime(calls, 100, 60*time.Millisecond); got > 0.75 {
		t.Errorf("it takes %.3f of the interpreter's time", got)
	}
}
