package renoir

import (
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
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

// Flatten takes a stream of slices or arrays, and returns their elements.
//
//	renoir.Slice([][]int{{1, 2}, {}, {3}}).Flatten() // 1 2 3
func (s *Stream) Flatten() *Stream {
	c := s.call("Flatten")
	if kind := c.in.Value.Kind(); kind != reflect.Slice && kind != reflect.Array {
		c.refuse("takes a stream of slices or arrays; this one holds %s", gotype.Name(c.in.Value))
	}
	return newStream(c.flattened(c.in))
}

func (c *call) flattened(lists *plan.Node) *plan.Node {
	n := c.after(lists, op.Flatten)
	n.Value, n.Aliases = lists.Value.Elem(), true // a slice may hold the same element twice
	return n
}

// Inspect calls a func(T) for each element as it passes.
//
//	rows.Inspect(func(r Row) { fmt.Println("read", r) }).Count()
func (s *Stream) Inspect(f any) *Stream {
	c := s.call("Inspect")
	fn, _ := c.function(f, "func(T)")
	return newStream(c.applying(fn, c.in, op.Inspect, "T"))
}

// Route returns a stream for each func(T) bool. An element goes to the first
// whose function returns true, and is dropped if none does.
//
//	routes := lines.Route(isError, isWarning)
//	errors, warnings := routes[0], routes[1]
func (s *Stream) Route(predicates ...any) []*Stream {
	c := s.call("Route")
	if len(predicates) == 0 {
		c.refuse("takes at least one %s", c.types.Spell("func(T) bool"))
	}
	router := c.after(c.in, op.Route, "T")
	routes := make([]*Stream, len(predicates))
	for i, predicate := range predicates {
		fn, _ := c.argument(fmt.Sprint("argument ", i+1), predicate, "func(T) bool")
		router.Funcs = append(router.Funcs, fn)
		route := minor(c.after(router, op.Pass))
		route.Inputs[0].Output = i
		routes[i] = newStream(route)
	}
	return routes
}

// MapMemo is Map for a costly func(T) U. Each replica remembers the results for the capacity distinct
// elements that it has met most recently, and does not compute those again. Elements must be fit for keys.
//
//	addresses.MapMemo(10_000, locate)
func (s *Stream) MapMemo(capacity int, f any) *Stream {
	c := s.call("MapMemo")
	c.atLeast(1, capacity, "a capacity")
	fn, _ := c.function(f, "func(T) U")
	if err := codec.CheckKey(c.in.Value); err != nil {
		c.refuse("looks results up by element, but %w", err)
	}
	n := c.applying(fn, c.in, op.MapMemo, "T", "U")
	n.Params, n.Aliases = flow.Encode(capacity), true
	return newStream(n)
}

// MapAsync is Map for a func(T) U or a func(T) (U, error) that spends its time waiting, as for a server.
// Each replica has up to n calls under way, and keeps the order of the elements.
//
//	urls.MapAsync(16, fetch)
func (s *Stream) MapAsync(n int, f any) *Stream {
	const most = 100_000
	c := s.call("MapAsync")
	if n < 1 || n > most {
		c.refuse("takes a number of calls from 1 to %d, not %d", most, n)
	}
	fn, form := c.function(f, "func(T) U", "func(T) (U, error)")
	node := c.applying(fn, c.in, []*op.Operator{op.MapAsync, op.MapAsyncOrFail}[form], "T", "U")
	node.Params, node.Heads = flow.Encode(n), true
	return newStream(node)
}
