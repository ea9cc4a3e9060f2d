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

// KeyBy gives each element the key that a func(T) K returns, and moves nothing.
// A later operator that needs all of a key's values, such as Fold, brings them together itself.
//
//	users.KeyBy(func(u User) int { return u.ID }).Collect(&byID)
func (s *Stream) KeyBy(key any) *Keyed {
	c := s.call("KeyBy")
	fn, _ := c.function(key, "func(T) K")
	return newKeyed(c.keyed(fn, c.in, "T"))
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

// Unique keeps the first of each distinct element. Elements must be fit for keys; for others there is UniqueBy.
// If the stream has an order, that is kept and what follows runs on one replica.
//
//	words.Unique().Count()
func (s *Stream) Unique() *Stream {
	c := s.call("Unique")
	if err := codec.CheckKey(c.in.Value); err != nil {
		c.refuse("compares whole elements, but %w; UniqueBy takes a function for the key", err)
	}
	keyed := minor(c.after(c.in, op.KeyBySelf))
	keyed.Key = c.in.Value
	return c.firsts(keyed)
}

// UniqueBy is Unique by the key that a func(T) K returns.
//
//	visits.UniqueBy(func(v Visit) string { return v.User })
func (s *Stream) UniqueBy(key any) *Stream {
	c := s.call("UniqueBy")
	fn, _ := c.function(key, "func(T) K")
	return c.firsts(minor(c.keyed(fn, c.in, "T")))
}

func (c *call) firsts(keyed *plan.Node) *Stream {
	n := c.after(keyed, op.FirstByKey)
	switch {
	case n.Replication == plan.One:
	case n.Ordered:
		n = c.after(n, op.FirstByKey).Gathered()
	default:
		n = c.onBothSides(n)
	}
	values := minor(c.after(n, op.Pass))
	values.Key = nil
	return newStream(values)
}

// asMany returns a stream with as many elements as n, which is quicker to compute if they are distinct ones.
// Keys that are only counted need no order, and so no single replica.
func (c *call) asMany(n *plan.Node) *plan.Node {
	if n.Operator != op.Pass || len(n.Inputs) != 1 || n.Endless || n.Inputs[0].From.Operator != op.FirstByKey {
		return n
	}
	firsts := n.Inputs[0].From
	keyed := firsts.Inputs[0].From
	if keyed.Operator != op.FirstByKey { // it has one replica anyway
		return n
	}
	local := aggregate(c.after(keyed.Inputs[0].From, op.CountByKey))
	local.Value = reflect.TypeFor[int]()
	counts := c.totals(local, local.Value)
	local.Label, local.At, counts.Label, counts.At = firsts.Label, firsts.At, firsts.Label, firsts.At
	return counts
}

// Map replaces each value with the result of a func(K, V) U, and keeps its key.
//
//	counts.Map(func(_ string, n int) float64 { return float64(n) / total })
func (k *Keyed) Map(f any) *Keyed {
	c := k.call("Map")
	fn, _ := c.function(f, "func(K, V) U")
	return newKeyed(c.applying(fn, c.in, op.MapKeyed, "K", "V", "U"))
}

// Filter keeps the keys and values for which a func(K, V) bool returns true.
//
//	counts.Filter(func(_ string, n int) bool { return n >= 10 })
func (k *Keyed) Filter(keep any) *Keyed {
	c := k.call("Filter")
	fn, _ := c.function(keep, "func(K, V) bool")
	return newKeyed(c.applying(fn, c.in, op.FilterKeyed, "K", "V"))
}

// FlatMap replaces each value with any number of others under the same key: those that
// a func(K, V) []U returns, or that a func(key K, value V, emit func(U)) emits.
//
//	textsByAuthor.FlatMap(func(_, text string) []string { return strings.Fields(text) })
func (k *Keyed) FlatMap(f any) *Keyed {
	const emits = 1
	c := k.call("FlatMap")
	fn, form := c.function(f, "func(K, V) []U", "func(K, V, func(U))")
	if form == emits {
		return newKeyed(c.applying(fn, c.in, op.FlatMapKeyedEmit, "K", "V", "U"))
	}
	c.types["S"] = fn.Type().Out(0)
	return newKeyed(minor(c.flattened(c.applying(fn, c.in, op.MapKeyed, "K", "V", "S"))))
}

// RichMap is Map for a func(*A, K, V) U with a state for each key, which starts as a copy of init.
// It sees a key's values in the source's order, unless another exchange came before GroupBy.
//
//	payments.GroupBy(account).RichMap(0.0, func(balance *float64, _ string, p Payment) float64 {
//		*balance += p.Amount
//		return *balance
//	})
func (k *Keyed) RichMap(init, f any) *Keyed {
	c := k.call("RichMap")
	fn, _ := c.function(f, "func(*A, K, V) U")
	return newKeyed(c.richKeyed(op.RichMapKeyed, init, fn, "U"))
}

// Shuffle is Unkey with a func(K, V) T, and then Shuffle. It evens out the work after keys of uneven weight.
//
//	pagesBySite.Shuffle(func(_ string, p Page) Page { return p }).Map(render)
func (k *Keyed) Shuffle(f any) *Stream {
	c := k.call("Shuffle")
	return newStream(c.exchange(minor(c.unkeyed(f)), flow.Random, plan.Unlimited))
}
