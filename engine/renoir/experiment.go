package renoir

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Loop is the record of one run of a loop. It never changes. Shown, it gives its table of rounds.
//
//	loop := states.Loop()
//	loop.Diff(3, 4)
type Loop experiment.Labelled

// A Change is a part of a loop's state that differs between two rounds: its Path, and as text
// what it went From and To.
//
//	loop.Diff(3, 4)[0] // Centres[0].X: 1.5 -> 1.25
type Change = record.Change

// Loop returns the record of the loop whose states the stream is. It runs the loop, unless that has
// finished before with the same captured values, functions, input and replicas.
//
//	loop := states.Loop()
//	fmt.Println(loop.Rounds(), loop.Stop())
func (s *Stream) Loop() *Loop {
	r, err := s.call("Loop").record()
	check(err)
	return (*Loop)(r.Labelled())
}

func (c *call) record() (*experiment.Record, error) {
	recorder := experiment.RecorderOf(c.in)
	c.outsideExecute()
	switch {
	case recorder == nil && c.in.StatesOf != nil:
		c.refuse("finds no record: a loop in the body of another keeps none")
	case recorder == nil:
		c.refuse("needs the states that Iterate or Replay returns; this is another stream of %s",
			gotype.Name(c.in.Value))
	}
	return experiment.Current().Record(recorder)
}

// LastLoop returns the record of the loop that ran last, also if it failed or was interrupted.
//
//	states, items := renoir.LastLoop().Continue(100)
func LastLoop() *Loop {
	r, err := experiment.Current().LastRecord()
	check(err)
	if r == nil {
		newCall("LastLoop").refuse("finds no loop: none has run yet")
	}
	return (*Loop)(r.Labelled())
}

// LoadLoop reads the file that Save wrote for a loop whose state has the type of like.
// The result has the states and timings, to look at and compare.
//
//	earlier := renoir.LoadLoop("descent.jsonl", Model{})
func LoadLoop(path string, like any, options ...Option) *Loop {
	c := newCall("LoadLoop")
	c.options(options)
	if like == nil {
		c.refuse("takes a value of the state's type after the path, such as Model{}; this is nil")
	}
	if bucket.IsAddress(path) {
		c.refuse("takes a file on this machine; this is %s", bucket.Shown(path))
	}
	c.types["S"] = reflect.TypeOf(like)
	r, err := experiment.Current().LoadRecord(path, c.element("S"))
	if err != nil {
		c.refuse("cannot read %s: %w", path, err)
	}
	return (*Loop)(r.Labelled())
}

// Tap names this point in a loop's body, for the record's Tapped. It changes nothing, and costs nothing until then.
//
//	return s.Map(gradient).Tap("gradients").Map(clip)
func (s *Stream) Tap(name string) *Stream {
	c := s.call("Tap")
	if len(c.scope.bodies) == 0 {
		return s
	}
	loop := c.scope.bodies[0]
	if _, taken := loop.Taps[name]; taken {
		c.refuse("has given the name %q to another point in this loop", name)
	}
	if loop.Taps == nil {
		loop.Taps = map[string]*plan.Node{}
	}
	loop.Taps[name] = c.in
	if len(c.scope.bodies) > 1 {
		loop.Taps[name] = nil
	}
	return s
}

func (l *Loop) labelled() *experiment.Labelled { return (*experiment.Labelled)(l) }
func (l *Loop) record() *experiment.Record     { return l.labelled().Record() }

type recordCall struct {
	*call
	*experiment.Record
}

func (l *Loop) call(name string) recordCall {
	c := newCall(name)
	if l.record() == nil {
		c.refuse("needs a loop that Loop, LastLoop, Sweep or LoadLoop has returned; this one is nil or was never set")
	}
	c.bind("S", l.record().StateType(), "the state is")
	return recordCall{c, l.record()}
}

func (c recordCall) round(round, first int) {
	if round < first || round > c.Rounds() {
		c.refuse("takes a round from %d to %d, the last that this loop finished; this is %d", first, c.Rounds(), round)
	}
}

func (c recordCall) state(round int) reflect.Value {
	c.round(round, 0)
	state, err := c.State(round)
	check(err)
	return state
}

func (c recordCall) runnable() {
	if err := c.Runnable(); err != nil {
		c.refuse("cannot run rounds again: %w", err)
	}
}

// Rounds returns the number of rounds that the loop finished.
//
//	loop.State(loop.Rounds(), &final)
func (l *Loop) Rounds() int { return l.call("Rounds").Rounds() }

// Stop says why the loop ended: "condition", "max", "interrupted" or "failed".
// It is "running" for the rounds so far of a [Job].
//
//	converged := loop.Stop() == "condition"
func (l *Loop) Stop() string { return l.call("Stop").Stop() }

// String sums the record up in a line.
//
//	loop.String() // "loop of Model: 20 rounds, stopped by max"
func (l *Loop) String() string {
	if l.record() == nil {
		return "no loop"
	}
	return fmt.Sprintf("loop of %s: %s", gotype.Name(l.record().StateType()), l.record().Summary())
}

// State sets a variable, given as a *S, to the state after a round. Round 0 is the initial state.
//
//	var model Model
//	loop.State(7, &model)
func (l *Loop) State(round int, target any) {
	c := l.call("State")
	c.target(target, "*S", c.StateType().AssignableTo).Set(c.state(round))
}

// Diff lists the parts of the state that differ between two rounds.
//
//	for _, change := range loop.Diff(6, 7) {
//		fmt.Println(change.Path, change.From, change.To)
//	}
func (l *Loop) Diff(a, b int) []Change {
	c := l.call("Diff")
	return record.Diff(c.state(a), c.state(b))
}

// Items returns the body's output in a round. If that was not kept, it is computed again from a checkpoint,
// with the values captured then. For round 0 it is Iterate's input, and empty for Replay.
//
//	loop.Items(7).Filter(func(p Tagged) bool { return p.Cluster == 2 })
func (l *Loop) Items(round int) *Stream {
	c := l.call("Items")
	c.runnable()
	c.round(round, 0)
	return newStream(c.Items(c.name, c.at, round))
}

// Tapped returns what passed a point that Tap has named, in a round. It is computed again like Items.
//
//	loop.Tapped("gradients", 7)
func (l *Loop) Tapped(name string, round int) *Stream {
	c := l.call("Tapped")
	c.runnable()
	c.round(round, 1)
	taps := c.Taps(round)
	tap, named := taps[name]
	switch {
	case len(taps) == 0:
		c.refuse("finds no point named %q: the loop's body does not call Tap", name)
	case !named:
		names := slices.Sorted(maps.Keys(taps))
		c.refuse("finds no point named %q: the loop's body has %s", name, strings.Join(names, ", "))
	case tap == nil:
		c.refuse("cannot look at %q, which is in an inner loop", name)
	}
	return newStream(c.Tapped(c.name, c.at, tap, round))
}

// Continue returns the streams of a loop that runs up to so many rounds more, with the values that this
// one captured. Its states start with the recorded ones. A loop that its condition has stopped gets no more rounds.
//
//	more, items := loop.Continue(10)
func (l *Loop) Continue(rounds int, options ...Option) (states, items *Stream) {
	c := l.call("Continue")
	c.options(options)
	c.runnable()
	c.atLeast(0, rounds, "a number of rounds")
	recorder, err := l.labelled().Continue(rounds)
	check(err)
	return newStream(recorder.States()), newStream(recorder.Items())
}

// Fork is like Continue, but goes on from the end of any round, with the values and functions of the moment
// of its call, and from another state unless that is nil. The rounds up to there stay as recorded.
//
//	rate = 0.01
//	calmer, _ := loop.Fork(6, nil, 20)
func (l *Loop) Fork(round int, state any, rounds int, options ...Option) (states, items *Stream) {
	c := l.call("Fork")
	c.options(options)
	c.runnable()
	c.atLeast(0, rounds, "a number of rounds")
	start := c.state(round)
	if state != nil {
		start = c.initial(state, "S")
	}
	recorder, err := l.labelled().Fork(round, start, rounds)
	check(err)
	return newStream(recorder.States()), newStream(recorder.Items())
}

// Save writes the state, the metrics and the time of each round as JSON Lines, for LoadLoop or for pandas.
//
//	loop.Save("descent.jsonl")
func (l *Loop) Save(path string, options ...Option) {
	c := l.call("Save")
	c.options(options)
	if err := c.Save(path); err != nil {
		c.refuse("cannot write %s: %w", path, err)
	}
}

// Release frees the elements that the record keeps. Its states stay, and what needs elements computes them again.
//
//	loop.Release()
func (l *Loop) Release() { l.call("Release").Release() }
