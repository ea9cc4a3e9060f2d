package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// SortedBy sorts the whole stream with a func(a, b T) int, such as slices.SortFunc takes. Equal elements
// keep the source's order. Each replica sorts a range, on disk if need be, and what follows runs on one.
//
//	people.SortedBy(func(a, b Person) int { return cmp.Compare(a.Age, b.Age) })
func (s *Stream) SortedBy(compare any) *Stream {
	c := s.call("SortedBy")
	fn, _ := c.function(compare, "func(T, T) int")
	return newStream(c.sorted(fn))
}

// SortedLimitBy is SortedBy with a func(a, b T) int, and then Limit(n).
// Unless n is large, the rest is neither held nor sorted.
//
//	counts.SortedLimitBy(func(a, b Count) int { return b.N - a.N }, 10) // the top ten
func (s *Stream) SortedLimitBy(compare any, n int) *Stream {
	c := s.call("SortedLimitBy")
	c.atLeast(0, n, "a count")
	fn, _ := c.function(compare, "func(T, T) int")
	return newStream(c.limited(c.sorted(fn), n))
}

// sorted gives each replica a range of the order, and gathers those one after another.
func (c *call) sorted(compare reflect.Value) *plan.Node {
	n := aggregate(c.applying(compare, c.in, op.Sort, "T"))
	if n.Replication == plan.One {
		n.Ordered = true
		return n
	}
	samples := minor(aggregate(c.after(c.in, op.PickSamples)))
	ranged := minor(aggregate(c.applying(compare, c.in, op.KeyByRange, "T")))
	ranged.Key = reflect.TypeFor[uint64]()
	ranged.Inputs = append(ranged.Inputs, plan.Input{From: samples, Route: flow.Broadcast, InTurn: true})
	n.Inputs, n.Ordered = []plan.Input{{From: ranged, Route: flow.ByNumber, InTurn: c.in.Ordered}}, true
	return minor(c.after(n, op.Pass)).Gathered()
}

// sortedRanges returns a sorted stream as its replicas have it, before it is gathered. Any other it returns as it is.
func sortedRanges(n *plan.Node) *plan.Node {
	if n.Operator == op.Pass && n.Minor && n.Inputs[0].Route == flow.InOrder && n.Inputs[0].From.Operator == op.Sort {
		return n.Inputs[0].From
	}
	return n
}

// maxTopN is the largest limit for which the first elements are kept in memory,
// outside the budget, without a full sort.
const maxTopN = 1 << 15

// limited returns a node with a stream's first elements. Those of a sorted one are found without sorting the rest.
func (c *call) limited(n *plan.Node, limit int) *plan.Node {
	sorted := sortedRanges(n)
	if sorted.Operator != op.Sort || limit == 0 || limit > maxTopN {
		return n.Limited(c.name, c.at, limit)
	}
	local := *sorted
	local.Operator, local.Params = op.Least, flow.Encode(limit)
	if local.Replication == plan.One {
		return &local
	}
	local.Inputs = sorted.Inputs[0].From.Inputs[:1:1]
	all := local
	all.Inputs = []plan.Input{{From: &local}}
	return all.Gathered()
}
