package driver

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// States returns the node that stands for the loop's states. Only Explain looks behind it.
func (rec *Recorder) States() *plan.Node {
	leader := rec.loop.Loop.Leader
	n := following(leader, op.Pass)
	n.StatesOf, n.Recorder = rec.loop.Loop, rec
	n.Prepare = func(ctx context.Context, n *plan.Node) error {
		r, err := rec.ensure(ctx, Current(), false)
		if err != nil {
			return plan.Verbatim(err)
		}
		return r.becomeStates(n)
	}
	return n
}

// Items returns the node that stands for the output of the loop's last round.
func (rec *Recorder) Items() *plan.Node {
	n := *rec.loop.Items
	n.Prepare = func(ctx context.Context, n *plan.Node) error {
		r, err := rec.ensure(ctx, Current(), true)
		if err != nil {
			return plan.Verbatim(err)
		}
		err = r.becomeOutput(ctx, n, r.Rounds())
		// Replay's items were left for later on a guess. That must not cost the user the loop's result.
		if m, ok := errors.AsType[*mismatch](err); ok && rec.loop.Feedback == nil && m.elements != nil {
			r.driver.observer.Note(m.summary() + "; so these items are of a second run of that round")
			*n, err = *elementsNode(n, m.elements), nil
		}
		n.Params = flow.Encode(r.serial) // so that loops which read it notice a new run
		return err
	}
	return &n
}

// Items returns a node with the output of a round. For round 0 that is Iterate's input.
func (r *Record) Items(label string, at linkage.Position, round int) *plan.Node {
	return remembering(label, at, r.loop.Items.Output, func(ctx context.Context, n *plan.Node) error { return r.becomeOutput(ctx, n, round) })
}

// Tapped returns a node with what passed one of the body's nodes in a round.
func (r *Record) Tapped(label string, at linkage.Position, tap *plan.Node, round int) *plan.Node {
	return remembering(label, at, tap.Output, func(ctx context.Context, n *plan.Node) error {
		elements, err := r.owner(round).tapped(ctx, tap, round)
		if err == nil {
			*n = *elementsNode(n, elements)
		}
		return err
	})
}

// Taps returns the nodes that Tap has marked in the loop's body.
func (r *Record) Taps() map[string]*plan.Node { return r.loop.Loop.Taps }

// remembering returns a source that is prepared once, so that all who use it see the same elements.
func remembering(label string, at linkage.Position, like plan.Output, prepare func(context.Context, *plan.Node) error) *plan.Node {
	var mu sync.Mutex
	var prepared *plan.Node
	n := plan.Empty(label, at, like)
	n.Prepare = func(ctx context.Context, n *plan.Node) error {
		mu.Lock()
		defer mu.Unlock()
		if prepared == nil {
			if err := prepare(ctx, n); err != nil {
				return err
			}
			prepared = new(*n)
		}
		*n = *prepared
		return nil
	}
	return n
}

func (r *Record) becomeOutput(ctx context.Context, n *plan.Node, round int) error {
	if round == 0 && r.loop.Feedback == nil && r.loop.Head != nil {
		*n = *plan.Empty(n.Label, n.At, n.Output)
		return nil
	}
	elements, err := r.owner(round).outputOf(ctx, round)
	if err == nil {
		*n = *elementsNode(n, elements)
	}
	return err
}

// elementsNode returns a source of kept elements, in the place of a node.
func elementsNode(like *plan.Node, elements *record.Elements) *plan.Node {
	n := plan.Empty(like.Label, like.At, like.Output)
	n.Operator, n.Local, n.Settled, n.Stamped = nil, elements.Source, true, false
	n.Size, n.Holds = elements.Len(), []reflect.Value{elements.Samples()}
	if like.Grouped && like.Key != nil { // the job may have other replicas than those that made them
		n = following(n, op.Pass).Across(flow.ByKey, plan.Unlimited)
		n.Settled = true
	}
	return n
}

func (r *Record) becomeStates(n *plan.Node) error {
	*n = *plan.Empty(r.loop.Loop.Label+"'s states", n.At, n.Output)
	n.Operator, n.Settled, n.Size, n.Params = nil, true, int64(r.Rounds()), flow.Encode(r.serial)
	n.Local = func(c *flow.Context) flow.Operator {
		return flow.Operator{Run: func() {
			b, most := c.Shape().New(), max(1, bytesPerBatch/max(1, r.largestState()))
			for first := 1; first <= r.Rounds(); first += b.Len() {
				b.Reset()
				c.Check(r.readStates(&b.Values, first, min(first+min(c.BatchSize(), most)-1, r.Rounds())))
				c.Emit(b)
			}
		}}
	}
	if !slices.ContainsFunc(linkage.Parts(n.Value), func(t reflect.Type) bool { return t.Kind() == reflect.Interface }) {
		return nil
	}
	all := batch.NewColumn(batch.TypeOf(n.Value))
	err := r.readStates(&all, 1, r.Rounds())
	n.Holds = []reflect.Value{all.Reflect()}
	return err
}

// bytesPerBatch bounds a batch of states, since each may be a whole model.
const bytesPerBatch = 256 << 10
