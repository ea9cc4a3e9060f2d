package keyorder

import (
	"cmp"
	"math"
	"reflect"
	"testing"
	"time"
)

func expectAscending[K any](t *testing.T, keys ...K) {
	t.Helper()
	for i := range keys {
		for j := range keys {
			// As a map's keys are, these are not addressable.
			a, b := reflect.ValueOf([1]K{keys[i]}), reflect.ValueOf([1]K{keys[j]})
			if got := Compare(a.Index(0), b.Index(0)); got != cmp.Compare(i, j) {
				t.Errorf("%v and %v give %d", keys[i], keys[j], got)
			}
		}
	}
}

var (
	noon     = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	noonEast = noon.In(time.FixedZone("east", 3600))
)

func TestOrder(t *testing.T) {
	type private struct {
		at time.Time
		n  int
	}
	expectAscending(t, -1, 2, 10)
	expectAscending(t, math.NaN(), math.Inf(-1), 0.5)
	expectAscending(t, false, true)
	expectAscending(t, nil, new(2), new(10))
	expectAscending(t, []int{1}, []int{1, 2}, []int{10})
	expectAscending[any](t, nil, 2, 10, "a")
	expectAscending(t, private{noonEast, 1}, private{noon, 2}, private{noonEast, 3}, private{time.Now(), 0})
}

func TestKeyThatContainsItself(t *testing.T) {
	type ring struct {
		Name string
		Next *ring
	}
	a := &ring{Name: "a"}
	a.Next = a
	expectAscending(t, a, &ring{"b", a})
}

func TestExactOrderTellsApartWhatAMapDoes(t *testing.T) {
	for _, pair := range [][2]any{{noon, noonEast}, {new(1), new(1)}} {
		a, b := reflect.ValueOf(pair[0]), reflect.ValueOf(pair[1])
		if order := CompareExactly(a, b); Compare(a, b) != 0 || order == 0 || CompareExactly(b, a) != -order {
			t.Errorf("%v and %v give %d, and exactly %d", a, b, Compare(a, b), order)
		}
	}
}
