package schedule_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func TestPlaces(t *testing.T) {
	f := newFixture(t)
	layout := schedule.Layout{{Name: "a", Cores: 4, Host: 1}, {Name: "b", Cores: 2, Host: 2}}
	f.equal("replicas", layout.Replicas(), 6)
	f.equal("Unlimited", layout.Places(plan.Unlimited), "[{1 a} {1 a} {1 a} {1 a} {2 b} {2 b}]")
	f.equal("One", layout.Places(plan.One), "[{1 a}]")
	f.equal("Host", layout.Places(plan.PerHost), "[{1 a} {2 b}]")
	f.equal("Limited(3)", layout.Places(plan.Replication{Limit: 3}), "[{1 a} {1 a} {2 b}]")
	f.equal("Limited(9)", layout.Places(plan.Replication{Limit: 9}), layout.Places(plan.Unlimited))
	f.equal("pinned", layout.Places(plan.Replication{Pinned: &[]string{"b", "lost"}}), "[{2 b} {1 lost}]")
}

func TestBlocksAreCutAtExchangesOnly(t *testing.T) {
	f := newFixture(t)
	a := f.pure(source[int](), "a")
	spec := f.spec(sink(f.pure(shuffle(f.pure(a, "b")), "c")), sink(f.pure(a, "branch")))
	f.equal("blocks", blocks(spec), "source,a,b,branch@112 shuffle,c@112 sink@0 sink@0")
	f.equal("sinks", []bool{node(spec, "c").Sink, node(spec, "sink").Sink}, "[false true]")
	f.equal("the last closure", node(spec, "branch").Funcs, []flow.Func{{Index: 3, Lock: flow.None}})
}

func TestANodeWithTwoInputsHeadsABlock(t *testing.T) {
	f := newFixture(t)
	input := source[int]()
	merged := f.pure(input, "a").Then("merge", nowhere)
	merged.Inputs = append(merged.Inputs, plan.Input{From: input})
	head := merged.Then("head", nowhere)
	head.Heads = true
	f.equal("blocks", blocks(f.spec(sink(head))), "source,a@112 merge@112 head@112 sink@0")
}

func TestABoundClosureRunsInTheSessionUnderItsReplicasNames(t *testing.T) {
	f := newFixture(t)
	bound := f.call(source[int](), "bound", capture.Facts{Bound: true, Lock: 3})
	spec := f.spec(sink(f.pure(bound, "after")))
	f.equal("blocks", blocks(spec), "source@112 bound@000 after@112 sink@0")
	f.equal("places", spec.Blocks[1].Places, "[{0 here} {0 here} {0 peer}]")
	f.equal("lock", node(spec, "bound").Funcs[0].Lock, 3)
	f.equal("compilable", f.schedule(sink(bound)).Compilable(), false)
}

func TestALooseExchangeGoesIfBothEndsHaveTheSamePlaces(t *testing.T) {
	f := newFixture(t)
	input := source[int]()
	perHost := input.Then("perHost", nowhere)
	perHost.Inputs[0], perHost.Replication = plan.Toward(input, plan.PerHost), plan.PerHost
	f.equal("with more cores", blocks(f.spec(sink(perHost))), "source@112 perHost@12 sink@0")
	single := schedule.Settings{Layout: schedule.Layout{{Name: "a", Cores: 1, Host: 1}, {Name: "b", Cores: 1, Host: 2}}}
	f.equal("with one each", blocks(f.specWith(single, sink(perHost))), "source,perHost@12 sink@0")
}

func TestTheGateStandsBeforeTheFirstEffect(t *testing.T) {
	f := newFixture(t)
	input := source[int]()
	input.Size = 1000
	effect := f.call(f.pure(input, "before"), "effect", capture.Facts{Effects: true})
	root := sink(f.pure(effect, "after"))
	gated := f.specWith(schedule.Settings{Layout: twoMachines, Gate: true}, root)
	f.equal("on trial", blocks(gated), "source,before@112 effect,after@112(gated) sink@0")
	f.equal("otherwise", blocks(f.spec(root)), "source,before,effect,after@112 sink@0")
	f.equal("the first effect", f.schedule(root).FirstEffect().Label, "effect")
	f.equal("untried", f.schedule(root).Untried(), schedule.Untried{Any: true, Calls: 2000, Rounds: 1})
}

func TestAStreamsBatchingOverridesTheDefault(t *testing.T) {
	f := newFixture(t)
	own := shuffle(source[int]())
	own.Batching = plan.Batching{Size: 5, MaxDelay: time.Second}
	last := f.pure(own, "last").Across(flow.Random, plan.Unlimited)
	spec := f.specWith(schedule.Settings{Layout: twoMachines, Batching: plan.Batching{Size: 100}}, sink(last))
	f.equal("sizes", []int{node(spec, "source").BatchSize, node(spec, "last").BatchSize}, "[100 5]")
	f.equal("bulk by default", node(spec, "shuffle").Inputs[0].Bulk, true)
	f.equal("bulk with its own batching", node(spec, "last").Inputs[0].Bulk, false)
	f.equal("bulk of unknown size", node(f.spec(sink(shuffle(source[string]()))), "shuffle").Inputs[0].Bulk, false)
}

func TestAnEndlessInputIsIndependentUnlessItIsShared(t *testing.T) {
	f := newFixture(t)
	endless := source[int]()
	endless.Endless = true
	root := sink(f.pure(endless, "a"))
	f.equal("alone", node(f.spec(root), "sink").Inputs[0].Independent, true)
	f.equal("shared", node(f.spec(root, sink(endless)), "sink").Inputs[0].Independent, false)
}

func TestAnInitialValueThatCannotBeCopiedIsRefused(t *testing.T) {
	f := newFixture(t)
	fold := f.pure(source[int](), "Fold")
	fold.Inits = []reflect.Value{reflect.ValueOf(make(chan int))}
	_, err := f.schedule(sink(fold)).Spec(schedule.Settings{Layout: twoMachines})
	if err == nil || !strings.HasPrefix(err.Error(), "Fold cannot copy its initial value") {
		t.Errorf("got %v", err)
	}
}

func TestElementsAreCopiedOnlyIfAWriteCouldShow(t *testing.T) {
	writes := capture.Facts{WritesArgument: []bool{true}}
	f := newFixture(t)
	copies := func(roots ...*plan.Node) (labels []string) {
		for _, n := range f.spec(roots...).Nodes {
			if len(n.Inputs) > 0 && n.Inputs[0].Copy {
				labels = append(labels, n.Label)
			}
		}
		return labels
	}
	rows, numbers, aliased := source[[]int](), source[int](), source[[]int]()
	aliased.Aliases = true
	shared := f.call(rows, "shared", capture.Facts{SharesCaptured: true})

	f.equal("one writer", copies(f.call(rows, "w", writes)), "[]")
	f.equal("two readers", copies(f.pure(rows, "r"), f.pure(rows, "s")), "[]")
	f.equal("a reader and a writer", copies(f.pure(rows, "r"), f.call(rows, "w", writes)), "[w]")
	f.equal("two writers", copies(f.call(rows, "v", writes), f.call(rows, "w", writes)), "[v]")
	f.equal("a writer further on", copies(f.pure(rows, "r"), f.call(shuffle(rows), "w", writes)), "[shuffle]")
	f.equal("a bound closure", copies(f.pure(rows, "r"), f.call(rows, "b", capture.Facts{Bound: true})), "[b]")
	f.equal("plain values", copies(f.pure(numbers, "r"), f.call(numbers, "w", writes)), "[]")
	f.equal("aliased elements", copies(f.call(aliased, "w", writes)), "[w]")
	f.equal("captured memory", copies(f.call(shared, "w", writes)), "[w]")
}
