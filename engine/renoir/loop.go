package renoir

import (
	"maps"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// Iterate runs a loop of at most max rounds, each of which takes the output of the round before.
// It takes a state to start from, and four functions:
//
//	body        func(s *Stream, state *S) *Stream
//	localFold   func(delta *D, x T)
//	globalFold  func(state *S, delta D)
//	cond        func(state *S) bool
//
// The body is called once, to build the loop, and keeps the element type. The functions that it
// gives to operators may read *state, which changes only between rounds. In a round, each replica
// folds its output into a zero delta; globalFold applies the deltas of those that had output, in
// replica order; then cond may change the state, and stops the loop by returning false.
//
// The stream states has the state after each round, and items has the last round's output.
// The options are [DeltaInit], [MergeDeltas], [SumDeltas], [KeepState] and [Keep].
//
//	states, items := renoir.Range(0, 3).Iterate(3, 0,
//		func(s *renoir.Stream, state *int) *renoir.Stream {
//			return s.Map(func(n int) int { return n + 10 })
//		},
//		func(delta *int, n int) { *delta += n },
//		func(state *int, delta int) { *state += delta },
//		func(state *int) bool { return true },
//	) // 33 96 189, and 30 31 32
func (s *Stream) Iterate(max int, init, body, localFold, globalFold, cond any, options ...Option) (states, items *Stream) {
	l := s.call("Iterate").newLoop(max, init, body)
	l.takeOptions(options, "DeltaInit", "MergeDeltas", "SumDeltas", "KeepState", "Keep")
	states, items = l.streams(l.build(func(l *loopCall) experiment.LoopNodes {
		input := l.withoutStamps(l.in)
		head := l.serving(plan.Feeds, input, op.Feed)
		output := l.callBody(head)
		if output.Value != input.Value {
			l.refuse("feeds each round's output to the next, so its body must return a stream of %s, not of %s; "+
				"Replay takes a body that changes the type", gotype.Name(input.Value), gotype.Name(output.Value))
		}
		leader := l.leader(output, localFold, globalFold, cond)
		shelf := l.shelve(l.keepingOrder(output, head.Replication), head.Replication)
		l.close(leader, shelf)
		return experiment.LoopNodes{Items: l.items(shelf), Head: head, Feedback: shelf}
	}))
	if max == 0 {
		return states, s
	}
	return states, items
}

// Replay is like Iterate, but every round takes the original input, which is read once.
// So the body may change the element type, here to U:
//
//	body        func(s *Stream, state *S) *Stream
//	localFold   func(delta *D, x U)
//	globalFold  func(state *S, delta D)
//	cond        func(state *S) bool
//
// It also takes the option [MiniBatches]. This finds the mean of a stream by gradient descent:
//
//	steps, _ := values.Replay(20, 0.0,
//		func(s *renoir.Stream, w *float64) *renoir.Stream {
//			return s.Map(func(x float64) float64 { return *w - x })
//		},
//		func(d *Mean, slope float64) { d.Sum += slope; d.N++ },
//		func(w *float64, d Mean) { *w -= 0.5 * d.Sum / d.N },
//		func(*float64) bool { return true },
//		renoir.MergeDeltas(func(a *Mean, b Mean) { a.Sum += b.Sum; a.N += b.N }),
//	)
func (s *Stream) Replay(max int, init, body, localFold, globalFold, cond any, options ...Option) (states, items *Stream) {
	l := s.call("Replay").newLoop(max, init, body)
	l.takeOptions(options, "DeltaInit", "MergeDeltas", "SumDeltas", "KeepState", "Keep", "MiniBatches")
	nodes := l.build(func(l *loopCall) experiment.LoopNodes {
		head := l.replayHead()
		output := l.callBody(head)
		leader := l.leader(output, localFold, globalFold, cond)
		// Only a job that wants the items pays for keeping each round's output.
		shelf := l.shelve(output, output.Replication)
		shelf.Optional = true
		l.close(leader, shelf)
		return experiment.LoopNodes{Items: l.items(shelf), Head: head}
	})
	states, items = l.streams(nodes)
	if max == 0 {
		return states, newStream(plan.Empty(l.name, l.at, nodes.Items.Output))
	}
	return states, items
}

// A loopCall builds a loop's nodes.
type loopCall struct {
	*call
	loop  *plan.Loop
	body  reflect.Value
	given map[string]any // options
}

// newLoop binds S.
func (c *call) newLoop(rounds int, init, body any) *loopCall {
	c.atLeast(0, rounds, "a number of rounds")
	c.types["Stream"] = reflect.TypeFor[Stream]()
	fn, _ := c.argument("body", body, "func(*Stream, *S) *Stream")
	c.explain("S", "the state is")
	return &loopCall{call: c, loop: plan.NewLoop(c.name, c.at, c.initial(init, "S"), rounds), body: fn}
}

func (l *loopCall) takeOptions(options []Option, allowed ...string) {
	l.given = l.options(options, allowed...)
	_, l.loop.KeepsState = l.given["KeepState"]
}

// build calls makeNodes, and does so again for a fork if the body would then build other operators.
func (l *loopCall) build(makeNodes func(*loopCall) experiment.LoopNodes) experiment.LoopNodes {
	before := *l.call
	before.scope, before.types, before.causes = scope{}, maps.Clone(l.types), slices.Clone(l.causes)
	nodes := makeNodes(l)
	nodes.Loop, nodes.KeepIn = l.loop, l.keepFolder(l.given)
	if len(l.scope.bodies) > 0 {
		return nodes
	}
	code := experiment.Current().Code()
	built := capture.BodyFingerprint(code, l.body)
	nodes.Today = func() experiment.LoopNodes {
		if maps.Equal(capture.BodyFingerprint(code, l.body), built) {
			return nodes
		}
		c := before
		c.types, c.causes = maps.Clone(c.types), slices.Clone(c.causes)
		again := &loopCall{&c, plan.NewLoop(l.name, l.at, l.loop.Init, l.loop.Max), l.body, l.given}
		again.loop.KeepsState = l.loop.KeepsState
		return again.build(makeNodes)
	}
	return nodes
}

// serving returns a node that helps to run the loop. Those that use a shelf use the first.
func (l *loopCall) serving(role plan.Role, from *plan.Node, operator *op.Operator) *plan.Node {
	n := l.after(from, operator)
	n.Serves, n.Role, n.Params = l.loop, role, flow.Encode(0)
	return n
}

// withoutStamps drops timestamps, which mean nothing from one round to the next.
func (l *loopCall) withoutStamps(n *plan.Node) *plan.Node {
	if !n.Stamped {
		return n
	}
	return minor(unstamped(l.after(n, op.Pass)))
}

// runBody checks the loop's body, and returns what it makes of the arguments.
func (l *loopCall) runBody(arguments ...reflect.Value) (result any) {
	var enclosing []reflect.Value
	for _, outer := range l.scope.bodies {
		enclosing = append(enclosing, outer.State)
	}
	check(capture.CheckBody(experiment.Current().Code(), l.body, enclosing))
	l.loop.State.Elem().Set(flow.DeepCopy(l.loop.Init))
	inner := l.scope
	inner.bodies = append(slices.Clip(inner.bodies), l.loop)
	inner.run(func() { result = l.body.Call(arguments)[0].Interface() })
	return result
}

func (l *loopCall) callBody(head *plan.Node) *plan.Node {
	output := l.runBody(reflect.ValueOf(newStream(head)), l.loop.State).(*Stream)
	if output.node() == nil {
		l.refuse("needs a stream from its body, which returned nil")
	}
	return l.withoutStamps(output.node())
}

// leader returns the node that folds the body's output into the state.
func (l *loopCall) leader(output *plan.Node, localFold, globalFold, cond any) *plan.Node {
	l.bind("U", output.Value, "the body returns a stream of")
	localFn, _ := l.argument("local fold", localFold, "func(*D, U)")
	l.explain("D", "the local fold makes")
	globalFn, _ := l.argument("global fold", globalFold, "func(*S, D)")
	condFn, _ := l.argument("condition", cond, "func(*S) bool")

	init, ok := l.given["DeltaInit"]
	if !ok {
		init = withEmptyMaps(l.element("D")).Interface()
	}
	deltas := l.folding(init, localFn, output, op.Fold, "D", "U")
	deltas.Label, deltas.Serves, deltas.Role = l.name+"'s local fold", l.loop, plan.Inside

	leader := l.serving(plan.Leads, deltas, op.Lead).Across(flow.InOrder, plan.One)
	leader.Label, leader.Funcs, leader.Inits = l.name+"'s global step", []reflect.Value{globalFn, condFn}, deltas.Inits
	leader.Value, leader.Ordered, leader.Endless = l.types["S"], true, false
	if _, ok := l.given["SumDeltas"]; ok {
		l.checkSummable(deltas.Inits[0])
		leader.Operator = op.LeadSumming
	}
	if merge, ok := l.given["MergeDeltas"]; ok {
		mergeFn, _ := l.argument("option MergeDeltas", merge, "func(*D, D)")
		l.checkNeutral(deltas.Inits[0], mergeFn)
		leader.Funcs = append(leader.Funcs, mergeFn)
	} else if leader.Operator == op.Lead {
		l.checkUncounted(deltas.Inits[0], globalFn)
	}
	return leader
}

// checkUncounted refuses a DeltaInit that the global fold would count once for each replica: one that changes
// the state at its second use, although a zero delta does not. A fold with effects is not tried.
func (l *loopCall) checkUncounted(init, globalFold reflect.Value) {
	if isEmpty(init) {
		return
	}
	tried, err := capture.Capture(experiment.Current().Code(), capture.Request{Funcs: []reflect.Value{globalFold}})
	if err != nil || tried.Facts[0].Effects || tried.Facts[0].Prints || tried.Facts[0].Nondeterministic {
		return
	}
	counts := func(delta reflect.Value) bool {
		state := flow.DeepCopy(l.loop.Init)
		var after [2]uint64
		for i := range after {
			if Try(func() { globalFold.Call([]reflect.Value{state.Addr(), flow.DeepCopy(delta)}) }) != nil {
				return false // no round applies a delta that has seen no element
			}
			after[i] = codec.TypeOf(state.Type()).HashContent(state.Addr().UnsafePointer())
		}
		return after[0] != after[1]
	}
	if counts(init) && !counts(withEmptyMaps(init.Type())) {
		l.refuse("starts from DeltaInit on every replica, so the global fold would count %s once for each core; "+
			"start from a neutral value, such as 0 for a sum, and add the rest in the condition", flow.Show(init))
	}
}

// withEmptyMaps returns a zero value, except that it is an empty map, or has such in its fields.
func withEmptyMaps(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	fillMaps(v)
	return v
}

func fillMaps(v reflect.Value) {
	switch t := v.Type(); {
	case t.Kind() == reflect.Map:
		reflection.Exposed(v).Set(reflect.MakeMap(t)) // the field may be lower-case
	case t.Kind() == reflect.Array && codec.NeedsCopy(t):
		for i := range v.Len() {
			fillMaps(v.Index(i))
		}
	case t.Kind() == reflect.Struct && codec.NeedsCopy(t):
		for i := range v.NumField() {
			fillMaps(v.Field(i))
		}
	}
}

// keepingOrder moves an output that has an order, such as a sorted one, to other replicas without losing it.
func (l *loopCall) keepingOrder(output *plan.Node, to plan.Replication) *plan.Node {
	if output.Replication == to || !output.Ordered && output.Replication != plan.One {
		return output
	}
	dealt := minor(l.after(output, op.Deal)).Gathered()
	dealt.Key = reflect.TypeFor[uint64]()
	shares := minor(l.exchange(dealt, flow.ByNumber, to))
	shares.Key, shares.Ordered = nil, true
	return shares
}

// shelve returns a node that keeps each round's output on the given replicas.
func (l *loopCall) shelve(output *plan.Node, on plan.Replication) *plan.Node {
	shelf := minor(l.serving(plan.Shelves, output, op.Shelve))
	if output.Replication != on {
		shelf.Across(flow.Spread, on).Inputs[0] = plan.Toward(output, on)
	}
	return shelf
}

// close completes the loop. The leader waits for the shelves to be filled, and takes the metrics.
func (l *loopCall) close(leader *plan.Node, shelves ...*plan.Node) {
	for _, shelf := range shelves {
		leader.Inputs = append(leader.Inputs, plan.Input{From: shelf, Route: flow.Spread})
	}
	for _, lasting := range l.loop.Lasting { // they must run in every round, even on a branch that leads only to a Tap
		empty := minor(l.after(lasting.Node, op.Empty))
		leader.Inputs = append(leader.Inputs, plan.Input{From: empty, Route: flow.Spread})
	}
	for _, metric := range l.loop.Metrics {
		leader.Inputs = append(leader.Inputs, plan.Input{From: metric.Node, Route: flow.InOrder})
	}
	l.loop.Leader, leader.StatesOf = leader, l.loop
}

// items returns what is on a shelf when the loop has ended.
func (l *loopCall) items(shelf *plan.Node) *plan.Node {
	n := l.serving(plan.After, shelf, op.Unshelve)
	n.Label, n.Inputs, n.Params, n.Endless = l.name+"'s items", nil, shelf.Params, false
	return n
}

// streams returns a closed loop's streams. The loop keeps a record,
// unless it is in another's body and so runs anew in each round of that.
func (l *loopCall) streams(nodes experiment.LoopNodes) (states, items *Stream) {
	if len(l.scope.bodies) == 0 {
		recorder := experiment.NewRecorder(&nodes)
		return newStream(recorder.States()), newStream(recorder.Items())
	}
	if l.loop.Max > 0 {
		return newStream(l.loop.Leader), newStream(nodes.Items)
	}
	none := plan.Empty(l.name, l.at, l.loop.Leader.Output)
	none.StatesOf = l.loop
	return newStream(none), nil
}
