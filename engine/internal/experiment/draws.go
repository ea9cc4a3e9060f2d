package experiment

import (
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
)

// A draw is a stream from outside a loop that its body uses, and that would not give the same elements twice.
// All of the loop's rounds must see the same ones, whichever job runs them, so the first job keeps them.
type draw struct {
	node *plan.Node
	// funcs are the closures on the way to it, and made is how they were.
	funcs    []reflect.Value
	made     capture.Fingerprint
	elements atomic.Pointer[record.Elements]
}

// findDraws returns the draws that the segment's plan computes.
func (s *segment) findDraws() (draws []*draw) {
	p, loop := s.plan, s.loop.Loop
	entering := map[*plan.Node]bool{}
	for _, n := range s.everyRound() {
		for _, in := range n.Inputs {
			entering[in.From] = entering[in.From] || p.Schedule.InLoop(n, loop) && !p.Schedule.InLoop(in.From, loop)
		}
	}
	originals := p.Originals()
	for _, n := range p.Nodes {
		if !entering[n] {
			continue
		}
		nodes := behind(p, n, nil)
		if !haveEffects(p, nodes) && !isUnforeseeable(p, nodes) {
			continue
		}
		d := &draw{node: originals[n]}
		for _, n := range nodes {
			d.funcs = append(d.funcs, n.Funcs...)
		}
		d.made = s.session.fingerprint(p.Job, d.funcs)
		draws = append(draws, d)
	}
	return draws
}

// drawsToday returns those of the recipe's draws that were made with the code and the values of today.
func (r *recipe) drawsToday() []*draw {
	return slices.DeleteFunc(slices.Clone(r.draws), func(d *draw) bool {
		_, changed := r.splitWritten(r.fingerprint(d.funcs).Changed(d.made))
		return len(changed) > 0 || d.elements.Load() == nil
	})
}

// drawNodes returns what the users of each draw read in its place: the elements that were kept, or else their keeper.
func (s *segment) drawNodes() map[*plan.Node]*plan.Node {
	nodes := map[*plan.Node]*plan.Node{}
	for i, d := range s.draws {
		if elements := d.elements.Load(); elements != nil {
			nodes[d.node] = elementsNode(d.node, elements)
		} else if s.fills {
			nodes[d.node] = s.keeping(d.node, firstDrawKey-i, true)
		}
	}
	return nodes
}

// noteNewDraws is for a job that goes on from earlier rounds.
func (s *segment) noteNewDraws() {
	for _, d := range s.draws {
		if d.elements.Load() == nil {
			s.note("the loop's body uses a stream from outside, which is computed anew: "+
				"later rounds may get other elements from its %s than earlier ones did", d.node.Label)
		}
	}
}
