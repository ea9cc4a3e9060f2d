package engine_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
)

func TestScanStopsAtItsLimitOrWhenTold(t *testing.T) {
	view := engine.ViewOf(renoir.Range(0, math.MaxInt))
	for _, limit := range []int{3, -1} {
		var got []int
		err := view.Scan(limit, func(_, elements reflect.Value) bool {
			got = append(got, elements.Interface().([]int)...)
			return limit > 0 || len(got) < 3
		})
		if err != nil || !slices.Equal(got[:3], []int{0, 1, 2}) || limit > 0 && len(got) != limit {
			t.Errorf("with the limit %d: %v, %v", limit, got, err)
		}
	}
	if engine.ViewOf(3) != nil || engine.ViewOf((*renoir.Stream)(nil)) != nil {
		t.Error("there is a view of what is no stream")
	}
}

func TestHistoryKeepsTheRoundsBeforeAFailure(t *testing.T) {
	add := func(sum *int, n int) { *sum += n }
	states, items := renoir.Range(0, 3).Replay(5, 0, func(s *renoir.Stream, _ *int) *renoir.Stream { return s },
		add, add, func(state *int) bool { return 1/(*state-9) < 5 })
	h, err := engine.ViewOf(states).History()
	if err == nil || h.Stop != "failed" || len(h.Times) != 2 {
		t.Fatalf("got %+v, %v", h, err)
	}
	if kept, err := h.States(1, 2); err != nil || !slices.Equal(kept.Interface().([]int), []int{3, 6}) {
		t.Errorf("got %v, %v", kept, err)
	}
	if !engine.ViewOf(states).IsStates() || engine.ViewOf(items).IsStates() ||
		engine.ViewOf(states.Limit(1)).IsStates() {
		t.Error("only a loop's states are that")
	}
}
