package interp_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	yaegi "github.com/traefik/yaegi/interp"
)

var loops = map[string]string{
	"numeric": `func work() int {
		sum, x := 0, 0.5
		for i := 0; i < 300000; i++ {
			if i%3 == 0 {
				sum += i * i % 7
			}
			x = x*0.999 + float64(i&15)
		}
		return sum + int(x)
	}`,
	"maps and strings": `func work() int {
		counts := map[string]int{}
		for i := 0; i < 100000; i++ {
			key := "k" + strconv.Itoa(i%1000)
			counts[key] += len(key)
		}
		return counts["k7"]
	}`,
}

// BenchmarkAgainstRawYaegi reports how many times as long a loop takes in a cell as in Yaegi alone.
func BenchmarkAgainstRawYaegi(b *testing.B) {
	for name, declaration := range loops {
		b.Run(name, func(b *testing.B) {
			raw := yaegi.New(yaegi.Options{})
			if err := raw.Use(yaegi.Exports{"strconv/strconv": {"Itoa": reflect.ValueOf(strconv.Itoa)}}); err != nil {
				b.Fatal(err)
			}
			if _, err := raw.Eval("import \"strconv\"\n" + declaration); err != nil {
				b.Fatal(err)
			}
			r := record(b)
			r.run(b, declaration)
			var inCell, alone time.Duration
			for b.Loop() {
				start := time.Now()
				got := r.run(b, "work()")
				middle := time.Now()
				want, err := raw.Eval("work()")
				inCell, alone = inCell+middle.Sub(start), alone+time.Since(middle)
				if err != nil || got != fmt.Sprintln(want) {
					b.Fatalf("the cell gave %q, Yaegi %v, %v", got, want, err)
				}
			}
			b.ReportMetric(float64(inCell)/float64(alone), "x-raw-yaegi")
		})
	}
}

func BenchmarkOneLineCell(b *testing.B) {
	for _, earlier := range []int{1, 500} {
		b.Run(fmt.Sprint("after ", earlier), func(b *testing.B) {
			r := record(b)
			r.run(b, "func f0() int { return 0 }")
			for i := 1; i <= earlier; i++ {
				r.run(b, fmt.Sprintf("type T%d struct{ N int }; v%[1]d := T%[1]d{1}; func f%[1]d() int { return f%d() + v%[1]d.N }", i, i-1))
			}
			for b.Loop() {
				if got := r.run(b, fmt.Sprintf("x := f%d(); fmt.Print(x)", earlier)); got != strconv.Itoa(earlier) {
					b.Fatal(got)
				}
			}
		})
	}
}

// BenchmarkLongChain times a cell whose stream was built up by 500 earlier ones.
func BenchmarkLongChain(b *testing.B) {
	r := record(b)
	r.run(b, "const k = 1; s := renoir.Range(0, 3)")
	for range 500 {
		r.run(b, "s := s.Map(func(n int) int { return n + k })")
	}
	for b.Loop() {
		if got := r.run(b, "last := s.Limit(1)"); got != "" {
			b.Fatal(got)
		}
	}
}

// BenchmarkCell times what ordinary cells spend their time on, other than loops.
func BenchmarkCell(b *testing.B) {
	const declarations = `type point struct{ x, y float64 }
		func (p point) add(q point) point { return point{p.x + q.x, p.y + q.y} }
		func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }`
	for name, cell := range map[string]string{
		"calls":   "_ = fib(22)",
		"methods": "var p point; for range 30000 { p = p.add(point{1, 2}) }",
		"literal": "_ = []point{" + strings.Repeat("{1, 2},\n", 3000) + "}",
	} {
		b.Run(name, func(b *testing.B) {
			r := record(b)
			r.run(b, declarations)
			for b.Loop() {
				if got := r.run(b, cell); got != "" {
					b.Fatal(got)
				}
			}
		})
	}
}
