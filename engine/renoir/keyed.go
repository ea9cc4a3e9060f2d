package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// GroupBy gives each element the key that a func(T) K returns, and brings equal keys to one replica.
//
//	words.GroupBy(func(w string) int { return len(w) })
func (s *Stream) GroupBy(key any) *Keyed {
	c := s.call("GroupBy")
	fn, _ := c.function(key, "func(T) K")
	return newKeyed(c.exchange(minor(c.keyed(fn, c.in, "T")), flow.ByKey, plan.Unlimited))
}

// KeyBy gives each element the key that a func(T) K returns, and moves nothing.
// A later operator that needs all of a key's values, such as Fold, brings them together itself.
//
//	users.KeyBy(func(u User) int { return u.ID }).Collect(&byID)
func (s *Stream) KeyBy(key any) *Keyed {
	c := s.call("KeyBy")
	fn, _ := c.function(key, "func(T) K")
	return newKeyed(c.keyed(fn, c.in, "T"))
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

// Shuffle is Unkey with a func(K, V) T, and then Shuffle. It evens out the work after keys of uneven weight.
//
//	pagesBySite.Shuffle(func(_ string, p Page) Page { return p }).Map(render)
func (k *Keyed) Shuffle(f any) *Stream {
	c := k.call("Shuffle")
	return newStream(c.exchange(minor(c.unkeyed(f)), flow.Random, plan.Unlimited))
}
