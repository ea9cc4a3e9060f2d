package flow_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// counted adds a source of one replica, with one element to a batch, and counts the elements that have left it.
func (j *job) counted(host, count int, sent *atomic.Int64) (node int) {
	j.batchSize = 1
	return j.block(on(host), flow.None, func(c *flow.Context) flow.Operator {
		return flow.Operator{Run: func() {
			for n := range count {
				emit(c, n)
				sent.Add(1)
			}
		}}
	})
}

func TestASenderGetsNoFurtherAheadThanItsCredit(t *testing.T) {
	for _, c := range []struct {
		name     string
		receiver int
		bulk     bool
		credit   int
	}{
		{"on its own host", 1, false, 2},
		{"to another host", 2, false, 9},
		{"in bulk", 1, true, 160 / 8},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachSeed(t, func(j *job) {
				j.spec.Limits = flow.Limits{Credits: 2, Window: 9, Bulk: 160}
				var sent atomic.Int64
				release := make(chan struct{})
				edge := flow.Edge{From: j.counted(1, 50, &sent), Route: flow.Spread, Bulk: c.bulk}
				slow := j.block(on(c.receiver), flow.None, j.mapping(func(_ *flow.Context, n int) int {
					<-release
					return n
				}), edge)
				got := j.collect(from(slow, flow.InOrder))
				j.start()
				time.Sleep(time.Second)
				j.equal("batches sent", sent.Load(), c.credit+1) // the receiver has taken one
				close(release)
				j.finish()
				j.equal("elements", *got, upTo(50))
			})
		})
	}
}

func TestAnUnwantedInputWaitsOnlyIfNothingDependsOnIt(t *testing.T) {
	eachSeed(t, func(j *job) {
		j.spec.Limits = flow.Limits{Credits: 2}
		independent := j.random.IntN(2) == 0
		var sent atomic.Int64
		release := make(chan struct{})
		early := j.counted(j.random.IntN(hosts), 50, &sent)
		late := j.block(j.anywhere(1), flow.None, func(*flow.Context) flow.Operator {
			return flow.Operator{Run: func() { <-release }}
		})
		edge := flow.Edge{From: early, Route: flow.Spread, Independent: independent}
		join := j.block(j.anywhere(1), flow.None, secondFirst, edge, from(late, flow.Spread))
		got := j.collect(from(join, flow.InOrder))
		j.start()
		time.Sleep(10 * time.Second)
		if independent {
			j.equal("batches sent", sent.Load(), 3) // its credit, and the one that has filled the backlog
		} else {
			j.equal("batches sent", sent.Load(), 50)
		}
		close(release)
		j.finish()
		j.equal("elements", *got, upTo(50))
	})
}
