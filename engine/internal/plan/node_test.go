package plan_test

import (
	"testing"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

func TestGatherKeepsAnOrderWhereThereIsOne(t *testing.T) {
	ordered := source("source")
	shuffled := ordered.Then("shuffle", nowhere).Across(flow.Random, plan.Unlimited)
	single := shuffled.Then("fold", nowhere).Gathered()
	equal(t, "from an ordered stream", plan.Gather(ordered).Route, flow.InOrder)
	equal(t, "from a shuffled one", plan.Gather(shuffled).Route, flow.Spread)
	equal(t, "from one replica", plan.Gather(single).Route, flow.Forward)
	equal(t, "one replica has an order", single.Ordered, true)
}

func TestOnlyAnUnlimitedExchangeByKeyGroups(t *testing.T) {
	grouped := source("source").Then("group", nowhere).Across(flow.ByKey, plan.Unlimited)
	equal(t, "after the exchange", grouped.Then("map", nowhere).Grouped, true)
	equal(t, "on fewer replicas", grouped.Then("few", nowhere).Across(flow.ByKey, plan.PerHost).Grouped, false)
	equal(t, "shuffled", grouped.Then("shuffle", nowhere).Across(flow.Random, plan.Unlimited).Grouped, false)
	equal(t, "gathered", grouped.Then("fold", nowhere).Gathered().Grouped, false)
}

func TestTowardExchangesOnlyBetweenReplications(t *testing.T) {
	n := source("source")
	equal(t, "the same", plan.Toward(n, plan.Unlimited), plan.Input{From: n, Route: flow.Forward})
	equal(t, "another", plan.Toward(n, plan.PerHost), plan.Input{From: n, Route: flow.Spread, Loose: true})
}

func TestALimitAppliesOnEachReplicaAndThenToAll(t *testing.T) {
	endless := source("source")
	endless.Endless = true
	limited := endless.Limited("Limit", nowhere, 5)
	equal(t, "nodes", labels(newJob(limited)), "[source Limit Limit]")
	equal(t, "route", limited.Inputs[0].Route, flow.InOrder)
	equal(t, "endless", limited.Endless, false)
	equal(t, "on one replica", labels(newJob(limited.Limited("again", nowhere, 2))), "[source Limit Limit again]")

	none := endless.Limited("Limit", nowhere, 0)
	equal(t, "nodes for no elements", labels(newJob(none)), "[Limit]")
	equal(t, "no elements are endless", none.Endless, false)
}

func TestAReplicationPrintsAsACellWritesIt(t *testing.T) {
	replications := []plan.Replication{
		plan.Unlimited, plan.One, plan.PerHost, {Limit: 3}, {Pinned: &[]string{"a", "b"}},
	}
	equal(t, "names", replications, "[Unlimited One Host Limited(3) Limited(2)]")
}
