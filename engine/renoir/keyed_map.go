package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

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

// FilterMap is Map for a func(K, V) (U, bool), and keeps only the results that come with true.
//
//	totals.FilterMap(func(_ string, t Total) (float64, bool) { return t.Sum / t.Count, t.Count > 0 })
func (k *Keyed) FilterMap(f any) *Keyed {
	c := k.call("FilterMap")
	fn, _ := c.function(f, "func(K, V) (U, bool)")
	return newKeyed(c.applying(fn, c.in, op.FilterMapKeyed, "K", "V", "U"))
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

// Inspect calls a func(K, V) for each key and value, and hands them on.
//
//	counts.Inspect(func(word string, n int) { fmt.Println(word, n) }).Collect(&all)
func (k *Keyed) Inspect(f any) *Keyed {
	c := k.call("Inspect")
	fn, _ := c.function(f, "func(K, V)")
	return newKeyed(c.applying(fn, c.in, op.InspectKeyed, "K", "V"))
}
