package state

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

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
		for _, n := range []int{1, leastGuessed - 1, leastGuessed, 5000} {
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

// checkSort compares a sorter with the library, and returns how often it has called the function for each element.
func checkSort[T any](t *testing.T, elements []T, compare func(a, b T) int) float64 {
	t.Helper()
	calls := 0
	order := Order{
		View: func(b *batch.Batch) any { return batch.Values[T](&b.Values) },
		Compare: func(a any, i int32, b any, j int32) int {
			calls++
			return compare(a.([]T)[i], b.([]T)[j])
		},
	}
	all, want := batch.Batch{Values: columnOf(elements...)}, slices.SortedStableFunc(slices.Values(elements), compare)
	for _, share := range []Size{100 << 10, 1 << 30} {
		budget := &Budget{Folder: t.TempDir(), Fail: func(err error) { t.Fatal(err) }, Note: func(string) {}}
		budget.Set(Share{Job: share})
		sorter := budget.NewAccount("").NewSorter(&batch.Shape{Value: all.Values.Type()}, order, 100)
		calls = 0
		for lo := 0; lo < len(elements); lo += 100 {
			part := all.Slice(lo, lo+100)
			sorter.Add(&part)
		}
		var got []T
		sorter.Drain(batch.EndOfTime, func(b *batch.Batch) { got = append(got, batch.Values[T](&b.Values)...) })
		if !reflect.DeepEqual(got, want) {
			t.Errorf("with %v, the order of %T starts %v, not %v", share, elements, got[:3], want[:3])
		}
	}
	return float64(calls) / float64(len(elements))
}

func TestSortsByFieldsCompareLittleAndOthersAreRight(t *testing.T) {
	type row struct {
		id    int
		small int8
		price float64
		name  string
		at    time.Time
	}
	r := rand.New(rand.NewPCG(3, 4))
	var rows []row
	var pointers []*row
	for id := range 5000 {
		name := fmt.Sprint("a long common start ", r.IntN(4), " and a long middle ", r.IntN(1e6))
		rows = append(rows, row{id, int8(r.IntN(7) - 3), r.NormFloat64(), name, time.Unix(r.Int64N(1e9), 0).UTC()})
		pointers = append(pointers, new(rows[id]))
	}
	for name, compare := range map[string]func(a, b row) int{
		"ties":       func(a, b row) int { return int(a.small - b.small) },
		"descending": func(a, b row) int { return cmp.Compare(b.price, a.price) },
		"text":       func(a, b row) int { return strings.Compare(a.name, b.name) },
		"chain":      func(a, b row) int { return cmp.Or(cmp.Compare(b.small, a.small), a.at.Compare(b.at)) },
	} {
		if calls := checkSort(t, rows, compare); calls > 3 {
			t.Errorf("%s: %.1f comparisons for each element", name, calls)
		}
	}
	if calls := checkSort(t, pointers, func(a, b *row) int { return b.id - a.id }); calls > 3 {
		t.Errorf("pointers: %.1f comparisons for each element", calls)
	}
	rounded := func(x float64) int { return int(x * 500) }
	misplaced := func(x row) float64 { return x.price + 9*float64(x.id/4998) }
	checkSort(t, rows, func(a, b row) int { return rounded(a.price) - rounded(b.price) })
	checkSort(t, rows, func(a, b row) int { return cmp.Compare(misplaced(a), misplaced(b)) })
	checkSort(t, rows, func(a, b row) int { return cmp.Compare(math.Abs(a.price), math.Abs(b.price)) })
}

func TestASortUsesItsSpilledBatchesAgain(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would drop the spare batches
	const rows, rounds = 1000, 20
	wide := &batch.Batch{Values: columnOf(make([][128]int, rows)...), Stamps: make([]int64, rows)}
	shape := &batch.Shape{Value: wide.Values.Type(), Stamped: true}
	budget := &Budget{Folder: t.TempDir(), Fail: func(err error) { t.Fatal(err) }, Note: func(string) {}}
	budget.Set(Share{Job: 1 << 20})
	sorter := budget.NewAccount("").NewSorter(shape, ByStamp, rows)
	for range rounds {
		sorter.Add(wide)
	}
	room := 0
	for b := shape.New(); cap(b.Stamps) > 0; b = shape.New() {
		room += cap(b.Stamps)
	}
	if room > rows*rounds/4 {
		t.Errorf("the spare batches have room for %d of %d rows", room, rows*rounds)
	}
	sorter.Drain(batch.EndOfTime, func(*batch.Batch) {})
}
