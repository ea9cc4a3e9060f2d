// Package schedule turns a job's plan into what its hosts run: it finds the
// loop that each node belongs to and the copies that elements need, cuts the
// plan into blocks, and places their replicas.
package schedule

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Schedule is what can be said of a job before it is known where it runs.
type Schedule struct {
	job     *plan.Job
	steps   []step // by node
	parents []int  // by running loop
}

// A step is a node, and what follows from its closures and its neighbours.
type step struct {
	*plan.Node
	firstFunc int
	facts     []capture.Facts
	consumers []int // nodes, once for each input that is this one

	needs []int // the loops without which the node's output has no meaning
	loop  int

	writes, outputWritten bool
	// live says that the node's input may never end, or brings watermarks.
	live bool
	// exact says that its elements have the same bits in every job, and generated that some come from a Generate.
	exact, generated bool
	// oneByOne says that the node lies on the way from a channel to a Limit.
	oneByOne bool
}

// New takes the facts of the job's Funcs. If analysed is false, they say nothing of loop
// states. It refuses a job whose roots belong to loops.
func New(job *plan.Job, facts []capture.Facts, analysed bool) (*Schedule, error) {
	s := &Schedule{job: job, steps: make([]step, len(job.Nodes))}
	firstFunc := 0
	for id, n := range job.Nodes {
		s.steps[id] = step{Node: n, firstFunc: firstFunc, facts: facts[firstFunc : firstFunc+len(n.Funcs)]}
		firstFunc += len(n.Funcs)
		for _, in := range n.Inputs {
			from := s.step(in.From)
			from.consumers = append(from.consumers, id)
			s.steps[id].live = s.steps[id].live || from.Endless || from.Stamped && from.live
		}
	}
	if err := s.findLoops(analysed); err != nil {
		return nil, err
	}
	s.findWrites()
	s.findLimitedChannels()
	s.findExact()
	return s, nil
}

func (s *Schedule) step(n *plan.Node) *step { return &s.steps[s.job.ID(n)] }

func (s *Schedule) loopID(l *plan.Loop) int { return slices.Index(s.job.Loops, l) }

// FactsOf returns those of a node's closures.
func (s *Schedule) FactsOf(n *plan.Node) []capture.Facts { return s.step(n).facts }

// InLoop reports whether a node runs in each round of a loop.
func (s *Schedule) InLoop(n *plan.Node, l *plan.Loop) bool {
	return slices.Contains(s.step(n).needs, s.loopID(l)) || n.Role == plan.Leads && n.Serves == l
}

// Outermost reports whether a running loop is in no other.
func (s *Schedule) Outermost(loop int) bool { return s.parents[loop] == flow.None }

func (s *Schedule) depth(loop int) (depth int) {
	for ; loop != flow.None; loop = s.parents[loop] {
		depth++
	}
	return depth
}

func (t *step) any(holds func(capture.Facts) bool) bool { return slices.ContainsFunc(t.facts, holds) }

func (t *step) bound() bool { return t.any(func(f capture.Facts) bool { return f.Bound }) }

func (t *step) inSession() bool { return t.Local != nil || t.InSession || t.oneByOne || t.bound() }

// seesOrder reports whether the node's replicas, one after another, meet the elements in their source's order.
func (t *step) seesOrder() bool {
	if len(t.Inputs) == 0 {
		return t.Ordered
	}
	return t.Inputs[0].Route == flow.Forward && t.Inputs[0].From.Ordered
}

// findLimitedChannels keeps a channel and the nodes up to its Limit in one block, which takes
// a single element at a time. Whatever it took beyond the limit would be lost to the cells.
func (s *Schedule) findLimitedChannels() {
	for id := range s.steps {
		t := &s.steps[id]
		if t.Operator != op.Limit {
			continue
		}
		way := []*step{t}
		for len(t.Inputs) == 1 && t.Inputs[0].Route == flow.Forward && !t.Heads {
			t = s.step(t.Inputs[0].From)
			if !t.Endless || len(t.consumers) > 1 {
				break
			}
			way = append(way, t)
		}
		if source := way[len(way)-1]; len(source.Inputs) == 0 && source.Effects &&
			source.Local != nil && source.Examine == nil {
			for _, t := range way {
				t.oneByOne = true
			}
		}
	}
}

func (t *step) hasEffects() bool {
	return t.Effects || t.any(func(f capture.Facts) bool { return f.Effects })
}

// compilable reports whether compiling would speed the node up.
func (t *step) compilable() bool { return len(t.Funcs) > 0 && !t.inSession() }

// findLoops gives each node the innermost of the loops that it needs. So what a
// body computes from outside streams alone is computed once, outside the loop.
func (s *Schedule) findLoops(analysed bool) error {
	s.parents = make([]int, s.job.Running)
	for id := range s.steps {
		t := &s.steps[id]
		t.needs = s.ownNeeds(t, analysed)
		for _, in := range t.Inputs {
			t.needs = append(t.needs, s.step(in.From).needs...)
		}
		if t.Role == plan.After {
			t.needs = append(t.needs, s.step(s.job.CopyOf(t.Serves.Leader)).needs...)
		}
		slices.Sort(t.needs)
		t.needs = slices.Compact(t.needs)
		t.loop = innermost(t.needs)
		if t.Role == plan.Leads {
			t.loop = s.loopID(t.Serves)
			t.needs = slices.DeleteFunc(t.needs, func(l int) bool { return l == t.loop })
			s.parents[t.loop] = innermost(t.needs)
		}
	}
	for _, root := range s.job.Roots {
		if t := s.step(root); len(t.needs) > 0 {
			l := s.job.Loops[innermost(t.needs)]
			return plan.ErrorAt(root.At, "%s cannot use this stream: it belongs to the body of %s, "+
				"and has elements only during a round; "+
				"use the states and items that %[2]s returns", root.Label, l.Label)
		}
	}
	return nil
}

func (s *Schedule) ownNeeds(t *step, analysed bool) (needs []int) {
	if t.Role == plan.After { // it never calls its closures, which only decide where it runs
		return nil
	}
	if t.Serves != nil {
		needs = append(needs, s.loopID(t.Serves))
	}
	for _, facts := range t.facts {
		needs = append(needs, facts.States...)
	}
	for _, l := range t.Bodies {
		mayReadState := !analysed && len(t.Funcs) > 0 && !l.Hidden
		if mayReadState || t.Operator == op.DrawEachRound {
			needs = append(needs, s.loopID(l))
		}
	}
	return needs
}

func innermost(sortedLoops []int) int {
	if len(sortedLoops) == 0 {
		return flow.None
	}
	return sortedLoops[len(sortedLoops)-1]
}
