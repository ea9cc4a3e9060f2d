package experiment

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// The results of a loop.
type (
	loopStates struct{ *Recorder }
	loopItems  struct{ *Recorder }
)

// States returns the node that stands for the loop's states. Only Explain looks behind it.
func (rec *Recorder) States() *plan.Node {
	n := following(rec.loop.Loop.Leader, op.Pass)
	n.StatesOf, n.Result = rec.loop.Loop, loopStates{rec}
	return n
}

// RecorderOf returns nil unless States has made the node.
func RecorderOf(n *plan.Node) *Recorder {
	states, _ := n.Result.(loopStates)
	return states.Recorder
}

// Items returns the node that stands for the output of the loop's last round.
func (rec *Recorder) Items() *plan.Node {
	n := *rec.loop.Items
	n.Result = loopItems{rec}
	return &n
}

// bytesPerBatch bounds a batch of states, since each may be a whole model.
const bytesPerBatch = 256 << 10

func (l loopStates) source(q *request, like *plan.Node) (*plan.Node, error) {
	r, err := l.ensure(q, false)
	if err != nil {
		return nil, err
	}
	n := plan.Empty(r.loop.Loop.Label+"'s states", like.At, like.Output)
	n.Operator, n.Size, n.Recorded = nil, int64(r.Rounds()), true
	n.Local = func(c *flow.Context) flow.Operator {
		return flow.Operator{Run: func() {
			b := c.Shape().New()
			size := min(c.BatchSize(), max(1, bytesPerBatch/max(1, r.largestState())))
			for first := 1; first <= r.Rounds(); first += b.Len() {
				b.Reset()
				c.Check(r.readStates(&b.Values, first, min(first+size-1, r.Rounds())))
				c.Emit(b)
			}
		}}
	}
	if holdsInterface(n.Value) {
		all := batch.NewColumn(batch.TypeOf(n.Value))
		err = r.readStates(&all, 1, r.Rounds())
		n.Holds = []reflect.Value{all.Reflect()}
	}
	if q.background != nil && r.promised != nil {
		n.Holds = append(n.Holds, anyValueOf(n.Value))
	}
	return withVersion(n, r.serial), failureOf(like, err)
}

func (l loopItems) source(q *request, like *plan.Node) (*plan.Node, error) {
	r, err := l.ensure(q, true)
	if err != nil {
		return nil, err
	}
	if q.background != nil && r.promised != nil {
		n := elementsNode(like, r.promised)
		n.Holds = append(n.Holds, anyValueOf(n.Value))
		return withVersion(n, r.serial), nil
	}
	n, err := r.outputNode(q, like, r.Rounds())
	if err != nil {
		return nil, failureOf(like, err)
	}
	return withVersion(n, r.serial), nil
}

// anyValueOf returns what stands, in a node's Holds, for values that are yet to be made.
func anyValueOf(t reflect.Type) reflect.Value {
	return reflect.Zero(reflect.ChanOf(reflect.BothDir, reflect.PointerTo(t)))
}

// withVersion lets the loops that read a new source tell it from one of another run.
func withVersion[Number int | int64](n *plan.Node, version Number) *plan.Node {
	n.Versions = map[string]string{"input from " + n.Label: fmt.Sprint(version)}
	return n
}

// Items returns a node with the output of a round. For round 0 that is Iterate's input.
func (r *Record) Items(label string, at linkage.Position, round int) *plan.Node {
	n := plan.Empty(label, at, r.owner(round).loop.Items.Output)
	n.Result = &computedOnce{compute: func(q *request) (*plan.Node, error) { return r.outputNode(q, n, round) }}
	return n
}

// Tapped returns a node with what passed one of the body's nodes in a round.
func (r *Record) Tapped(label string, at linkage.Position, tap *plan.Node, round int) *plan.Node {
	n := plan.Empty(label, at, tap.Output)
	n.Result = &computedOnce{compute: func(q *request) (*plan.Node, error) {
		elements, err := r.owner(round).tapped(q, tap, round)
		if err != nil {
			return nil, err
		}
		return elementsNode(n, elements), nil
	}}
	return n
}

// Taps returns the nodes that Tap has marked in the body that ran a round.
func (r *Record) Taps(round int) map[string]*plan.Node { return r.owner(round).loop.Loop.Taps }

// computedOnce is a result that gives the same elements to all who use it.
type computedOnce struct {
	compute func(*request) (*plan.Node, error)

	mu       sync.Mutex
	computed *plan.Node
}

func (c *computedOnce) source(q *request, n *plan.Node) (_ *plan.Node, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.computed == nil {
		c.computed, err = c.compute(q)
	}
	return c.computed, failureOf(n, err)
}

// outputNode returns a source of a round's output.
func (r *Record) outputNode(q *request, like *plan.Node, round int) (*plan.Node, error) {
	if round == 0 && r.loop.Feedback == nil && r.loop.Head != nil {
		return plan.Empty(like.Label, like.At, like.Output), nil
	}
	elements, err := r.owner(round).outputOf(q, round)
	if err != nil {
		return nil, err
	}
	return elementsNode(like, elements), nil
}

// elementsNode returns a source of kept elements, in the place of a node.
func elementsNode(like *plan.Node, elements *record.Elements) *plan.Node {
	n := plan.Empty(like.Label, like.At, like.Output)
	n.Operator, n.Local, n.Recorded = nil, elements.Source, true
	n.Size, n.Holds = elements.Len(), []reflect.Value{elements.Samples()}
	if like.Grouped && like.Key != nil { // the job may have other replicas than those that made them
		return following(n, op.Pass).Across(flow.ByKey, plan.Unlimited)
	}
	return n
}
