package main

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func squares(in <-chan int, out chan<- int, quit <-chan struct{}) {
	for {
		select {
		case n := <-in:
			out <- n * n
		case <-quit:
			return
		}
	}
}

func main() {
	in, out, quit := make(chan int), make(chan int, 100), make(chan struct{})
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() { squares(in, out, quit) })
	}
	for n := range 100 {
		in <- n
	}
	close(quit)
	workers.Wait()
	close(out)
	total := 0
	for n := range out {
		total += n
	}
	n, open := <-out
	var receiveOnly <-chan int = in
	fmt.Println(total, n, open, len(out), cap(out), receiveOnly == in)

	var never chan string
	select {
	case never <- "x":
	case s, ok := <-never:
		fmt.Println(s, ok)
	default:
		fmt.Println("nothing is ready")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	<-ctx.Done()
	fmt.Println(ctx.Err())

	var latest atomic.Pointer[[]int]
	first := &[]int{1}
	fmt.Println(latest.CompareAndSwap(nil, first), latest.CompareAndSwap(nil, nil), *latest.Load())
	once := sync.OnceValue(func() int { total++; return total })
	fmt.Println(once(), once())

	next, stop := iter.Pull(strings.SplitSeq("a,b,c", ","))
	fmt.Println(next())
	stop()
	fmt.Println(next())
	var lines iter.Seq[string] = strings.Lines("x\ny")
	fmt.Printf("%q %T\n", slices.Collect(lines), lines)

	type ranked struct{ rank, id int }
	var all []ranked
	for id := range 50 {
		all = append(all, ranked{id * 7 % 3, id})
	}
	slices.SortFunc(all, func(a, b ranked) int { return a.rank - b.rank })
	fmt.Println(all, slices.Sorted(maps.Values(maps.Collect(slices.All([]int{3, 1, 2})))))
	xs := []int{0, 1, 2, 3, 4, 5}
	fmt.Println(slices.Insert(xs[:3], 1, xs[2:4]...), xs, slices.Replace(slices.Clone(xs), 1, 4, 9), slices.Compact([]int{1, 1, 2, 1}))
}
