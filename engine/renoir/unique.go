package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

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
