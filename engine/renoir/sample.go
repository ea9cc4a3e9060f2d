package renoir

import (
	"math"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/linkage"
)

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

// numberedAlike is numbered, with numbers that are the same in every run: where positions are not, they go by content.
func (c *call) numberedAlike() *plan.Node {
	if hasFixedOrder(c.in, map[*plan.Node]bool{}) {
		return c.numbered()
	}
	hashed := minor(c.after(c.in, op.KeyByContent))
	hashed.Key, hashed.Grouped = reflect.TypeFor[uint64](), false
	n := minor(c.after(hashed, op.NumberByContent))
	inexact := slices.ContainsFunc(linkage.Parts(c.in.Value), mayBeInexact)
	n.Params = flow.Encode(operator.ContentParams{Draws: drawsBefore(c.in, map[*plan.Node]bool{}), Inexact: inexact})
	hashed.Params = n.Params
	n.Key = reflect.TypeFor[int]()
	if n.Ordered && !n.Mingled || n.Replication == plan.One {
		return n.Gathered()
	}
	n.Across(flow.ByNumber, n.Replication)
	if inexact && !n.Endless { // elements that differ only in floats have met on one replica
		return minor(c.exchange(n, flow.ByNumber, n.Replication))
	}
	return n
}

// mayBeInexact reports whether a value may depend on the order in which an exchange delivered its parts.
func mayBeInexact(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128, reflect.Interface:
		return true
	case reflect.Slice:
		return t.Elem().Kind() != reflect.Uint8 && t.Elem().PkgPath() != "time" // not a time's zones
	}
	return false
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
