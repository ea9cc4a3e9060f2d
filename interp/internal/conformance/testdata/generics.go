// The standard library's generic members, which cells run in a form of their own, on edge cases.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unique"
)

func try(name string, f func() any) {
	defer func() {
		if failure := recover(); failure != nil {
			fmt.Println(name, "panics:", failure)
		}
	}()
	fmt.Println(name, f())
}

// edit shows the result of f, and what it left in the array behind its argument.
func edit(name string, f func([]int) []int) {
	for _, spare := range []int{0, 3} {
		whole := []int{1, 2, 2, 4, 7, 8, 9}[: 4+spare : 4+spare]
		try(name, func() any {
			result := f(whole[:4])
			return fmt.Sprint(result, whole, result == nil, cap(result))
		})
	}
}

func edits() {
	for i := -1; i <= 5; i++ {
		edit(fmt.Sprint("Insert ", i), func(s []int) []int { return slices.Insert(s, i, s[1:3]...) })
		edit(fmt.Sprint("Insert nothing ", i), func(s []int) []int { return slices.Insert(s, i) })
		edit(fmt.Sprint("Grow ", i), func(s []int) []int { return slices.Grow(s, i) })
		edit(fmt.Sprint("Repeat ", i), func(s []int) []int { return slices.Repeat(s[:2], i) })
		for j := 0; j <= 5; j++ {
			edit(fmt.Sprint("Delete ", i, j), func(s []int) []int { return slices.Delete(s, i, j) })
			edit(fmt.Sprint("Replace ", i, j), func(s []int) []int { return slices.Replace(s, i, j, s[2:]...) })
		}
	}
	edit("Compact", slices.Compact)
	edit("CompactFunc", func(s []int) []int { return slices.CompactFunc(s, func(a, b int) bool { return a-b == 1 }) })
	edit("DeleteFunc", func(s []int) []int { return slices.DeleteFunc(s, func(n int) bool { return n == 2 }) })
	edit("Clip", slices.Clip)
	edit("Clone", slices.Clone)
	edit("Concat", func(s []int) []int { return slices.Concat(s, nil, s[:1]) })
	var none []int
	for _, s := range [][]int{slices.Clone(none), slices.Clone([]int{}), slices.Concat(none), slices.Repeat(none, 2), slices.Compact(none),
		slices.Delete(none, 0, 0), slices.Insert(none, 0), slices.Sorted(slices.Values(none)), slices.Grow(none, 0)} {
		fmt.Print(s == nil, " ")
	}
	try("Chunk", func() any { return slices.Collect(slices.Chunk([]int{1, 2, 3}, 2)) })
	try("Chunk 0", func() any { return slices.Chunk(none, 0) })
}

func orders() {
	nan, negativeZero := math.NaN(), math.Copysign(0, -1)
	type weight float64
	for _, s := range [][]float64{nil, {nan}, {0, negativeZero}, {2, nan, 1, nan, math.Inf(-1)}} {
		try("Min", func() any { return slices.Min(s) })
		try("Max", func() any { return slices.Max(s) })
		try("MinFunc", func() any { return slices.MinFunc(s, cmp.Compare) })
		try("MaxFunc", func() any { return slices.MaxFunc(s, cmp.Compare) })
		fmt.Println(slices.Equal(s, s), slices.Compare(s, []float64{nan}), slices.Index(s, nan), slices.IsSorted(s))
		var named []weight
		for _, x := range s {
			named = append(named, weight(x))
		}
		slices.Sort(named)
		slices.Sort(s)
		fmt.Println(s, named)
		fmt.Println(slices.BinarySearch(s, nan))
	}
	fmt.Println(cmp.Less(nan, 1), cmp.Less(1, nan), cmp.Compare(nan, nan), cmp.Or(negativeZero, nan), cmp.Or(negativeZero), cmp.Or[string]())
	for _, n := range []int{10, 60} {
		ties := make([]int, n)
		for i := range ties {
			ties[i] = i * 37 % 101
		}
		byLastDigit := func(a, b int) int { return a%10 - b%10 }
		fmt.Println(slices.SortedFunc(slices.Values(ties), byLastDigit), slices.SortedStableFunc(slices.Values(ties), byLastDigit))
	}
	for _, s := range [][]any{{1, []int{}}, {[]int{}}} {
		try("Contains", func() any { return slices.Contains(s, any(1)) })
	}
}

func tables() {
	var none map[float64]int
	nans := map[float64]int{math.NaN(): 1, 2: 2}
	fmt.Println(maps.Clone(none) == nil, maps.Collect(maps.All(none)) == nil, maps.Equal(none, map[float64]int{}), maps.Equal(nans, nans), len(maps.Clone(nans)))
	maps.DeleteFunc(nans, func(float64, int) bool { return true })
	fmt.Println(len(nans), slices.Collect(maps.Values(nans)))
	try("Copy", func() any { maps.Copy(none, nans); return none })
}

func pulls() {
	next, stop := iter.Pull(func(yield func(int) bool) {
		defer fmt.Println("cleaned up")
		fmt.Println("started", yield(1), yield(2), yield(3))
	})
	fmt.Println("not started")
	fmt.Println(next())
	fmt.Println(next())
	stop()
	stop()
	fmt.Println(next())
	_, stop = iter.Pull(func(func(int) bool) { fmt.Println("never") })
	stop()
	failing, _ := iter.Pull2(func(func(int, string) bool) { panic("in the sequence") })
	for range 2 {
		try("Pull2", func() any { return fmt.Sprint(failing()) })
	}
	try("after break", func() any {
		for range func(yield func() bool) { yield(); yield() } {
			break
		}
		return nil
	})
	try("swallowed", func() any {
		for range func(yield func() bool) { defer func() { recover() }(); yield() } {
			panic("in the body")
		}
		return nil
	})
}

func others() {
	joined := errors.Join(errors.New("first"), fmt.Errorf("second: %w", &fs.PathError{Op: "open", Err: fs.ErrExist}))
	fmt.Println(errors.AsType[*fs.PathError](joined))
	fmt.Println(errors.AsType[*url.Error](joined))
	fmt.Println(errors.AsType[error](nil))
	fmt.Println(reflect.TypeFor[error](), reflect.TypeFor[iter.Seq[map[string][]*url.URL]]())
	fmt.Println(reflect.TypeAssert[error](reflect.ValueOf(joined)))
	fmt.Println(reflect.TypeAssert[string](reflect.ValueOf(1)))
	calls := 0
	once := sync.OnceValues(func() (int, error) { calls++; panic("once") })
	for range 2 {
		try("OnceValues", func() any { return fmt.Sprint(once()) })
	}
	var pointer atomic.Pointer[int]
	fmt.Println(pointer.Load(), pointer.CompareAndSwap(&calls, nil), pointer.CompareAndSwap(nil, &calls), *pointer.Swap(nil))
	fmt.Println(unique.Make("a") == unique.Make("a"), unique.Make(0) == unique.Handle[int]{}, unique.Make(math.NaN()) == unique.Make(math.NaN()))
	try("N", func() any { return rand.N(int8(1)) })
	try("N 0", func() any { return rand.N(0) })
}

func main() {
	edits()
	orders()
	tables()
	pulls()
	others()
}
