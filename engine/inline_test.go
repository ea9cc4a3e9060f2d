package engine_test

import (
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
