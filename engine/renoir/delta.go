package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// DeltaIterate runs a loop that keeps one value for each key, and in each round
// works only on those that have changed. It takes two functions:
//
//	body   func(changed *Keyed) *Keyed
//	apply  func(value *V, message M) bool, or func(value *V, message M, known bool) bool
//
// At first all keys count as changed. The body is called once, to build the loop, and turns changed
// keys and values into messages, each under the key that it is for. Then apply gets each message with that
// key's value, and says whether it has changed it. A key that is not known starts from zero.
//
// The loop stops after a round with no change, or after max rounds. The stream states
// has each round's count of changed keys, and values has every key's last value.
//
//	_, labels := vertices.GroupBy(self).DeltaIterate(100,
//		func(changed *renoir.Keyed) *renoir.Keyed {
//			return changed.Unkey(newLabel).Join(edges, vertex, source, offer).GroupBy(vertex).Map(labelOf)
//		},
//		func(label *int, offer int) bool {
//			better := offer < *label
//			*label = min(*label, offer)
//			return better
//		})
func (k *Keyed) DeltaIterate(max int, body, apply any, options ...Option) (states *Stream, values *Keyed) {
	l := k.call("DeltaIterate").newDeltaLoop(max, body)
	l.takeOptions(options, "KeepState")
	initial := l.spreadByKey(l.withoutStamps(l.in))
	table := l.table(initial, l.spreadByKey(l.callDeltaBody(l.serving(plan.Feeds, initial, op.Feed))), apply)

	counts := minor(l.serving(plan.Inside, table, op.Count))
	counts.Value, counts.Key = l.types["S"], nil
	leader := l.serving(plan.Leads, counts, op.LeadDelta).Across(flow.Spread, plan.One)
	leader.Label, leader.Ordered = l.name+"'s count of changes", true

	final := l.serving(plan.After, table, op.FinalValues)
	final.Label, final.Inputs = l.name+"'s values", nil
	final.Funcs = table.Funcs // never called; if apply is session-bound, the values are in the session too
	l.close(leader, l.shelve(table, table.Replication))
	states, items := l.streams(experiment.LoopNodes{Loop: l.loop, Items: final})
	if max == 0 {
		return states, k
	}
	return states, (*Keyed)(items)
}

// newDeltaLoop binds S.
func (c *call) newDeltaLoop(rounds int, body any) *loopCall {
	c.atLeast(0, rounds, "a number of rounds")
	c.types["Keyed"], c.types["S"] = reflect.TypeFor[Keyed](), reflect.TypeFor[int]()
	fn, _ := c.argument("body", body, "func(*Keyed) *Keyed")
	loop := plan.NewLoop(c.name, c.at, c.initial(0, "S"), rounds)
	loop.Hidden = true
	return &loopCall{call: c, loop: loop, body: fn}
}

func (l *loopCall) spreadByKey(from *plan.Node) *plan.Node {
	if from.Grouped {
		return from
	}
	return minor(l.exchange(from, flow.ByKey, plan.Unlimited))
}

// callDeltaBody returns the messages.
func (l *loopCall) callDeltaBody(changed *plan.Node) *plan.Node {
	messages := l.runBody(reflect.ValueOf(newKeyed(changed))).(*Keyed)
	switch {
	case messages.node() == nil:
		l.refuse("needs a keyed stream from its body, which returned nil")
	case messages.node().Key != changed.Key:
		l.refuse("gives each message to the value with its key, so its body must return keys of type %s, not %s",
			gotype.Name(changed.Key), gotype.Name(messages.node().Key))
	}
	return l.withoutStamps(messages.node())
}

// table returns the node that holds the values, and emits those that the messages have changed.
func (l *loopCall) table(initial, messages *plan.Node, apply any) *plan.Node {
	l.bind("M", messages.Value, "the body's messages are")
	fn, form := l.argument("last function", apply, "func(*V, M) bool", "func(*V, M, bool) bool")
	n := l.after(initial, []*op.Operator{op.ApplyMessages, op.ApplyMessagesKnown}[form], "V", "M")
	n.Serves, n.Role, n.Funcs, n.Endless = l.loop, plan.Inside, []reflect.Value{fn}, false
	n.Inputs = append(n.Inputs, plan.Input{From: messages})
	return n
}
