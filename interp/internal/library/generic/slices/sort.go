package slices

import (
	"cmp"
	"iter"
	"sort"
)

// Package sort runs the same algorithms as the compiled slices does, so ties end up in the same order.

func Sort[S ~[]E, E cmp.Ordered](x S) {
	switch compiled := any([]E(x)).(type) {
	case []int:
		sort.Ints(compiled)
	case []float64:
		sort.Float64s(compiled)
	case []string:
		sort.Strings(compiled)
	default:
		SortFunc(x, cmp.Compare[E])
	}
}

func SortFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	sort.Slice(x, func(i, j int) bool { return cmp(x[i], x[j]) < 0 })
}

func SortStableFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	sort.SliceStable(x, func(i, j int) bool { return cmp(x[i], x[j]) < 0 })
}

func IsSorted[S ~[]E, E cmp.Ordered](x S) bool { return IsSortedFunc(x, cmp.Compare[E]) }

func IsSortedFunc[S ~[]E, E any](x S, cmp func(a, b E) int) bool {
	return sort.SliceIsSorted(x, func(i, j int) bool { return cmp(x[i], x[j]) < 0 })
}

func Sorted[E cmp.Ordered](seq iter.Seq[E]) (sorted []E) {
	sorted = Collect(seq)
	Sort(sorted)
	return sorted
}

func SortedFunc[E any](seq iter.Seq[E], cmp func(E, E) int) (sorted []E) {
	sorted = Collect(seq)
	SortFunc(sorted, cmp)
	return sorted
}

func SortedStableFunc[E any](seq iter.Seq[E], cmp func(E, E) int) (sorted []E) {
	sorted = Collect(seq)
	SortStableFunc(sorted, cmp)
	return sorted
}
