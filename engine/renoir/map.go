package renoir

import (
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Map replaces each element with the result of a func(T) U. With a func(T) (U, error),
// an error fails the job and shows the element.
//
//	lines.Map(strconv.Atoi).Map(func(n int) int { return n * 2 })
func (s *Stream) Map(f any) *Stream {
	c := s.call("Map")
	fn, form := c.function(f, "func(T) U", "func(T) (U, error)")
	return newStream(c.applying(fn, c.in, []*op.Operator{op.Map, op.MapOrFail}[form], "T", "U"))
}

// MapReplica is Map for a func(Replica, T) U, which is told the replica that calls it.
//
//	s.MapReplica(func(r renoir.Replica, n int) string { return fmt.Sprint(n, " on ", r.Index) })
func (s *Stream) MapReplica(f any) *Stream {
	c := s.call("MapReplica")
	fn, _ := c.function(f, "func(Replica, T) U")
	return newStream(c.applying(fn, c.in, op.MapReplica, "T", "U"))
}

// Filter keeps the elements for which a func(T) bool returns true.
//
//	renoir.Range(0, 10).Filter(func(n int) bool { return n%2 == 0 })
func (s *Stream) Filter(keep any) *Stream {
	c := s.call("Filter")
	fn, _ := c.function(keep, "func(T) bool")
	return newStream(c.applying(fn, c.in, op.Filter, "T"))
}

// FilterMap keeps the results of a func(T) (U, bool) that come with true.
//
//	lines.FilterMap(func(l string) (string, bool) { return strings.CutPrefix(l, "# ") })
func (s *Stream) FilterMap(f any) *Stream {
	c := s.call("FilterMap")
	fn, _ := c.function(f, "func(T) (U, bool)")
	return newStream(c.applying(fn, c.in, op.FilterMap, "T", "U"))
}

// FlatMap replaces each element with any number of others: those that a func(T) []U
// returns, or that a func(x T, emit func(U)) emits before it returns. With a
// func(T) ([]U, error), an error fails the job and shows the element.
//
//	lines.FlatMap(strings.Fields)
//	numbers.FlatMap(func(n int, emit func(int)) { emit(n); emit(-n) })
func (s *Stream) FlatMap(f any) *Stream {
	const emits = 2
	c := s.call("FlatMap")
	fn, form := c.function(f, "func(T) []U", "func(T) ([]U, error)", "func(T, func(U))")
	n := c.applying(fn, c.in, []*op.Operator{op.FlatMap, op.FlatMapOrFail, op.FlatMapEmit}[form], "T", "U")
	n.Aliases = form != emits // a slice may hold the same element twice
	return newStream(n)
}

// Limit keeps the first n elements, and stops the source once it has them.
// What follows runs on one replica.
//
//	renoir.Range(0, math.MaxInt).Limit(3) // 0 1 2
func (s *Stream) Limit(n int) *Stream {
	c := s.call("Limit")
	c.atLeast(0, n, "a count")
	return newStream(c.limited(c.in, n))
}

// Skip drops the first n elements, in the stream's order if it has one.
//
//	renoir.Lines("table.txt").Skip(1) // without the heading
func (s *Stream) Skip(n int) *Stream {
	c := s.call("Skip")
	c.atLeast(0, n, "a count")
	rest := c.after(c.numbered(), op.Skip)
	rest.Key, rest.Params = nil, flow.Encode(n)
	return newStream(rest)
}
