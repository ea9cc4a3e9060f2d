package renoir_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/renoir"
)

type sample struct {
	ID, Sensor int
	Name       string
	At         time.Time
}

// samples are roughly in the order of their times, with many ties, and enough to leave the cache.
func samples() (all []sample) {
	random := rand.New(rand.NewPCG(3, 4))
	for id := range 40_000 {
		name := fmt.Sprintf("sensor-%08x%d", random.IntN(3000)*0x10001, random.IntN(3))
		all = append(all, sample{id, random.IntN(200), name, time.Unix(int64(id/100+random.IntN(2)), 0).UTC()})
	}
	return all
}

func TestSortedRangesMakeOneFile(t *testing.T) {
	openWith(t, 3, 1<<30)
	all, path := samples(), filepath.Join(t.TempDir(), "sorted.parquet")
	order := func(a, b sample) int { return cmp.Or(strings.Compare(b.Name, a.Name), a.Sensor/50-b.Sensor/50) }
	renoir.Slice(all).SortedBy(order).WriteParquet(path)
	var got []sample
	renoir.Parquet(path, sample{}).Collect(&got)
	want := slices.SortedStableFunc(slices.Values(all), order)
	if !slices.EqualFunc(got, want, func(a, b sample) bool { return a.ID == b.ID }) {
		t.Errorf("the file has %d rows, which are not the %d in order", len(got), len(want))
	}
}

func TestPanesPickWhatWindowsWould(t *testing.T) {
	openWith(t, 2, 1<<30)
	sensor, at := func(r sample) int { return r.Sensor }, func(r sample) time.Time { return r.At }
	byLetter := func(a, b sample) int { return cmp.Compare(a.Name[len(a.Name)-1], b.Name[len(b.Name)-1]) }
	windows := renoir.Slice(samples()).AddTimestamps(at, 0).GroupBy(sensor).
		Window(renoir.EventTimeWindow(6*time.Second, 4*time.Second))
	ids := func(picked *renoir.Keyed) (ids []int) {
		picked.DropKey().Map(func(r sample) int { return r.ID }).Collect(&ids)
		return slices.Sorted(slices.Values(ids))
	}
	for name, c := range map[string]struct {
		picked *renoir.Keyed
		pick   func(renoir.Span, []sample) sample
	}{
		"First": {windows.First(), func(_ renoir.Span, rs []sample) sample { return rs[0] }},
		"Last":  {windows.Last(), func(_ renoir.Span, rs []sample) sample { return rs[len(rs)-1] }},
		"Min": {
			windows.Min(byLetter), func(_ renoir.Span, rs []sample) sample { return slices.MinFunc(rs, byLetter) },
		},
		"Max": {
			windows.Max(byLetter), func(_ renoir.Span, rs []sample) sample { return slices.MaxFunc(rs, byLetter) },
		},
	} {
		if got, want := ids(c.picked), ids(windows.Map(c.pick)); !slices.Equal(got, want) {
			t.Errorf("%s gives %d elements, which are not the %d of Map", name, len(got), len(want))
		}
	}
}

func TestDistinctElementsAreCounted(t *testing.T) {
	openWith(t, 3, 1<<20)
	all, names := samples(), map[string]bool{}
	for _, r := range all {
		names[r.Name] = true
	}
	if got := renoir.Slice(all).UniqueBy(func(r sample) string { return r.Name }).Count(); got != len(names) {
		t.Errorf("%d names are counted as %d", len(names), got)
	}
}
