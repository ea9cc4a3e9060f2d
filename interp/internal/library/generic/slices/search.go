// Package slices is the standard package of that name, for the interpreter.
package slices

import (
	"cmp"
	"sort"
)

func Index[S ~[]E, E comparable](s S, v E) int {
	at := 0
	for at < len(s) && s[at] != v {
		at++
	}
	if at == len(s) {
		return -1
	}
	return at
}

func IndexFunc[S ~[]E, E any](s S, f func(E) bool) int {
	for at, element := range s {
		if f(element) {
			return at
		}
	}
	return -1
}

func Contains[S ~[]E, E comparable](s S, v E) bool { return Index(s, v) != -1 }

func ContainsFunc[S ~[]E, E any](s S, f func(E) bool) bool { return IndexFunc(s, f) != -1 }

func BinarySearch[S ~[]E, E cmp.Ordered](x S, target E) (int, bool) {
	return BinarySearchFunc(x, target, cmp.Compare[E])
}

func BinarySearchFunc[S ~[]E, E, T any](x S, target T, cmp func(E, T) int) (int, bool) {
	at := sort.Search(len(x), func(i int) bool { return cmp(x[i], target) >= 0 })
	return at, at < len(x) && cmp(x[at], target) == 0
}

func Equal[S ~[]E, E comparable](s1, s2 S) bool {
	return EqualFunc(s1, s2, func(a, b E) bool { return a == b })
}

func EqualFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, eq func(E1, E2) bool) bool {
	equal := len(s1) == len(s2)
	for i := 0; equal && i < len(s1); i++ {
		equal = eq(s1[i], s2[i])
	}
	return equal
}

func Compare[S ~[]E, E cmp.Ordered](s1, s2 S) int { return CompareFunc(s1, s2, cmp.Compare[E]) }

func CompareFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, compare func(E1, E2) int) int {
	for i := range min(len(s1), len(s2)) {
		if order := compare(s1[i], s2[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(s1), len(s2))
}

// reduce fails as the function called name does on an empty slice.
func reduce[E any](name string, x []E, pick func(kept, next E) E) E {
	if len(x) == 0 {
		panic("slices." + name + ": empty list")
	}
	kept := x[0]
	for _, next := range x[1:] {
		kept = pick(kept, next)
	}
	return kept
}

func Min[S ~[]E, E cmp.Ordered](x S) E { return reduce("Min", x, func(a, b E) E { return min(a, b) }) }

func Max[S ~[]E, E cmp.Ordered](x S) E { return reduce("Max", x, func(a, b E) E { return max(a, b) }) }

func MinFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	return reduce("MinFunc", x, func(kept, next E) E {
		if cmp(next, kept) < 0 {
			return next
		}
		return kept
	})
}

func MaxFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	return reduce("MaxFunc", x, func(kept, next E) E {
		if cmp(next, kept) > 0 {
			return next
		}
		return kept
	})
}
