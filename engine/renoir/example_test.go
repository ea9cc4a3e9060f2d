package renoir_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/renoir"
)

func add(sum *int, n int) { *sum += n }
func always(*int) bool    { return true }

func Example() {
	var counts map[string]int
	renoir.Slice([]string{"to be or", "not to be"}).FlatMap(strings.Fields).
		GroupByCount(func(word string) string { return word }).Collect(&counts)
	fmt.Println(counts)
	// Output: map[be:2 not:1 or:1 to:2]
}

func ExampleStream_Iterate() {
	states, items := renoir.Range(0, 3).Shuffle().Iterate(3, 0,
		func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(func(n int) int { return n + 10 }) },
		add, add, always)
	var history, last []int
	renoir.Execute(func() {
		states.Collect(&history)
		items.Collect(&last)
	})
	slices.Sort(last)
	fmt.Println(history, last)
	// Output: [33 96 189] [30 31 32]
}

func ExampleStream_Replay() {
	outer, _ := renoir.Range(0, 10).Replay(2, 0,
		func(s *renoir.Stream, o *int) *renoir.Stream {
			inner, _ := s.Replay(2, 0,
				func(s *renoir.Stream, i *int) *renoir.Stream { return s.Map(func(n int) int { return n + *o + *i }) },
				add, add, always)
			return inner
		}, add, add, always)
	var history []int
	outer.Collect(&history)
	fmt.Println(history)
	// Output: [585 77220]
}

func ExampleStream_Limit() {
	var first []int
	renoir.Range(0, math.MaxInt).Filter(func(n int) bool { return n%1000 == 7 }).Limit(3).Collect(&first)
	fmt.Println(first)
	// Output: [7 1007 2007]
}

func ExampleStream_Explain() {
	_, items := renoir.Seq(slices.Values([]int{0, 1, 2})).Iterate(3, 0,
		func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Filter(func(n int) bool { return n > 0 }) },
		add, add, always)
	fmt.Println(items.Explain())
	// Output:
	// block 1 (One, 1 replica): Seq
	//   forward -> block 2
	// | block 2 (One, 1 replica): Iterate, Filter, Iterate's local fold
	// |   items -> block 2, next round
	// |   deltas -> block 3
	// |   items -> block 4
	// | block 3 (One, 1 replica): Iterate's global step
	// |   state -> block 2, next round
	// block 4 (One, 1 replica): Iterate's items
}

func ExampleTry() {
	fmt.Println(renoir.Try(func() { renoir.Slice([]string{"1", "two"}).Map(strconv.Atoi).Count() }))
	fmt.Println(renoir.Try(func() { renoir.Range(0, 3).Map(strconv.Atoi) }))
	// Output:
	// Map failed on the element "two": strconv.Atoi: parsing "two": invalid syntax
	// Map takes a func(int) U here, because the stream holds int; this is a func(string) (int, error)
}
