package state

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

func columnOf[T any](values ...T) batch.Column {
	return batch.ColumnOf(batch.TypeOf(reflect.TypeFor[T]()), values)
}

// checkIndex compares an index with Go's map.
func checkIndex[K comparable](t *testing.T, key func(int) K) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	index := NewIndex(batch.TypeOf(reflect.TypeFor[K]()))
	for range 2 {
		model, count := map[K]int32{}, int32(0)
		for range 30 {
			keys := make([]K, random.IntN(100))
			for i := range keys {
				keys[i] = key(random.IntN(1000))
			}
			column := columnOf(keys...)
			for i, slot := range index.Find(&column) {
				if want, ok := model[keys[i]]; ok && slot != want || !ok && slot != Missing {
					t.Fatalf("%v is found at %d", keys[i], slot)
				}
			}
			for i, slot := range index.Insert(&column) {
				want, ok := model[keys[i]]
				if !ok {
					want, model[keys[i]] = count, count
					count++
				}
				if slot != want {
					t.Fatalf("%v has slot %d, not %d", keys[i], slot, want)
				}
			}
		}
		if index.Len() != len(model) {
			t.Fatalf("there are %d keys, not %d", index.Len(), len(model))
		}
		index.Reset()
	}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	type padded struct {
		small int8
		text  string
		x     float64
	}
	checkIndex(t, func(n int) int { return n << 40 })
	checkIndex(t, func(n int) int { return n })
	checkIndex(t, func(n int) int { return n * n * n / 500 }) // from direct cells to hashed ones
	checkIndex(t, func(n int) int32 { return int32(n*n*n/500 - n/999) })
	checkIndex(t, func(n int) int8 { return int8(n) })
	checkIndex(t, func(n int) [2]int { return [2]int{n % 30, -(n / 30) << 56} })
	checkIndex(t, strconv.Itoa)
	text := strings.Repeat("\x00\x00a", 3000) // keys of every length, up to and across the ends of pages
	checkIndex(t, func(n int) string { return text[4080+n%37:][:n%29] })
	checkIndex(t, func(int) struct{} { return struct{}{} })
	checkIndex(t, func(n int) [2]int32 { return [2]int32{int32(n % 30), int32(n / 30)} })
	checkIndex(t, func(n int) padded { return padded{int8(n % 3), strconv.Itoa(n % 50), float64(n % 7)} })
	checkIndex(t, func(n int) float64 { return []float64{0, math.Copysign(0, -1), 2, 1}[n%4] })
	checkIndex(t, func(n int) any { return []any{n % 9, strconv.Itoa(n % 9), nil}[n%3] })
}

func checkSlots[K any](t *testing.T, want []int32, keys ...K) {
	t.Helper()
	column := columnOf(keys...)
	if got := NewIndex(column.Type()).Insert(&column); !slices.Equal(got, want) {
		t.Errorf("%v have the slots %v, not %v", keys, got, want)
	}
}

func TestKeysGoByWhatTheyMean(t *testing.T) {
	type list struct {
		n    int
		next *list
	}
	long := func(last int) *list { // it differs beyond what a hash follows
		l := &list{n: last}
		for range 20 {
			l = &list{next: l}
		}
		return l
	}
	now, nan := time.Now(), math.NaN()
	checkSlots(t, []int32{0, 1, 0, 1}, nan, 0, -nan, math.Copysign(0, -1))
	checkSlots(t, []int32{0, 1, 0}, complex64(complex(nan, 1)), complex64(complex(nan, 2)), complex64(complex(-nan, 1)))
	checkSlots(t, []int32{0, 0, 1, 0}, now, now.UTC(), now.Add(1), now.In(time.FixedZone("", 60)))
	checkSlots(t, []int32{0, 1, 2, 1, 0}, nil, new(0), new(1), new(0), nil)
	checkSlots(t, []int32{0, 1, 0}, long(1), long(2), long(1))
	checkSlots[any](t, []int32{0, 1, 2, 0, 3, 4, 4}, new(1), 1, new(int8(1)),
		new(1), nil, errors.New("a"), errors.New("a"))

	defer func() {
		if err, _ := recover().(error); err == nil || !strings.Contains(err.Error(), "contains itself") {
			t.Errorf("a cycle gives %v", err)
		}
	}()
	ring := new(list)
	ring.next = ring
	checkSlots(t, nil, ring, ring)
}

func TestIndexChangesItsCellsWithItsKeys(t *testing.T) {
	index := NewIndex(batch.TypeOf(reflect.TypeFor[int]()))
	var keys []int
	insert := func(added ...int) {
		t.Helper()
		keys = append(keys, added...)
		column := columnOf(keys...)
		for i, slot := range index.Insert(&column) {
			if int(slot) != i {
				t.Fatalf("%d has slot %d, not %d", keys[i], slot, i)
			}
		}
	}
	insert(2, 0, 1, 5, 4, 6)
	insert(2 * directCellsAnyway)
	if index.direct || index.Ascending() != nil {
		t.Error("sparse keys have direct cells")
	}
	var many []int
	for n := range directCellsAnyway {
		many = append(many, 7+n)
	}
	insert(many...)
	if !index.direct {
		t.Error("dense keys have hashed cells")
	}
	if got := index.Ascending(); !slices.Equal(got[:7], []int32{1, 2, 0, 4, 3, 5, 7}) {
		t.Errorf("the ascending slots start with %v", got[:7])
	}
	insert(-1)
}
