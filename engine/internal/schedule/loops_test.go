package schedule_test

import (
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func loopOf(spec *flow.Spec, label string) int { return spec.Blocks[node(spec, label).Block].Loop }

// withSide returns a loop whose body also calls a closure on a stream from outside.
func (f *fixture) withSide(facts capture.Facts) *plan.Node {
	input := source[int]()
	return sink(loop("a", input, func(feed *plan.Node, l *plan.Loop) *plan.Node {
		side := f.call(input, "side", facts)
		side.Bodies = []*plan.Loop{l}
		merged := feed.Then("merge", nowhere)
		merged.Inputs = append(merged.Inputs, plan.Input{From: side})
		return merged
	}))
}

func TestWorkOnOutsideStreamsRunsOnceUnlessItReadsTheState(t *testing.T) {
	f := newFixture(t)
	spec := f.spec(f.withSide(capture.Facts{}))
	f.equal("blocks", blocks(spec), "source,side@112 a.feed@112 merge@112 a.leader@1 sink@0")
	f.equal("loops", []int{loopOf(spec, "side"), loopOf(spec, "merge"), loopOf(spec, "sink")}, "[-1 0 -1]")
	f.equal("the leader exits", node(spec, "a.leader").Exits, true)

	f.equal("reading the state", loopOf(f.spec(f.withSide(capture.Facts{States: []int{0}})), "side"), 0)
	f.unanalysed = true
	f.equal("if that is not known", loopOf(f.spec(f.withSide(capture.Facts{})), "side"), 0)
}

func TestALoopNestsOnlyIfItNeedsTheOuterOne(t *testing.T) {
	f := newFixture(t)
	for _, needsOuter := range []bool{true, false} {
		input := source[int]()
		root := sink(loop("outer", input, func(feed *plan.Node, _ *plan.Loop) *plan.Node {
			if needsOuter {
				input = feed
			}
			return loop("inner", input, func(feed *plan.Node, _ *plan.Loop) *plan.Node { return feed })
		}))
		spec := f.specWith(schedule.Settings{Layout: twoMachines, ReportRounds: true}, root)
		f.equal("the outer loop's parent", spec.Loops[0].Parent, flow.None)
		f.equal("nested", spec.Loops[1].Parent == 0, needsOuter)
		f.equal("reported", []bool{spec.Loops[0].Reported, spec.Loops[1].Reported}, []bool{true, !needsOuter})
	}
}

func TestAStreamOfALoopsBodyIsRefusedOutsideIt(t *testing.T) {
	f := newFixture(t)
	var escaped *plan.Node
	loop("Iterate", source[int](), func(feed *plan.Node, _ *plan.Loop) *plan.Node {
		escaped = f.pure(feed, "body")
		return escaped
	})
	_, err := f.trySchedule(sink(escaped))
	if err == nil || !strings.Contains(err.Error(), "belongs to the body of Iterate") {
		t.Errorf("got %v", err)
	}
}

func TestAnEffectInALoopLeavesAllItsRoundsUntried(t *testing.T) {
	f := newFixture(t)
	input := source[int]()
	input.Size = 100
	root := sink(loop("a", f.pure(input, "outside"), func(feed *plan.Node, _ *plan.Loop) *plan.Node {
		return f.call(f.pure(feed, "before"), "effect", capture.Facts{Effects: true, Loops: true})
	}))
	f.equal("untried", f.schedule(root).Untried(), schedule.Untried{Any: true, Loops: true, Calls: 2000, Rounds: 10})
}

func TestTheGraphIsTheSameInEveryMode(t *testing.T) {
	f := newFixture(t)
	root := sink(loop("a", source[int](), func(feed *plan.Node, _ *plan.Loop) *plan.Node {
		return f.call(shuffle(feed), "bound", capture.Facts{Bound: true})
	}))
	const want = `block 1 (Unlimited, 3 replicas): source
  forward -> block 2
| block 2 (Unlimited, 3 replicas): a.feed
|   shuffle -> block 3
| block 3 (Unlimited, 3 replicas, session-bound): shuffle, bound
|   deltas -> block 4
| block 4 (One, 1 replica): a.leader
|   state -> block 2, next round
|   forward -> block 5
block 5 (One, 1 replica): sink`
	for _, layout := range []schedule.Layout{twoMachines, {{Name: "here", Cores: 3}}} {
		graph, err := f.schedule(root).Graph(layout)
		if err != nil {
			t.Fatal(err)
		}
		f.equal("graph", graph, want)
	}
}
