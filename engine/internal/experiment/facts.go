package experiment

import (
	"cmp"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func varies(f capture.Facts) string { return f.Varies }
func reads(f capture.Facts) string  { return f.Reads }

// firstCall returns the first name that pick finds, or "".
func firstCall(facts []capture.Facts, pick func(capture.Facts) string) (call string) {
	for _, f := range facts {
		call = cmp.Or(call, pick(f))
	}
	return call
}

func isNondeterministic(facts []capture.Facts) bool {
	return slices.ContainsFunc(facts, func(f capture.Facts) bool { return f.Nondeterministic })
}

// behind returns some of a plan's nodes and all that they depend on, short of one.
func behind(p *job.Plan, root, except *plan.Node) (nodes []*plan.Node) {
	needed := map[*plan.Node]bool{root: true}
	for _, n := range slices.Backward(p.Nodes) {
		if !needed[n] || n == except {
			continue
		}
		nodes = append(nodes, n)
		for _, before := range n.Upstream() {
			needed[cmp.Or(p.CopyOf(before), before)] = true
		}
	}
	return nodes
}

func factsOf(p *job.Plan, nodes []*plan.Node) (facts []capture.Facts) {
	for _, n := range nodes {
		facts = append(facts, p.Schedule.FactsOf(n)...)
	}
	return facts
}

func isLive(p *job.Plan) bool {
	return slices.ContainsFunc(p.Nodes, func(n *plan.Node) bool { return n.Endless })
}

func haveEffects(p *job.Plan, nodes []*plan.Node) bool {
	return slices.ContainsFunc(nodes, func(n *plan.Node) bool { return n.Effects }) ||
		slices.ContainsFunc(factsOf(p, nodes), func(f capture.Facts) bool { return f.Effects })
}

// everyRound returns the nodes whose work a round depends on, other than through the loop's input.
func (s *segment) everyRound() []*plan.Node {
	return behind(s.plan, s.plan.CopyOf(s.loop.Loop.Leader), s.plan.CopyOf(s.loop.Head))
}

// elementFacts leaves out the loop's own folds and condition, whose effects all show in its state.
func (s *segment) elementFacts() []capture.Facts {
	own := func(n *plan.Node) bool {
		same := func(l plan.Lasting) bool { return s.plan.CopyOf(l.Node) == n }
		return n.Serves == s.loop.Loop && !slices.ContainsFunc(s.loop.Loop.Lasting, same)
	}
	return factsOf(s.plan, slices.DeleteFunc(slices.Clone(s.plan.Nodes), own))
}

// isRepeatable reports whether running a round again would give the same, and go unnoticed.
func (s *segment) isRepeatable() bool {
	mingles := func(in plan.Input) bool { return in.Route != flow.Forward && in.Route != flow.InOrder }
	followsExchange := func(n *plan.Node) bool { return n.Role != plan.Leads && slices.ContainsFunc(n.Inputs, mingles) }
	mayDiffer := func(f capture.Facts) bool { return f.Prints || f.Nondeterministic || f.Unordered || f.Reads != "" }
	nodes := s.everyRound()
	return len(s.loop.Loop.Lasting) == 0 && !haveEffects(s.plan, nodes) &&
		!slices.ContainsFunc(nodes, followsExchange) && !slices.ContainsFunc(factsOf(s.plan, nodes), mayDiffer)
}
