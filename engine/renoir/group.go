package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/signature"
	"github.com/renoir-go/renoir/engine/internal/tags"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// GroupByFold gives each key, from a func(T) K, the fold of its elements. Each replica folds its
// own into a copy of init with a func(*A, T) before the exchange, and a func(*A, A) merges
// the results in replica order. So init must be neutral, as for FoldAssoc.
//
//	words.GroupByFold(initial, 0,
//		func(longest *int, w string) { *longest = max(*longest, len(w)) },
//		func(longest *int, other int) { *longest = max(*longest, other) })
func (s *Stream) GroupByFold(key, init, fold, merge any) *Keyed {
	c := s.call("GroupByFold")
	keyed := c.keyedArgument(key)
	foldFn, mergeFn := c.foldAndMerge(fold, merge)
	local := c.folding(init, foldFn, keyed, op.FoldByKey, "A", "T")
	c.checkNeutral(local.Inits[0], mergeFn)
	merged := c.applying(mergeFn, local, op.CombineByKey, "A").Across(flow.ByKey, plan.Unlimited)
	merged.Inputs[0].InTurn = true
	return newKeyed(merged)
}

// GroupByReduce gives each key, from a func(T) K, one element: its own, combined with a func(T, T) T.
// That must be associative, since each replica combines its elements before the exchange.
//
//	words.GroupByReduce(initial, func(a, b string) string { return max(a, b) })
func (s *Stream) GroupByReduce(key, reduce any) *Keyed {
	c := s.call("GroupByReduce")
	keyed := c.keyedArgument(key)
	fn, _ := c.argument("second function", reduce, "func(T, T) T")
	return newKeyed(c.onBothSides(aggregate(c.applying(fn, keyed, op.ReduceByKey, "T"))))
}

// onBothSides repeats a keyed node after an exchange by key, which keeps the order that its input has.
func (c *call) onBothSides(local *plan.Node) *plan.Node {
	again := new(*local)
	again.Inputs = []plan.Input{{From: local, InTurn: local.Ordered}}
	return again.Across(flow.ByKey, plan.Unlimited)
}

// GroupByCount gives each key, from a func(T) K, the number of its elements as an int.
//
//	var counts map[string]int
//	words.GroupByCount(strings.ToLower).Collect(&counts)
func (s *Stream) GroupByCount(key any) *Keyed {
	c := s.call("GroupByCount")
	fn, _ := c.function(key, "func(T) K")
	local := aggregate(c.after(minor(c.keyed(fn, c.in, "T")), op.CountByKey))
	local.Value = reflect.TypeFor[int]()
	return newKeyed(c.totals(local, local.Value))
}

// GroupBySum gives each key, from a func(T) K, the sum of the numbers that a func(T) N
// returns for its elements. With a func(T) *N, nil adds nothing. The job fails if a sum of
// integers does not fit their type; only uint, uint64 and uintptr wrap around.
//
//	sales.GroupBySum(func(s Sale) string { return s.Shop }, func(s Sale) float64 { return s.Price })
func (s *Stream) GroupBySum(key, value any) *Keyed {
	c := s.call("GroupBySum")
	local := aggregate(c.after(c.numbers(c.keyedArgument(key), value), op.SumByKey))
	local.Value, local.Params = operator.WideType(local.Value), flow.Encode(false)
	return newKeyed(c.totals(local, c.types["N"]))
}

// totals returns a node that adds up the replicas' sums for each key, as values of type t.
func (c *call) totals(sums *plan.Node, t reflect.Type) *plan.Node {
	n := c.addingUp(sums, op.SumByKey)
	n.Value, n.Params = t, flow.Encode(true)
	return n
}

// addingUp returns a node that gets all replicas' results for a key. Their order matters
// only if equal keys may differ: the result has the first of them.
func (c *call) addingUp(local *plan.Node, kind *op.Operator) *plan.Node {
	n := c.after(local, kind).Across(flow.ByKey, plan.Unlimited)
	n.Inputs[0].InTurn = local.Ordered && codec.EqualKeysMayDiffer(local.Key)
	return n
}

// numbers binds N, and returns a node with the numbers that value finds in from's elements, or the pointers to them.
func (c *call) numbers(from *plan.Node, value any) *plan.Node {
	fn, _ := c.argument("value", value, "func(T) *N", "func(T) N")
	if !signature.IsNumber(c.types["N"]) {
		c.refuse("takes a function that returns a number, or a pointer to one, as its value; this is %s",
			c.describe(value))
	}
	c.types["R"] = fn.Type().Out(0)
	return minor(c.applying(fn, from, op.Map, "T", "R"))
}

// GroupByAvg gives each key, from a func(T) K, the mean of the numbers that a func(T) N returns for
// its elements, as a float64. With a func(T) *N, nil is skipped, and a key with nothing else gets NaN.
//
//	sales.GroupByAvg(func(s Sale) string { return s.Shop }, func(s Sale) *int { return s.Rating })
func (s *Stream) GroupByAvg(key, value any) *Keyed {
	c := s.call("GroupByAvg")
	keyed := c.keyedArgument(key)
	c.realNumber(value)
	local := aggregate(c.after(c.numbers(keyed, value), op.TallyByKey))
	local.Value = reflect.TypeFor[operator.Tally]()
	n := minor(c.after(c.addingUp(local, op.TallyByKey), op.Mean))
	n.Value = reflect.TypeFor[float64]()
	return newKeyed(n)
}

// GroupByMinElement gives each key, from a func(T) K, its element for which a func(T) N returns the least
// number, string or time, and of several the first.
// It also takes a func(T) *N. NaN loses to any number, and nil to all else.
//
//	offers.GroupByMinElement(func(o Offer) string { return o.Item }, func(o Offer) float64 { return o.Price })
func (s *Stream) GroupByMinElement(key, value any) *Keyed {
	return s.call("GroupByMinElement").extremes(key, value, false)
}

// GroupByMaxElement is GroupByMinElement for the greatest. It takes a func(T) K, and a func(T) N or func(T) *N.
//
//	words.GroupByMaxElement(initial, func(w string) int { return len(w) })
func (s *Stream) GroupByMaxElement(key, value any) *Keyed {
	return s.call("GroupByMaxElement").extremes(key, value, true)
}

func (c *call) extremes(key, value any, greatest bool) *Keyed {
	keyed := c.keyedArgument(key)
	fn, _ := c.argument("value", value, "func(T) *N", "func(T) N")
	if !tags.IsOrdered(c.types["N"]) {
		c.refuse("takes a function that returns a real number, a string or a time, "+
			"or a pointer to one, as its value; this is %s",
			c.describe(value))
	}
	c.types["R"] = fn.Type().Out(0)
	local := aggregate(c.after(keyed, op.ExtremeByKey, "T", "R"))
	local.Funcs, local.Params = []reflect.Value{fn}, flow.Encode(greatest)
	return newKeyed(c.onBothSides(local))
}

// realNumber checks a function that finds an integer or a float in an element, and binds N.
func (c *call) realNumber(value any) {
	c.argument("value", value, "func(T) *N", "func(T) N")
	if n := c.types["N"]; !signature.IsNumber(n) || reflect.Zero(n).CanComplex() {
		c.refuse("takes a function that returns a real number, or a pointer to one, as its value; this is %s",
			c.describe(value))
	}
}

// keyedArgument checks the key function of a call that takes others too, and applies it to the receiver.
func (c *call) keyedArgument(key any) *plan.Node {
	fn, _ := c.argument("key", key, "func(T) K")
	return minor(c.keyed(fn, c.in, "T"))
}
