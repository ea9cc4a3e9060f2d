package chart

import (
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine/sketch"
)

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      []string
	}{
		{Axis{}, 0, 1, []string{"0", "0.2", "0.4", "0.6", "0.8", "1.0"}},
		{Axis{}, -3e12, 9e12, []string{"0", "5e12"}},
		{Axis{}, 1000.001, 1000.003, []string{"1000.0010", "1000.0015", "1000.0020", "1000.0025", "1000.0030"}},
		{Axis{Unit: sketch.Integer}, 1, 3, []string{"1", "2", "3"}},
		{Axis{Log: true}, 1e-9, 20, []string{"1e-5", "1"}},
		{Axis{Log: true}, 1, 30, []string{"1", "2", "5", "10", "20"}},
		{Axis{Unit: sketch.Duration}, 0, 100, []string{"0s", "30s", "1m0s", "1m30s"}},
		{Axis{Unit: sketch.Time}, 1.5e9, 1.6e9, []string{"2018", "2019", "2020"}},
	} {
		var got []string
		for _, tick := range newScale(c.axis, sketch.Span{Low: c.low, High: c.high, Any: true}).ticks(5) {
			got = append(got, tick.label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%g to %g: got %q, want %q", c.low, c.high, got, c.want)
		}
	}
}
