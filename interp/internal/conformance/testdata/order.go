// Where Go leaves the order of reads and calls open, cells follow the compiler.
package main

import "fmt"

type node struct{ left int }

var (
	counter int
	nodes   = []node{{}}
	pair    struct{ A, B, C int }
)

func next() int { counter++; pair.A++; return counter }

func grow() int { nodes = append(nodes[:len(nodes):len(nodes)], node{}); return len(nodes) }

func both() (int, int) { return counter, next() }

func sum(xs ...int) string { return fmt.Sprint(xs) }

func main() {
	fmt.Println(counter, next(), counter)
	fmt.Println(both())
	fmt.Println(counter+next(), sum(counter, next()), counter)
	fmt.Println([]int{counter, next()}, pair, next())
	nodes[0].left = grow()
	fmt.Println(nodes)
	a, b := counter, next()
	before := counter
	after := next()
	fmt.Println(a, b, before, after)
	local := 1
	double := func() int { local *= 2; return local }
	fmt.Println(local, double())
	local += double()
	m := map[string]int{"k": 1}
	bump := func() int { m["k"]++; return 0 }
	fmt.Println(local, m["k"]+bump())
	whole := struct{ X, Y int }{1, 2}
	fmt.Println(whole, func() int { whole.X = 9; return 0 }())
	stack := []int{1, 2, 3}
	pop := func() int { top := stack[len(stack)-1]; stack = stack[:len(stack)-1]; return top }
	fmt.Println(len(stack), pop(), stack, pop())
	shortCircuits(true, false)
}

func shortCircuits(yes, no bool) {
	fmt.Println(counter, yes && next() > 0, counter)
	fmt.Println(counter, no || yes && next() > 0, nodes[0].left, no && next() > 0, next())
	fmt.Println(counter+len(fmt.Sprint(counter > 0 && sum(counter, next()) != "" || no)), counter)
	before := counter
	changed := yes && next() > 0
	fmt.Println(before, changed, counter)
}
