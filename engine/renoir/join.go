package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Join pairs each element of this stream, the left, with each element of other, the right,
// that has the same key. It takes a func(L) K and a func(R) K for the keys, and a func(L, R) T for each pair.
// A key that is a nil pointer matches nothing, as in SQL.
//
// The right stream is held, on disk if need be, so make it the smaller. In a loop, a stream from outside is
// held instead, on either side, and is hashed only once. The options are BroadcastRight and SortMerge.
//
//	orders.Join(customers,
//		func(o Order) int { return o.Customer }, func(c Customer) int { return c.ID },
//		func(o Order, c Customer) Bill { return Bill{c.Name, o.Price} })
func (s *Stream) Join(other *Stream, leftKey, rightKey, pair any, options ...Option) *Stream {
	return s.call("Join").join(other, leftKey, rightKey, pair, [2]bool{}, options)
}

// LeftJoin is Join with a func(L, *R) T, which gets nil for a left element that has no partner.
//
//	customers.LeftJoin(orders, customerID, buyer, func(c Customer, o *Order) bool { return o != nil })
func (s *Stream) LeftJoin(other *Stream, leftKey, rightKey, pair any, options ...Option) *Stream {
	return s.call("LeftJoin").join(other, leftKey, rightKey, pair, [2]bool{true, false}, options)
}

// OuterJoin is Join with a func(*L, *R) T, which gets nil on one side for an element of the other that has no partner.
//
//	before.OuterJoin(after, id, id, func(old, now *Row) bool { return old == nil || now == nil || *old != *now })
func (s *Stream) OuterJoin(other *Stream, leftKey, rightKey, pair any, options ...Option) *Stream {
	return s.call("OuterJoin").join(other, leftKey, rightKey, pair, [2]bool{true, true}, options)
}

// The options of Join, LeftJoin and OuterJoin. They change how the work is done, not its result.
//
//	clicks.Join(countries, clickCountry, countryCode, label, renoir.BroadcastRight)
var (
	// BroadcastRight copies a small right stream to every replica, and leaves the left where it is.
	// It makes no difference to OuterJoin, which needs all of a key's elements in one place.
	BroadcastRight = Option{name: "BroadcastRight"}
	// SortMerge lets a join spill to disk where it otherwise could not: with BroadcastRight, whose order
	// it gives up, and on a live stream, whose end it waits for.
	SortMerge = Option{name: "SortMerge"}
)

// join keeps the elements without a partner of the sides that unmatched names.
func (c *call) join(other *Stream, leftKey, rightKey, pair any, unmatched [2]bool, given []Option) *Stream {
	options := c.options(given, BroadcastRight.name, SortMerge.name)
	_, broadcast := options[BroadcastRight.name]
	_, sortMerge := options[SortMerge.name]
	left, right := c.keyedSides(other, leftKey, rightKey)
	left, right = minor(c.after(left, op.Narrow)), minor(c.after(right, op.Narrow))

	params := [2]string{"L", "R"}
	for side, letter := range params {
		t := c.types[letter]
		if unmatched[1-side] {
			params[side], t = "*"+letter, reflect.PointerTo(t)
		}
		c.types[letter+" argument"] = t
	}
	fn, _ := c.argument("last function", pair, "func("+params[0]+", "+params[1]+") T")
	n := c.byKeys(c.applying(fn, left, op.Join, "L argument", "R argument", "T"), right)
	n.Params = flow.Encode(operator.JoinParams{
		Unmatched: unmatched,
		Endless:   [2]bool{left.Endless, right.Endless},
		SortMerge: sortMerge,
	})
	if broadcast && !unmatched[1] {
		n.Inputs[0].Route, n.Inputs[1].Route, n.Replication = flow.Forward, flow.Broadcast, left.Replication
		// The left stream flows through, unless it is the one that is stored.
		n.Ordered = left.Ordered && !sortMerge && !right.Endless && len(c.scope.bodies) == 0
		n.Inputs[1].InTurn = n.Ordered && right.Ordered
	}
	return newStream(unstamped(n))
}

// sides returns the other stream of a call that pairs elements. It binds L and R, and leaves T to the result.
func (c *call) sides(other *Stream) *plan.Node {
	right := c.stream(other.node())
	delete(c.types, "T")
	c.causes = nil
	c.bind("L", c.in.Value, "this stream holds")
	c.bind("R", right.Value, "the other holds")
	return right
}

// keyedSides is sides for a join. It binds K too.
func (c *call) keyedSides(other *Stream, leftKey, rightKey any) (left, right *plan.Node) {
	right = c.sides(other)
	leftFn, _ := c.argument("left key", leftKey, "func(L) K")
	c.explain("K", "the left key is")
	rightFn, _ := c.argument("right key", rightKey, "func(R) K")
	return minor(c.keyed(leftFn, c.in, "L")), minor(c.keyed(rightFn, right, "R"))
}

// byKeys gives a new node a second input, and brings equal keys of both to one replica. Its output has no keys.
func (c *call) byKeys(n, right *plan.Node) *plan.Node {
	n.Across(flow.ByKey, plan.Unlimited)
	n.Inputs = append(n.Inputs, plan.Input{From: right, Route: flow.ByKey})
	n.Key, n.Grouped, n.Endless = nil, false, n.Endless || right.Endless
	return n
}

// Zip pairs the first elements of both streams with a func(L, R) T, then the second, and so on, on one
// replica. It ends with the shorter stream.
//
//	names.Zip(renoir.Range(1, 100), func(name string, rank int) string { return fmt.Sprint(rank, ". ", name) })
func (s *Stream) Zip(other *Stream, pair any) *Stream {
	c := s.call("Zip")
	right := c.sides(other)
	fn, _ := c.function(pair, "func(L, R) T")
	n := unstamped(c.applying(fn, c.in, op.Zip, "L", "R", "T")).Gathered()
	n.Inputs, n.Endless = append(n.Inputs, plan.Gather(right)), n.Endless && right.Endless
	return newStream(n)
}

// Merge returns the elements of two streams of the same type, in no particular order.
//
//	renoir.Lines("2024.log").Merge(renoir.Lines("2025.log"))
func (s *Stream) Merge(other *Stream) *Stream {
	c := s.call("Merge")
	right := c.stream(other.node())
	if right.Value != c.in.Value {
		c.refuse("takes another stream of %s; this one's element is %s",
			gotype.Name(c.in.Value), c.describeType(right.Value))
	}
	if right.Stamped != c.in.Stamped {
		c.refuseMixedStamps()
	}
	n := c.after(c.in, op.Pass)
	if right.Replication != n.Replication {
		n.Replication = plan.Unlimited
	}
	n.Inputs = []plan.Input{plan.Toward(c.in, n.Replication), plan.Toward(right, n.Replication)}
	n.Ordered, n.Endless = false, n.Endless || right.Endless
	return newStream(n)
}

// describeType is describe for a type, rather than a value.
func (c *call) describeType(t reflect.Type) string {
	if c.types.Redeclared(t) != "" {
		return c.describe(reflect.Zero(t).Interface())
	}
	return gotype.WithArticle(gotype.Name(t))
}
