package flow_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

func (j *job) isDone() bool {
	select {
	case <-j.parts[wire.Session].Done():
		return true
	default:
		return false
	}
}

func TestALimitStopsItsSourceWhileTheJobGoesOn(t *testing.T) {
	eachSeed(t, func(j *job) {
		var emitted atomic.Int64
		source := j.block(j.anywhere(3), flow.None, endless(&emitted))
		middle := j.block(j.anywhere(3), flow.None, pass, from(source, pick(j.random, flow.Random, flow.Broadcast)))
		got := j.collect(from(j.block(j.anywhere(1), flow.None, limit(20), from(middle, flow.Spread)), flow.Spread))
		release := make(chan struct{})
		j.collect(from(j.block(j.anywhere(1), flow.None, func(*flow.Context) flow.Operator {
			return flow.Operator{Run: func() { <-release }}
		}), flow.Spread))
		j.start()
		time.Sleep(5 * time.Second)
		j.equal("operators that still run", j.open.Load(), 2)
		j.equal("done before its second sink", j.isDone(), false)
		close(release)
		j.finish()
		j.equal("elements", len(*got), 20)
	})
}

func TestALimitLeavesASharedSourceToItsOtherConsumer(t *testing.T) {
	eachSeed(t, func(j *job) {
		source := j.block(j.anywhere(3), flow.None, j.numbers(total))
		few := j.collect(from(j.block(j.anywhere(1), flow.None, limit(2), from(source, flow.InOrder)), flow.InOrder))
		all := j.collect(from(source, flow.InOrder))
		j.run()
		j.equal("limited", *few, upTo(2))
		j.equal("all", *all, upTo(total))
	})
}

// Replicas are then waiting for input, for credit and for a decision, or are at work.
func TestStopAtAnyMomentIsNeitherAnEndNorAFailure(t *testing.T) {
	eachSeed(t, func(j *job) {
		loop := j.loop(flow.None, 1, 1<<30)
		body := j.scaling(loop, j.block(j.anywhere(2), flow.None, j.numbers(items)))
		live := j.block(j.anywhere(2), flow.None, endless(new(atomic.Int64)))
		polite := j.block(j.anywhere(1), flow.None, func(c *flow.Context) flow.Operator {
			return flow.Operator{
				Run: func() { <-c.Context().Done() },
				End: func() { j.Error("a source that returned because of Stop was taken to have ended") },
			}
		})
		for _, node := range []int{j.lead(loop, always, from(body, flow.Spread)), live, polite} {
			j.collect(from(node, flow.InOrder))
		}
		j.start()
		time.Sleep(time.Duration(j.random.Int64N(int64(500 * time.Millisecond))))
		j.stop()
		j.equal("done", j.isDone(), false)
		j.equal("failures", len(j.failed), 0)
	})
}

func TestALostHostNeverPassesForAnEnd(t *testing.T) {
	eachSeed(t, func(j *job) {
		j.batchSize = 1
		source := j.block(on(0, 1, 2), flow.None, j.numbers(3000))
		j.collect(from(j.block(on(0, 1, 2), flow.None, pass, from(source, flow.Random)), flow.Spread))
		j.start()
		time.Sleep(time.Duration(j.random.Int64N(int64(100 * time.Millisecond))))
		j.network.cut(2)
		time.Sleep(5 * time.Second)
		j.stop()
		j.equal("done", j.isDone(), false)
		j.equal("failures", len(j.failed), 0) // the session learns of it from the connection
	})
}

func TestStopGivesUpOnABlockedClosure(t *testing.T) {
	eachSeed(t, func(j *job) {
		release := make(chan struct{})
		j.collect(from(j.block(on(wire.Session), flow.None, func(*flow.Context) flow.Operator {
			return flow.Operator{Run: func() { <-release }}
		}), flow.Spread))
		j.start()
		since := time.Now()
		gone := j.parts[wire.Session].Stop(time.Second)
		j.equal("the wait", time.Since(since), time.Second)
		select {
		case <-gone:
			j.Error("the job claims that its goroutines have left")
		default:
		}
		close(release)
		<-gone
		for _, part := range j.parts[1:] {
			part.Stop(time.Second)
		}
		j.network.close()
	})
}

func TestPauseHoldsAHostAndLosesNothing(t *testing.T) {
	eachSeed(t, func(j *job) {
		var seen atomic.Int64
		source := j.block(j.anywhere(2), flow.None, j.numbers(5*total))
		got := j.collect(from(j.block(on(1, 1), flow.None, j.mapping(func(_ *flow.Context, n int) int {
			seen.Add(1)
			return n
		}), from(source, flow.Spread)), flow.Spread))
		j.start()
		j.parts[1].Pause(true)
		time.Sleep(2 * time.Second)
		before := seen.Load()
		time.Sleep(2 * time.Second)
		j.equal("elements during the pause", seen.Load()-before, 0)
		j.equal("done", j.isDone(), false)
		j.parts[1].Pause(false)
		j.finish()
		j.equal("elements", sorted(*got), upTo(5*total))
	})
}

// gated starts a job with an effect behind the session's gate, and waits until it has stalled there.
func (j *job) gated(effects *atomic.Int64) {
	stalled := make(chan struct{}, 1)
	j.stalled = func() {
		select {
		case stalled <- struct{}{}:
		default:
		}
	}
	source := j.block(j.anywhere(3), flow.None, j.numbers(total))
	effect := each(func(*flow.Context, int) { effects.Add(1) })
	sink := j.node(j.block(on(wire.Session), flow.None, effect, from(source, flow.Spread)))
	sink.Sink, sink.Effects = true, true
	j.spec.Blocks[sink.Block].Gated = true
	j.start()
	select {
	case <-stalled:
	case <-time.After(deadline):
		j.Error("the job never stalled")
	}
	j.equal("effects before the gate opened", effects.Load(), 0)
}

func TestEffectsWaitForTheGate(t *testing.T) {
	eachSeed(t, func(j *job) {
		var effects atomic.Int64
		j.gated(&effects)
		j.parts[wire.Session].Open()
		j.finish()
		j.equal("effects", effects.Load(), total)
		j.equal("it could start again", j.parts[wire.Session].ForbidEffects(), false)
	})
}

func TestForbiddenEffectsNeverHappen(t *testing.T) {
	eachSeed(t, func(j *job) {
		var effects atomic.Int64
		j.gated(&effects)
		j.equal("it can start again", j.parts[wire.Session].ForbidEffects(), true)
		j.parts[wire.Session].Open()
		time.Sleep(time.Second)
		j.stop()
		j.equal("effects", effects.Load(), 0)
	})
}
