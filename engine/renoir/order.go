package renoir

import (
	"math"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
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

// Enumerate is Map for a func(int, T) U, which is told each element's position in the stream, from 0.
//
//	lines.Enumerate(func(i int, line string) string { return fmt.Sprint(i+1, ": ", line) })
func (s *Stream) Enumerate(f any) *Stream {
	c := s.call("Enumerate")
	fn, _ := c.function(f, "func(int, T) U")
	n := c.applying(fn, c.numbered(), op.MapKeyed, "int", "T", "U")
	n.Key = nil
	return newStream(n)
}

// numbered returns the receiver's elements with their positions as keys.
func (c *call) numbered() *plan.Node {
	c.types["int"] = reflect.TypeFor[int]()
	n := minor(c.after(c.in, op.Number))
	n.Key, n.Grouped = c.types["int"], false
	switch {
	case n.Replication == plan.One:
	case n.Endless: // no replica could wait for the counts of the others
		n.Gathered()
	default:
		census := minor(aggregate(c.after(c.in, op.TakeCensus)))
		census.Value = reflect.TypeFor[operator.Census]()
		n.Inputs = append(n.Inputs, plan.Input{From: census, Route: flow.Broadcast})
	}
	return n
}

// numberedAlike is numbered, with numbers that are the same in every run: where positions are not, they go by content.
func (c *call) numberedAlike() *plan.Node {
	if hasFixedOrder(c.in, map[*plan.Node]bool{}) {
		return c.numbered()
	}
	hashed := minor(c.after(c.in, op.KeyByContent))
	hashed.Key, hashed.Grouped = reflect.TypeFor[uint64](), false
	n := minor(c.after(hashed, op.NumberByContent))
	n.Params = flow.Encode(drawsBefore(c.in, map[*plan.Node]bool{}))
	n.Key = reflect.TypeFor[int]()
	if n.Ordered && !n.Mingled || n.Replication == plan.One {
		return n.Gathered()
	}
	return n.Across(flow.ByNumber, n.Replication)
}

// hasFixedOrder reports whether a stream's elements come in the same order in every run.
// What a loop feeds back may not, since the rest of its body is yet to be built.
func hasFixedOrder(n *plan.Node, checked map[*plan.Node]bool) bool {
	if checked[n] {
		return true
	}
	checked[n] = true
	unfixed := func(in plan.Input) bool { return !hasFixedOrder(in.From, checked) }
	fromLoop := n.Role == plan.Feeds || n.Role == plan.After
	return n.Ordered && !n.Mingled && !fromLoop && !slices.ContainsFunc(n.Inputs, unfixed)
}

// drawsBefore returns the most draws that a stream's elements have been through, by any of its inputs.
func drawsBefore(n *plan.Node, checked map[*plan.Node]bool) int {
	checked[n] = true
	draws := n.Draws
	for _, in := range n.Inputs {
		if !checked[in.From] {
			draws = max(draws, drawsBefore(in.From, checked))
		}
	}
	return draws
}

// Sample keeps each element with the given probability. One seed gives one result, in every run and on any
// number of cores, also after an exchange. In a loop's body it draws anew in each round.
//
//	rows.Sample(0.01, 42)
func (s *Stream) Sample(fraction float64, seed int) *Stream {
	c := s.call("Sample")
	if !(fraction >= 0 && fraction <= 1) {
		c.refuse("takes a fraction from 0 to 1, not %v", fraction)
	}
	return c.drawn(op.DrawEachRound, c.numberedAlike(), seed, 0, fraction)
}

// RandomSplit returns a stream for each weight, and puts each element in one of them, with a probability
// in proportion to its weight. As with Sample, one seed gives one result, so the parts never overlap.
// In a loop's body they are the same in every round.
//
//	parts := rows.RandomSplit(42, 0.8, 0.2)
//	train, test := parts[0], parts[1]
func (s *Stream) RandomSplit(seed int, weights ...float64) []*Stream {
	c := s.call("RandomSplit")
	total := 0.0
	for _, weight := range weights {
		total += weight
		if !(weight >= 0) || math.IsInf(total, 0) {
			c.refuse("takes weights that are finite and not negative, not %v", weight)
		}
	}
	if total == 0 {
		c.refuse("takes at least one weight that is more than 0, after its seed")
	}
	numbered, sum := c.numberedAlike(), 0.0
	parts := make([]*Stream, len(weights))
	for i, weight := range weights {
		parts[i] = c.drawn(op.Draw, numbered, seed, sum/total, (sum+weight)/total)
		sum += weight
	}
	return parts
}

func (c *call) drawn(kind *op.Operator, numbered *plan.Node, seed int, from, to float64) *Stream {
	n := c.after(numbered, kind)
	n.Key, n.Params = nil, flow.Encode(operator.DrawParams{Seed: int64(seed), From: from, To: to})
	n.Draws = drawsBefore(numbered, map[*plan.Node]bool{}) + 1
	return newStream(n)
}

// Batch returns a stream of []T: the first n elements, the next n, and so on, and at last the rest.
//
//	renoir.Range(0, 5).Batch(2) // [0 1] [2 3] [4]
func (s *Stream) Batch(n int) *Stream {
	c := s.call("Batch")
	c.atLeast(1, n, "a size")
	numbered := c.numbered()
	slices := unstamped(c.after(numbered, op.Batch))
	slices.Value, slices.Key, slices.Params = reflect.SliceOf(c.in.Value), nil, flow.Encode(n)
	if slices.Replication != plan.One {
		strays := minor(c.after(numbered, op.Strays))
		strays.Params = slices.Params
		slices.Inputs = append(slices.Inputs, plan.Input{From: strays, Route: flow.Broadcast, InTurn: true})
	}
	return newStream(slices)
}
