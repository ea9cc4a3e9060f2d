package engine_test

import (
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

// The compiler gives no word when a loop has outgrown what it inlines. A stack shows no arguments for an inlined call.
func TestCompiledClosuresAreInlinedIntoTheirLoops(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 2})
	s.run(`
func inlined() {
	const closure = 5 // after a heading, and two lines each for debug.Stack and this function
	if frame := strings.Split(string(debug.Stack()), "\n")[closure]; !strings.HasSuffix(frame, "(...)") {
		panic("this closure is not inlined: " + frame)
	}
}
type Row struct{ n int }
func job(step int) *renoir.Stream {
	key := func(r *Row) int { inlined(); return r.n % 3 }
	rows := renoir.Range(0, 100).
		Filter(func(n int) bool { inlined(); return n >= step }).
		AddTimestamps(func(n int) time.Time { inlined(); return time.Unix(0, 0) }, 0).DropTimestamps().
		FlatMap(func(n int) []int { inlined(); return []int{n, step} }).
		FlatMap(func(n int, emit func(int)) { inlined(); emit(n + step) }).
		Map(func(n int) *Row { inlined(); return &Row{n + step} })
	sums := rows.GroupByFold(key, 0, func(sum *int, r *Row) { inlined(); *sum += r.n }, func(sum *int, n int) { inlined(); *sum += n }).
		Unkey(func(k, sum int) *Row { inlined(); return &Row{k} })
	return rows.GroupByReduce(key, func(a, b *Row) *Row { inlined(); return a }).DropKey().
		Join(sums, key, key, func(a, b *Row) int { inlined(); return b.n }).
		Fold(0, func(sum *int, n int) { inlined(); *sum += n }).Merge(renoir.Range(10, 11)).
		Reduce(func(a, b int) int { inlined(); return a + b })
}`)
	if got := s.run("var sum int; job(1).Last(&sum); sum").output; got != "13" {
		t.Errorf("the sum is %s", got)
	}
}

// Compiled loops copy only the fields that a closure uses, which must not show.
func TestAClosureHasItsOwnCopyOfALargeElement(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Native, Cores: 2})
	s.run(`
type Counter int
func (c *Counter) Bump() { *c++ }
type Base struct{ Deep int }
type Row struct {
	Base
	N, unused int
	count     Counter
	Pair      [2]int
}
func (r *Row) Clear() { r.N = 0 }
func changing(r Row) int {
	r.count.Bump()
	r.unused = 1
	copy(r.Pair[:], []int{7})
	later := func() int { return r.N }
	r.N *= 2
	return later() + int(r.count) + r.Pair[0] + r.Base.Deep
}
func job(bad int) string {
	rows := renoir.Range(1, 4).Map(func(n int) Row { return Row{Base: Base{100}, N: n} })
	id := func(r Row) int { return r.N }
	var sum int
	rows.
		Filter(func(r Row) bool { r.Clear(); return r.N == 0 }).
		Filter(func(r Row) bool { r.Deep++; return r.Deep == 101 }).
		Filter(func(r Row) bool { r, ok := Row{N: -1}, true; return ok && r.N < 0 }).
		Filter(func(r Row) bool { if r := (Row{N: -1}); r.N > 0 { return false }; return r.N > 0 }).
		Filter(func(r Row) bool { r.N = 0; return true }).
		Join(rows, id, id, func(a, b Row) Row { a.N += 10; return Row{Base: b.Base, N: a.N + b.N} }).
		Map(changing).
		Map(func(n int) Row { return Row{N: n} }).
		Fold(0, func(sum *int, r Row) {
			*sum += r.
				N
			_ = 1 / (r.N - bad)
		}).Last(&sum)
	return fmt.Sprint(sum)
}`)
	if got := s.run("job(0)").output; got != "408" {
		t.Errorf("the sum is %s", got)
	}
	if err := s.try("job(132)").err; err == nil || !strings.HasPrefix(err.Error(), "cell:36:") {
		t.Errorf("the failure is %v", err)
	}
}
