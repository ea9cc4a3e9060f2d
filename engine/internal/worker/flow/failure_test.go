package flow_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// failingAt passes elements on, up to the bad one.
func (j *job) failingAt(bad int, fail func(*flow.Context)) flow.Constructor {
	return j.mapping(func(c *flow.Context, n int) int {
		if n == bad {
			fail(c)
		}
		return n
	})
}

func boom(*flow.Context) { panic("boom") }

func TestAFailureNamesItsOperatorAndElement(t *testing.T) {
	for message, fail := range map[string]func(*flow.Context){
		"boom":           boom,
		"refused":        func(c *flow.Context) { c.Check(errors.New("refused")) },
		"runtime.Goexit": func(*flow.Context) { runtime.Goexit() },
	} {
		t.Run(message, func(t *testing.T) {
			eachSeed(t, func(j *job) {
				source := j.block(j.anywhere(3), flow.None, j.numbers(total))
				bad := j.then(j.block(j.anywhere(3), flow.None, pass, from(source, flow.Random)), j.failingAt(77, fail))
				j.collect(from(j.then(bad, pass), flow.Spread))
				got := j.runToFailure()
				if got.Node != bad || got.Element != "77" || !strings.Contains(got.Message, message) {
					j.Errorf("got %+v", got)
				}
				j.equal("it is a panic", got.Panic, message == "boom")
				j.equal("further failures", len(j.failed), 0)
			})
		})
	}
}

func TestAFailureInALoopNamesItsRounds(t *testing.T) {
	eachSeed(t, func(j *job) {
		outer := j.loop(flow.None, 0, 5)
		inner := j.loop(outer, 0, 4)
		body := j.block(j.anywhere(3), inner, j.failingAt(1, func(c *flow.Context) {
			if j.state(c, outer) > 0 && c.Round() == 3 {
				boom(c)
			}
		}), from(j.block(j.anywhere(2), flow.None, j.numbers(3)), flow.Spread))
		states := j.lead(inner, always, from(body, flow.Spread))
		j.collect(from(j.lead(outer, always, from(states, flow.Spread)), flow.Spread))
		j.equal("rounds", j.runToFailure().Rounds, []int{2, 3})
	})
}

func TestAHelpersPanicFailsTheJob(t *testing.T) {
	eachSeed(t, func(j *job) {
		source := j.block(j.anywhere(1), flow.None, func(c *flow.Context) flow.Operator {
			return flow.Operator{Run: func() {
				c.Go(boom)
				c.Await(func() bool { return false })
			}}
		})
		j.collect(from(source, flow.Spread))
		if got := j.runToFailure(); got.Node != source || got.Message != "boom" {
			j.Errorf("got %+v", got)
		}
	})
}

func TestRecoveringALaterOperatorsPanicDoesNotHideIt(t *testing.T) {
	eachSeed(t, func(j *job) {
		careless := j.then(j.block(j.anywhere(2), flow.None, j.numbers(10)), each(func(c *flow.Context, n int) {
			defer func() { _ = recover() }()
			emit(c, n)
		}))
		bad := j.then(careless, j.failingAt(4, boom))
		j.collect(from(bad, flow.Spread))
		if got := j.runToFailure(); got.Node != bad || !strings.Contains(got.Message, "recovered") {
			j.Errorf("got %+v", got)
		}
	})
}

// limit passes on each replica's first elements.
func limit(count int) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		left := count
		return flow.Operator{Limits: true, Push: func(b *batch.Batch) {
			part := b.Slice(0, min(left, b.Len()))
			left -= part.Len()
			c.Emit(&part)
			if left == 0 {
				c.Finish()
			}
		}}
	}
}

func TestAnElementFailsTheJobOnlyIfALimitNeedsIt(t *testing.T) {
	const bad = 45 // the second replica's sixth
	limited := func(j *job, count int) *[]int {
		source := j.block(j.anywhere(3), flow.None, j.numbers(total))
		each := j.then(j.then(source, j.failingAt(bad, boom)), limit(count))
		return j.collect(from(j.block(j.anywhere(1), flow.None, limit(count), from(each, flow.InOrder)), flow.InOrder))
	}
	t.Run("not needed", func(t *testing.T) {
		eachSeed(t, func(j *job) {
			count := pick(j.random, 3, 5, 40, bad)
			got := limited(j, count)
			j.run()
			j.equal("elements", *got, upTo(count))
		})
	})
	t.Run("needed", func(t *testing.T) {
		eachSeed(t, func(j *job) {
			limited(j, bad+1)
			j.equal("the element", j.runToFailure().Element, bad)
		})
	})
}
