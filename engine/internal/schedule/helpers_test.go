package schedule_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

var nowhere linkage.Position

// twoMachines has job processes on the session's machine and on a peer.
var twoMachines = schedule.Layout{{Name: "here", Cores: 2, Host: 1}, {Name: "peer", Cores: 1, Host: 2}}

// A fixture builds plans whose closures have the facts that a test gives them.
type fixture struct {
	*testing.T
	facts map[string]capture.Facts // by label
	// unanalysed says that the facts do not tell which loops' states the closures read.
	unanalysed bool
}

func newFixture(t *testing.T) *fixture { return &fixture{T: t, facts: map[string]capture.Facts{}} }

func source[T any]() *plan.Node {
	return &plan.Node{Label: "source", Output: plan.Output{Value: reflect.TypeFor[T](), Ordered: true}}
}

// call adds a node whose closure takes the elements.
func (f *fixture) call(from *plan.Node, label string, facts capture.Facts) *plan.Node {
	n := from.Then(label, nowhere)
	n.Funcs = []reflect.Value{reflect.Zero(reflect.FuncOf([]reflect.Type{from.Value}, nil, false))}
	f.facts[label] = facts
	return n
}

func (f *fixture) pure(from *plan.Node, label string) *plan.Node {
	return f.call(from, label, capture.Facts{})
}

func shuffle(from *plan.Node) *plan.Node {
	return from.Then("shuffle", nowhere).Across(flow.Random, plan.Unlimited)
}

func sink(from *plan.Node) *plan.Node {
	n := from.Then("sink", nowhere).Gathered()
	n.InSession = true
	return n
}

// loop returns the leader of a loop of ten rounds.
func loop(label string, input *plan.Node, body func(*plan.Node, *plan.Loop) *plan.Node) *plan.Node {
	l := plan.NewLoop(label, nowhere, reflect.ValueOf(0), 10)
	feed := input.Then(label+".feed", nowhere)
	feed.Serves, feed.Role = l, plan.Feeds
	l.Leader = body(feed, l).Then(label+".leader", nowhere).Gathered()
	l.Leader.Serves, l.Leader.Role = l, plan.Leads
	return l.Leader
}

func (f *fixture) trySchedule(roots ...*plan.Node) (*schedule.Schedule, error) {
	f.Helper()
	job := plan.NewJob(roots, nil)
	var facts []capture.Facts
	for _, n := range job.Nodes {
		facts = append(facts, slices.Repeat([]capture.Facts{f.facts[n.Label]}, len(n.Funcs))...)
	}
	return schedule.New(job, facts, !f.unanalysed)
}

func (f *fixture) schedule(roots ...*plan.Node) *schedule.Schedule {
	f.Helper()
	s, err := f.trySchedule(roots...)
	if err != nil {
		f.Fatal(err)
	}
	return s
}

func (f *fixture) specWith(settings schedule.Settings, roots ...*plan.Node) *flow.Spec {
	f.Helper()
	spec, err := f.schedule(roots...).Spec(settings)
	if err != nil {
		f.Fatal(err)
	}
	return spec
}

func (f *fixture) spec(roots ...*plan.Node) *flow.Spec {
	f.Helper()
	return f.specWith(schedule.Settings{Layout: twoMachines}, roots...)
}

// blocks lists each block's nodes, and the hosts of its replicas.
func blocks(spec *flow.Spec) string {
	var texts []string
	for _, block := range spec.Blocks {
		var labels []string
		for _, id := range block.Nodes {
			labels = append(labels, spec.Nodes[id].Label)
		}
		text := strings.Join(labels, ",") + "@"
		for _, place := range block.Places {
			text += fmt.Sprint(place.Host)
		}
		if block.Gated {
			text += "(gated)"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func node(spec *flow.Spec, label string) flow.Node {
	return spec.Nodes[slices.IndexFunc(spec.Nodes, func(n flow.Node) bool { return n.Label == label })]
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}
