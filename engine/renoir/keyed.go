package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/signature"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// GroupBy gives each element the key that a func(T) K returns, and brings equal keys to one replica.
//
//	words.GroupBy(func(w string) int { return len(w) })
func (s *Stream) GroupBy(key any) *Keyed {
	c := s.call("GroupBy")
	fn, _ := c.function(key, "func(T) K")
	return newKeyed(c.exchange(minor(c.keyed(fn, c.in, "T")), flow.ByKey, plan.Unlimited))
}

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

// keyed returns a node that gives from's elements, of the letter's type, keys of type K.
func (c *call) keyed(key reflect.Value, from *plan.Node, letter string) *plan.Node {
	n := c.after(from, op.KeyBy, letter, "K")
	n.Funcs, n.Key, n.Grouped = []reflect.Value{key}, c.key("K"), false
	return n
}

// grouped returns a keyed stream with equal keys on one replica, which after KeyBy takes an exchange.
func (c *call) grouped(from *plan.Node) *plan.Node {
	if from.Grouped || from.Replication == plan.One {
		return from
	}
	return minor(c.exchange(from, flow.ByKey, plan.Unlimited))
}

// keyedArgument checks the key function of a call that takes others too, and applies it to the receiver.
func (c *call) keyedArgument(key any) *plan.Node {
	fn, _ := c.argument("key", key, "func(T) K")
	return minor(c.keyed(fn, c.in, "T"))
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

// Fold folds each key's values into a copy of init with a func(*A, V), and gives one A per key.
// It sees them in the source's order, unless another exchange came before GroupBy.
//
//	words.GroupBy(initial).Fold([]string{}, func(list *[]string, w string) { *list = append(*list, w) })
func (k *Keyed) Fold(init, fold any) *Keyed {
	c := k.call("Fold")
	fn, _ := c.function(fold, "func(*A, V)")
	n := c.folding(init, fn, c.grouped(c.in), op.FoldByKey, "A", "V")
	n.WantsOrder = true
	return newKeyed(n)
}

// Reduce combines each key's values with a func(V, V) V, and gives one per key.
// It sees them in the order that Fold does.
//
//	words.GroupBy(initial).Reduce(func(a, b string) string { return min(a, b) })
func (k *Keyed) Reduce(reduce any) *Keyed {
	c := k.call("Reduce")
	fn, _ := c.function(reduce, "func(V, V) V")
	n := aggregate(c.applying(fn, c.grouped(c.in), op.ReduceByKey, "V"))
	n.WantsOrder = true
	return newKeyed(n)
}

// Unkey makes an ordinary stream with a func(K, V) T.
//
//	counts.Unkey(func(word string, n int) Count { return Count{word, n} })
func (k *Keyed) Unkey(f any) *Stream { return newStream(k.call("Unkey").unkeyed(f)) }

func (c *call) unkeyed(f any) *plan.Node {
	fn, _ := c.function(f, "func(K, V) T")
	n := c.applying(fn, c.in, op.MapKeyed, "K", "V", "T")
	n.Key = nil
	return n
}

// DropKey returns the values alone.
//
//	words.GroupByCount(strings.ToLower).DropKey().ReduceAssoc(larger)
func (k *Keyed) DropKey() *Stream {
	c := k.call("DropKey")
	n := c.after(c.in, op.Pass)
	n.Key = nil
	return newStream(n)
}
