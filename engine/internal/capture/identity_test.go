package capture

import (
	"reflect"
	"testing"
	"time"
)

func TestStableDigestsFollowValuesAlone(t *testing.T) {
	type padded struct {
		A int8
		B int64
	}
	type ring struct {
		N    int
		Next *ring
	}
	closed := func(n int) *ring {
		r := &ring{N: n}
		r.Next = &ring{Next: r}
		return r
	}
	values := func() []any {
		return []any{
			map[string]int{"a": 1, "b": 2}, map[string]int{"a": 2, "b": 1}, map[string]int{},
			map[int]*int{1: new(1), 2: new(2)}, map[int]*int{1: new(2), 2: new(1)},
			[]padded{{1, 2}}, []padded{{2, 1}}, [][2]float64{{1, 2}}, [][2]float64{{2, 1}},
			[]string{"ab", "c"}, []string{"a", "bc"}, []any{1}, []any{uint(1)},
			closed(1), closed(2), time.Unix(1, 0).UTC(), time.Unix(2, 0).UTC(),
		}
	}
	seen, again := map[string]int{}, values()
	for i, v := range values() {
		digest := StableDigest(reflect.ValueOf(v))
		if digest != StableDigest(reflect.ValueOf(again[i])) {
			t.Errorf("two copies of %v differ", v)
		}
		if earlier, taken := seen[digest]; taken {
			t.Errorf("%v is taken for %v", v, again[earlier])
		}
		seen[digest] = i
	}
}
