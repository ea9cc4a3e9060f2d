// A range over a map gives each step variables of its own, and sees deletions.
package main

import (
	"fmt"
	"slices"
)

type entry struct {
	name  string
	parts [2]int
}

func deferred(m map[string]func() int) (calls []int) {
	for _, f := range m {
		defer func(f func() int) { calls = append(calls, f()) }(f)
	}
	return nil
}

func depth(m map[int]int, n int) (sum int) {
	for k, v := range m {
		if n > 0 {
			sum += depth(m, n-1)
		}
		sum += k * v
	}
	return sum
}

func main() {
	funcs := map[string]func() int{"a": func() int { return 1 }, "b": func() int { return 2 }, "c": func() int { return 3 }}
	var kept []func() int
	var previous func() int
	sum := 0
	for _, f := range funcs {
		if kept = append(kept, f); previous != nil {
			sum += previous()
		}
		previous = f
	}
	fmt.Println(kept[0]()+kept[1]()+kept[2](), sum+previous(), slices.Sorted(slices.Values(deferred(funcs))))

	var texts []string
	var later []func()
	for k, v := range map[any]fmt.Stringer{1: nil, "x": nil, entry{"e", [2]int{1, 2}}: nil, nil: nil} {
		later = append(later, func() { texts = append(texts, fmt.Sprint(k, v == nil)) })
	}
	var boxes []any
	for k, v := range map[entry]entry{{name: "k"}: {"v", [2]int{3, 4}}, {name: "l"}: {"w", [2]int{5, 6}}} {
		boxes = append(boxes, k, &v, v.parts[:])
	}
	for _, f := range later {
		f()
	}
	for _, box := range boxes {
		texts = append(texts, fmt.Sprint(box))
	}
	slices.Sort(texts)
	fmt.Println(texts)

	shrinking, steps := map[int]bool{1: true, 2: true, 3: true}, 0
	for range shrinking {
		steps++
		clear(shrinking)
	}
	for range map[string]int(nil) {
		steps += 10
	}
	fmt.Println(steps, depth(map[int]int{1: 2, 3: 4}, 2))
}
