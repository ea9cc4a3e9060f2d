package plan_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

var nowhere linkage.Position

func source(label string) *plan.Node {
	return &plan.Node{Label: label, Output: plan.Output{Value: reflect.TypeFor[int](), Ordered: true}}
}

func newJob(roots ...*plan.Node) *plan.Job { return plan.NewJob(roots, nil) }

func labels(job *plan.Job) (labels []string) {
	for _, n := range job.Nodes {
		labels = append(labels, n.Label)
	}
	return labels
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAJobHasOneCopyOfEachNodeThatItNeeds(t *testing.T) {
	shared := source("source")
	left, right := shared.Then("left", nowhere), shared.Then("right", nowhere)
	shared.Then("unused", nowhere)
	merged := left.Then("merged", nowhere)
	merged.Inputs = append(merged.Inputs, plan.Input{From: right})

	job := newJob(merged, left)
	equal(t, "nodes", labels(job), "[source left right merged]")
	equal(t, "roots", slices.Equal(job.Roots, []*plan.Node{job.Nodes[3], job.Nodes[1]}), true)
	for original, own := range job.Copies() {
		equal(t, own.Label+" is a copy", own != original && job.CopyOf(original) == own, true)
		equal(t, own.Label+" is at its ID", job.Nodes[job.ID(own)] == own, true)
		for i, in := range own.Inputs {
			equal(t, own.Label+" reads a copy", in.From == job.CopyOf(original.Inputs[i].From), true)
		}
	}
}

func TestAJobListsClosuresInOrderAndTypesOnce(t *testing.T) {
	first := source("source").Then("first", nowhere)
	first.Funcs = []reflect.Value{reflect.ValueOf(func() int { return 1 }), reflect.ValueOf(func() int { return 2 })}
	first.Key = reflect.TypeFor[string]()
	second := first.Then("second", nowhere)
	second.Funcs = []reflect.Value{reflect.ValueOf(func() int { return 3 })}
	second.Inits = []reflect.Value{reflect.ValueOf(1.5)}

	request := newJob(second).Request()
	var results []int64
	for _, fn := range request.Funcs {
		results = append(results, fn.Call(nil)[0].Int())
	}
	equal(t, "closures", results, "[1 2 3]")
	equal(t, "types", request.Types, "[int string float64]")
	equal(t, "values", len(request.Data), 1)
}

func TestOrderIsKeptOnlyInTheJobThatAsksForIt(t *testing.T) {
	grouped := source("source").Then("group", nowhere).Across(flow.ByKey, plan.Unlimited)
	careless := grouped.Then("map", nowhere)
	careful := careless.Then("scan", nowhere)
	careful.WantsOrder = true

	equal(t, "with the scan", newJob(careful).CopyOf(grouped).Inputs[0].InTurn, true)
	equal(t, "without it", newJob(careless).CopyOf(grouped).Inputs[0].InTurn, false)

	shuffled := source("source").Then("shuffle", nowhere).Across(flow.Random, plan.Unlimited)
	regrouped := shuffled.Then("group", nowhere).Across(flow.ByKey, plan.Unlimited)
	regrouped.WantsOrder = true
	equal(t, "with no order to keep", newJob(regrouped).CopyOf(regrouped).Inputs[0].InTurn, false)
}

// replay returns a loop's states and items. Only the latter need its shelf.
func replay(label string, input *plan.Node, loop *plan.Loop) (states, items *plan.Node) {
	feed := input.Then(label+".feed", nowhere)
	feed.Serves, feed.Role = loop, plan.Inside
	shelf := feed.Then(label+".shelf", nowhere)
	shelf.Serves, shelf.Role, shelf.Optional = loop, plan.Shelves, true
	states = feed.Then(label+".leader", nowhere).Gathered()
	states.Inputs = append(states.Inputs, plan.Gather(shelf))
	states.Serves, states.Role, loop.Leader = loop, plan.Leads, states
	items = source(label + ".items")
	items.Serves, items.Role = loop, plan.After
	return states, items
}

func TestALoopKeepsItsItemsOnlyIfTheyAreTaken(t *testing.T) {
	states, items := replay("a", source("source"), plan.NewLoop("Replay", nowhere, reflect.ValueOf(0), 3))
	equal(t, "for the items", labels(newJob(items)), "[source a.feed a.shelf a.leader a.items]")

	job := newJob(states)
	equal(t, "for the states", labels(job), "[source a.feed a.leader]")
	equal(t, "the leader's ID", job.ID(job.Roots[0]), 2)
	equal(t, "the copy's inputs", len(job.Roots[0].Inputs), 1)
	equal(t, "the original's inputs", len(states.Inputs), 2)
}

func TestRunningLoopsComeFirstFromTheOutermost(t *testing.T) {
	idle := plan.NewLoop("idle", nowhere, reflect.ValueOf(0), 1)
	outer := plan.NewLoop("outer", nowhere, reflect.ValueOf(0), 3)
	inner := plan.NewLoop("inner", nowhere, reflect.ValueOf(0), 5)
	input := source("source")
	input.Bodies = []*plan.Loop{idle}
	innerStates, _ := replay("inner", input, inner)
	outerStates, _ := replay("outer", innerStates, outer)

	job := newJob(outerStates)
	equal(t, "loops", slices.Equal(job.Loops, []*plan.Loop{outer, inner, idle}), true)
	equal(t, "running", job.Running, 2)
	equal(t, "rounds", []int{job.Rounds[0].Max, job.Rounds[1].Max}, "[3 5]")
}

// Closures are tied to a loop by the address of its state.
func TestEmptyStatesHaveAddressesOfTheirOwn(t *testing.T) {
	a := plan.NewLoop("a", nowhere, reflect.ValueOf(struct{}{}), 1)
	b := plan.NewLoop("b", nowhere, reflect.ValueOf(struct{}{}), 1)
	equal(t, "one address", a.State.UnsafePointer() == b.State.UnsafePointer(), false)
}

func TestAnErrorKeepsItsPositionOutOfItsText(t *testing.T) {
	cause := errors.New("cause")
	at := linkage.Position{File: "cell 4", Line: 2, Column: 6}
	err := plan.ErrorAt(at, "Map: %w", cause)
	equal(t, "text", err, "Map: cause")
	equal(t, "wraps its cause", errors.Is(err, cause), true)
	var positioned interface{ Where() (string, int, int) }
	if !errors.As(err, &positioned) {
		t.Fatal("the error has no position")
	}
	file, line, column := positioned.Where()
	equal(t, "position", linkage.Position{File: file, Line: line, Column: column}, at)
	equal(t, "positioned without a line", errors.As(plan.ErrorAt(nowhere, "text"), &positioned), false)
}
