package flow

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// Failures beyond a limit.
//
// Replicas work in batches and side by side, so they meet elements that a Limit
// will never take. Whether such an element fails the job must not depend on the
// cores or on timing. So a replica that leads straight to a Limit does not fail
// at once. It first emits what it made of the elements before the bad one, and
// if that fills its own Limit, it is done. Otherwise it tells the Limit that
// gathers all replicas in order that it is stuck, and waits. Either that one
// fills up and refuses its input, or it comes to the end of what this replica
// has sent and demands more. Only then does the job fail.

// Flags of Data and Refuse messages.
const (
	flagEnd    = 1 // Data: the sender's round is over
	flagStuck  = 2 // Data: the sender has failed
	flagDemand = 1 // Refuse: a stuck sender's next element is needed
)

// fail ends the job, unless the element at fault turns out not to be needed. Then it does not return.
func (r *replica) fail(at *Context, failure Failure) {
	if limit := r.limitAfter(at); limit != nil {
		at.salvage()
		r.attend()
		if len(limit.outputs) == 1 {
			if s, ok := limit.outputs[0].to.(*sender); ok && s.router.route == InOrder {
				s.awaitDemand()
			}
		}
	} else {
		r.deliverBefore(at)
	}
	r.job.fail(failure)
}

// deliverBefore hands what was made before a failure to a node that
// Publishes, if all that the replica does leads there.
// Only the first replica does so: a later one's elements might never get their turn.
func (r *replica) deliverBefore(at *Context) {
	if r.index > 0 || len(r.loops) > 0 {
		return
	}
	for _, stage := range r.stages {
		if stage.id > at.id && stage.node.Publishes {
			at.salvage()
			return
		}
		if len(stage.outputs) != 1 {
			return
		}
		s, isLast := stage.outputs[0].to.(*sender)
		if isLast && r.job.spec.Nodes[s.outlets[0].node].Publishes && s.router.route != Spread {
			at.salvage()
			s.awaitDemand()
		}
	}
}

// limitAfter returns the first stage after c that limits, if all that the replica does leads there.
func (r *replica) limitAfter(c *Context) *Context {
	i := slices.IndexFunc(r.stages, func(stage *Context) bool { return stage.id > c.id && stage.operator.Limits })
	branches := func(stage *Context) bool { return len(stage.outputs) != 1 }
	if i < 0 || len(r.loops) > 0 || slices.ContainsFunc(r.stages[:i], branches) {
		return nil
	}
	return r.stages[i]
}

// salvage emits what a failing operator has made of the elements before At.
func (c *Context) salvage() {
	c.replica.active = c
	c.flushEmitters()
	if c.operator.Salvage != nil && c.input != nil && c.At > 0 {
		good := c.input.Slice(0, c.At)
		c.input = &good
		c.operator.Salvage(good.Len())
	}
}

// awaitDemand does not return if the only receiver refuses instead.
func (s *sender) awaitDemand() {
	s.flushAll(false)
	o := s.outlets[0]
	if o.local != nil {
		o.local.post(message{port: o.port, sender: o.sender, stuck: true})
	} else {
		s.from.job.send(o.host, wire.Data, o.append(nil, flagStuck))
	}
	o.owner.await(o.demanded.Load)
}

func (o *outlet) demand() {
	o.demanded.Store(true)
	o.owner.wake()
}

// demandNext lets the stuck sender whose turn it is fail the job.
func (p *port) demandNext() {
	if o := p.outlets[p.turn]; o != nil {
		o.demand()
	} else {
		p.tell(p.turn, wire.Refuse, flagDemand)
	}
}
