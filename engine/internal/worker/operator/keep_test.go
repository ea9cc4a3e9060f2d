package operator

import (
	"slices"
	"testing"
	"time"
)

func TestCheckpointsAreSpacedByTheirSize(t *testing.T) {
	for name, c := range map[string]struct {
		first, later time.Duration
		bytes        int64
		want         []int
	}{
		"small":                      {time.Millisecond, time.Millisecond, smallPart, []int{1, 2, 3, 4, 5, 6, 7, 8}},
		"large, in slow rounds":      {time.Second, time.Second, 1 << 20, []int{1, 2, 3, 4, 5, 6, 7, 8}},
		"large, in quick rounds":     {50 * time.Millisecond, 50 * time.Millisecond, 1 << 20, []int{1, 4, 8}},
		"large, after a slow source": {time.Minute, time.Millisecond, 1 << 20, []int{1, 2}},
	} {
		start := time.Now()
		p := pace{stride: 1, since: start}
		var kept []int
		for round := 1; round <= 8; round++ {
			if round%p.stride == 0 {
				kept = append(kept, round)
				p.kept(round, start.Add(c.first+time.Duration(round-1)*c.later), c.bytes, 0)
			}
		}
		if !slices.Equal(kept, c.want) {
			t.Errorf("%s: kept rounds %v, want %v", name, kept, c.want)
		}
	}
}
