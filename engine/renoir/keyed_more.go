package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Count runs the keyed stream and returns the number of its values. After an aggregate, that is the number of keys.
//
//	words.GroupByCount(strings.ToLower).Count() // how many different words there are
func (k *Keyed) Count() int {
	c := k.call("Count")
	values := minor(c.after(c.in, op.Pass))
	values.Key = nil
	return newStream(values).Count()
}

// ForEach runs the keyed stream and calls a func(K, V) for each key and value, as [Stream.ForEach] does.
//
//	counts.ForEach(func(word string, n int) { fmt.Println(word, n) })
func (k *Keyed) ForEach(f any) {
	c := k.call("ForEach")
	fn, _ := c.function(f, "func(K, V)")
	c.sink(plan.Sink{Node: c.awaiting(aggregate(c.applying(fn, c.in, op.ForEachKeyed, "K", "V")))})
}

// Inspect calls a func(K, V) for each key and value, and hands them on.
//
//	counts.Inspect(func(word string, n int) { fmt.Println(word, n) }).Collect(&all)
func (k *Keyed) Inspect(f any) *Keyed {
	c := k.call("Inspect")
	fn, _ := c.function(f, "func(K, V)")
	return newKeyed(c.applying(fn, c.in, op.InspectKeyed, "K", "V"))
}

// FilterMap is Map for a func(K, V) (U, bool), and keeps only the results that come with true.
//
//	totals.FilterMap(func(_ string, t Total) (float64, bool) { return t.Sum / t.Count, t.Count > 0 })
func (k *Keyed) FilterMap(f any) *Keyed {
	c := k.call("FilterMap")
	fn, _ := c.function(f, "func(K, V) (U, bool)")
	return newKeyed(c.applying(fn, c.in, op.FilterMapKeyed, "K", "V", "U"))
}

// RichFlatMap is FlatMap with a state for each key, as RichMap has. It takes a func(*A, K, V) []U,
// or a func(state *A, key K, value V, emit func(U)).
//
//	readings.GroupBy(sensor).RichFlatMap(0.0, func(last *float64, _ string, r Reading, emit func(Reading)) {
//		if r.Level != *last {
//			emit(r) // only the changes
//		}
//		*last = r.Level
//	})
func (k *Keyed) RichFlatMap(init, f any) *Keyed {
	const emits = 1
	c := k.call("RichFlatMap")
	fn, form := c.function(f, "func(*A, K, V) []U", "func(*A, K, V, func(U))")
	if form == emits {
		return newKeyed(c.richKeyed(op.RichFlatMapKeyedEmit, init, fn, "U"))
	}
	c.types["S"] = fn.Type().Out(0)
	return newKeyed(minor(c.flattened(c.richKeyed(op.RichMapKeyed, init, fn, "S"))))
}

// richKeyed returns a node with a state for each key, whose output has the type of a letter.
func (c *call) richKeyed(kind *op.Operator, init any, fn reflect.Value, letter string) *plan.Node {
	c.types["P"] = fn.Type().In(0)
	n := c.applying(fn, c.grouped(c.in), kind, "P", "K", "V", letter)
	n.Inits, n.WantsOrder = c.privateState(init), true
	return c.lasting(n)
}

// Merge returns the keys and values of two keyed streams of the same types, in no particular order.
//
//	monday.Merge(tuesday).Reduce(func(a, b int) int { return a + b })
func (k *Keyed) Merge(other *Keyed) *Keyed {
	c := k.call("Merge")
	right := c.sameKeys(other)
	n := new(*newStream(c.in).Merge(newStream(right)).node())
	n.Grouped = c.in.Grouped && right.Grouped
	return newKeyed(n)
}

// sameKeys returns the node of another keyed stream, whose keys must be of the receiver's type.
func (c *call) sameKeys(other *Keyed) *plan.Node {
	right := c.stream(other.node())
	if right.Key != c.in.Key {
		c.refuse("takes another stream with keys of type %s; this one's key is %s",
			gotype.Name(c.in.Key), c.describeType(right.Key))
	}
	return right
}

// Join pairs each value with each of other's that has the same key, by a func(V, W) U, and keeps the key.
// As in [Stream.Join], other is the one that is held, so make it the smaller.
//
//	errors.Join(requests, func(failed, all int) float64 { return float64(failed) / float64(all) })
func (k *Keyed) Join(other *Keyed, pair any) *Keyed {
	c := k.call("Join")
	right := c.sameKeys(other)
	c.bind("W", right.Value, "the other's are")
	fn, _ := c.function(pair, "func(V, W) U")
	n := c.byKeys(c.applying(fn, c.in, op.Join, "V", "W", "U"), right)
	n.Key, n.Grouped = c.in.Key, true
	n.Params = flow.Encode(operator.JoinParams{Endless: [2]bool{c.in.Endless, right.Endless}})
	return newKeyed(unstamped(n))
}

// SortedLimitBy keeps each key's first n values in the order of a func(a, b V) int, and emits them in that order.
// Equal values keep the order that Fold sees.
//
//	// each shop's top three
//	sales.GroupBy(shop).SortedLimitBy(func(a, b Sale) int { return cmp.Compare(b.Price, a.Price) }, 3)
func (k *Keyed) SortedLimitBy(compare any, n int) *Keyed {
	c := k.call("SortedLimitBy")
	c.atLeast(0, n, "a count")
	fn, _ := c.function(compare, "func(V, V) int")
	values := beforeExchange(c.in)
	if values.Replication == plan.One || c.in.Replication == plan.One {
		values = c.in
	}
	thinned := minor(aggregate(c.applying(fn, values, op.ThinByKey, "V")))
	thinned.Params, thinned.WantsOrder = flow.Encode(n), true
	least := c.applying(fn, c.grouped(thinned), op.LeastByKey, "V")
	least.Params, least.WantsOrder = thinned.Params, true
	if n == 0 {
		return newKeyed(plan.Empty(c.name, c.at, least.Output))
	}
	return newKeyed(least)
}
