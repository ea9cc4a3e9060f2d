package renoir

import (
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/signature"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Inspect calls a func(T) for each element as it passes.
//
//	rows.Inspect(func(r Row) { fmt.Println("read", r) }).Count()
func (s *Stream) Inspect(f any) *Stream {
	c := s.call("Inspect")
	fn, _ := c.function(f, "func(T)")
	return newStream(c.applying(fn, c.in, op.Inspect, "T"))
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

// RichMap is Map for a func(*A, T) U with a state, which starts as a copy of init on each replica.
// If init is nil or zero, the state may hold what elements cannot, such as a *rand.Rand.
// For one state over the whole stream in its order, call it after Limit, SortedBy or Seq, which have one replica.
//
//	runningTotal := func(sum *int, n int) int { *sum += n; return *sum }
//	renoir.Range(1, 4).SortedBy(cmp.Compare[int]).RichMap(0, runningTotal) // 1 3 6
func (s *Stream) RichMap(init, f any) *Stream {
	c := s.call("RichMap")
	fn, _ := c.function(f, "func(*A, T) U")
	return c.rich(op.RichMap, init, fn)
}

// RichFilterMap is FilterMap for a func(*A, T) (U, bool) with a state, which starts as a copy of init on each replica.
//
//	readings.RichFilterMap(0, func(highest *int, n int) (int, bool) {
//		record := n > *highest
//		*highest = max(*highest, n)
//		return n, record
//	})
func (s *Stream) RichFilterMap(init, f any) *Stream {
	c := s.call("RichFilterMap")
	fn, _ := c.function(f, "func(*A, T) (U, bool)")
	return c.rich(op.RichFilterMap, init, fn)
}

// RichFlatMap is FlatMap for a func(*A, T) []U or a func(state *A, x T, emit func(U)),
// with a state that starts as a copy of init on each replica.
//
//	readings.RichFlatMap(0, func(last *int, n int, emit func(int)) {
//		for ; *last < n; *last++ {
//			emit(*last)
//		}
//	})
func (s *Stream) RichFlatMap(init, f any) *Stream {
	c := s.call("RichFlatMap")
	fn, form := c.function(f, "func(*A, T) []U", "func(*A, T, func(U))")
	return c.rich([]*op.Operator{op.RichFlatMap, op.RichFlatMapEmit}[form], init, fn)
}

func (c *call) rich(operator *op.Operator, init any, fn reflect.Value) *Stream {
	c.types["P"] = fn.Type().In(0)
	n := c.applying(fn, c.in, operator, "P", "T", "U")
	n.Inits = c.privateState(init)
	return newStream(c.lasting(n))
}

// privateState returns the Inits of a node whose state, an A, never leaves its
// replica. So that may be of a type which cannot be copied, if it starts from zero.
func (c *call) privateState(init any) []reflect.Value {
	t := c.types["A"]
	if value, ok := signature.Convert(init, t); (init == nil || ok && value.IsZero()) && codec.CheckElement(t) != nil {
		return nil
	}
	return []reflect.Value{c.initial(init, "A")}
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

// FoldScan maps each element with a func(T, A) U that also gets the whole stream's aggregate. That is made
// as by FoldAssoc, from a neutral init, a func(*A, T) and a func(*A, A).
// Meanwhile the elements wait, on disk if need be.
//
//	add := func(sum *float64, x float64) { *sum += x }
//	weights.FoldScan(0, add, add, func(x, sum float64) float64 { return x / sum })
func (s *Stream) FoldScan(init, fold, merge, f any) *Stream {
	c := s.call("FoldScan")
	foldFn, mergeFn := c.foldAndMerge(fold, merge)
	fn, _ := c.argument("last function", f, "func(T, A) U")
	local := c.folding(init, foldFn, c.in, op.Fold, "A", "T")
	c.checkNeutral(local.Inits[0], mergeFn)
	total := inReplicaOrder(c.applying(mergeFn, local, op.Combine, "A"))
	n := c.applying(fn, c.in, op.MapWithTotal, "T", "A", "U")
	n.Inputs, n.Aliases = append(n.Inputs, plan.Input{From: total, Route: flow.Broadcast}), true
	return newStream(n)
}
