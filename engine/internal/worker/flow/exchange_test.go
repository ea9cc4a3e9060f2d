package flow_test

import (
	"bytes"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

const (
	senders   = 4
	perSender = 30
	total     = senders * perSender
	keys      = 11
)

// exchange sends numbers, whose keys are their remainders, and returns what each receiver got.
func (j *job) exchange(edge flow.Edge, receivers int) [][]int {
	source := j.block(j.anywhere(senders), flow.None, j.numbers(total))
	edge.From = j.then(source, each(func(c *flow.Context, n int) {
		c.Emit(&batch.Batch{
			Values: batch.ColumnOf(c.Shape().Value, []int{n}),
			Keys:   batch.ColumnOf(c.Shape().Key, []uint64{uint64(n % keys)}),
		})
	}))
	j.node(edge.From).Key = uint64Type
	got := make([][]int, receivers)
	note := j.mapping(func(c *flow.Context, n int) int {
		got[c.Replica().Index] = append(got[c.Replica().Index], n)
		return n
	})
	j.collect(from(j.block(j.anywhere(receivers), flow.None, note, edge), flow.Spread))
	j.run()

	for _, numbers := range got {
		for sender := range senders {
			own := slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return n/perSender != sender })
			j.equal("one sender's elements", own, sorted(own))
		}
	}
	if edge.Route != flow.Broadcast {
		j.equal("all elements", sorted(slices.Concat(got...)), upTo(total))
	}
	return got
}

func TestForwardKeepsElementsAtTheirIndex(t *testing.T) {
	eachSeed(t, func(j *job) {
		got := j.exchange(flow.Edge{Route: flow.Forward}, senders)
		j.equal("shares", got, slices.Collect(slices.Chunk(upTo(total), perSender)))
	})
}

func TestSpreadIsEven(t *testing.T) {
	eachSeed(t, func(j *job) {
		receivers := pick(j.random, 1, 2, 3, 5)
		for _, numbers := range j.exchange(flow.Edge{Route: flow.Spread}, receivers) {
			j.equal("a share", len(numbers), total/receivers)
		}
	})
}

func TestBroadcastReachesEveryReplicaOnce(t *testing.T) {
	eachSeed(t, func(j *job) {
		for _, numbers := range j.exchange(flow.Edge{Route: flow.Broadcast}, 5) {
			j.equal("a replica's elements", sorted(numbers), upTo(total))
		}
	})
}

func TestEqualKeysMeet(t *testing.T) {
	eachSeed(t, func(j *job) {
		homes := map[int]int{}
		for receiver, numbers := range j.exchange(flow.Edge{Route: flow.ByKey}, 2+j.random.IntN(4)) {
			j.equal("a replica has all elements", len(numbers) == total, false)
			for _, n := range numbers {
				if home, known := homes[n%keys]; known && home != receiver {
					j.Fatalf("key %d went to replicas %d and %d", n%keys, home, receiver)
				}
				homes[n%keys] = receiver
			}
		}
	})
}

func TestANumberNamesItsReplica(t *testing.T) {
	eachSeed(t, func(j *job) {
		receivers := 2 + j.random.IntN(4)
		for receiver, numbers := range j.exchange(flow.Edge{Route: flow.ByNumber}, receivers) {
			for _, n := range numbers {
				j.equal("the replica", receiver, n%keys%receivers)
			}
		}
	})
}

func TestAShuffleDependsOnNeitherTimingNorPlaces(t *testing.T) {
	var first [][]int
	eachSeed(t, func(j *job) {
		got := j.exchange(flow.Edge{Route: flow.Random}, 3)
		for _, numbers := range got {
			slices.Sort(numbers)
			j.equal("a share is fair", len(numbers) > total/6, true)
		}
		if first == nil {
			first = got
		}
		j.equal("shares", got, first)
	})
}

func TestAnOrderedGatherTakesSendersInTurn(t *testing.T) {
	eachSeed(t, func(j *job) {
		j.equal("elements", j.exchange(flow.Edge{Route: flow.InOrder}, 1)[0], upTo(total))
	})
}

func TestAnExchangeByKeyCanKeepOrder(t *testing.T) {
	eachSeed(t, func(j *job) {
		for _, numbers := range j.exchange(flow.Edge{Route: flow.ByKey, InTurn: true}, 3) {
			j.equal("a replica's elements", numbers, sorted(numbers))
		}
	})
}

// secondFirst takes all of its second input before any of its first, as a join does, and negates the second.
func secondFirst(c *flow.Context) flow.Operator {
	built := false
	operator := each(func(c *flow.Context, n int) {
		if c.Input() == 1 {
			n = -1 - n
		}
		emit(c, n)
	})(c)
	operator.Wants = func(input int) bool { return built || input == 1 }
	operator.InputEnd = func(int) { built = true }
	return operator
}

// The source cannot end the wanted input unless the other is taken too, with only a credit or two for each.
func TestADiamondDoesNotDeadlock(t *testing.T) {
	eachSeed(t, func(j *job) {
		source := j.block(j.anywhere(3), flow.None, j.numbers(total))
		detour := j.block(j.anywhere(2), flow.None, pass, from(source, flow.Random))
		join := j.block(j.anywhere(1), flow.None, secondFirst, from(source, flow.InOrder), from(detour, flow.Spread))
		got := j.collect(from(join, flow.InOrder))
		j.run()
		if len(*got) != 2*total {
			j.Fatalf("got %d elements, want %d", len(*got), 2*total)
		}
		for i, n := range sorted((*got)[:total]) {
			j.equal("an element of the second input", n, i-total)
		}
		j.equal("the first input", (*got)[total:], upTo(total))
	})
}

func TestReceiversThatWriteGetTheirOwnCopies(t *testing.T) {
	eachSeed(t, func(j *job) {
		source := j.block(j.anywhere(2), flow.None, j.numbers(10))
		rows := j.then(source, each(func(c *flow.Context, n int) { emit(c, []int{n}) }))
		j.node(rows).Value = sliceType
		raise := each(func(c *flow.Context, row []int) {
			row[0] += 100
			emit(c, row[0]-100)
		})
		copied := j.block(j.anywhere(2), flow.None, raise, flow.Edge{From: rows, Route: flow.Spread, Copy: true})
		broadcast := j.block(j.anywhere(4), flow.None, raise, from(rows, flow.Broadcast))
		j.node(broadcast).Writes = true
		once, often := j.collect(from(copied, flow.Spread)), j.collect(from(broadcast, flow.Spread))
		j.run()
		j.equal("copied", sorted(*once), upTo(10))
		j.equal("broadcast", sorted(*often), sorted(slices.Repeat(upTo(10), 4)))
	})
}

func TestAPartialBatchLeavesAfterItsDelay(t *testing.T) {
	eachSeed(t, func(j *job) {
		j.batchSize = 1000
		var arrived atomic.Bool
		var waiting atomic.Pointer[flow.Context]
		source := j.block(j.anywhere(1), flow.None, func(c *flow.Context) flow.Operator {
			return flow.Operator{Run: func() {
				waiting.Store(c)
				emit(c, 7)
				c.Await(arrived.Load)
			}}
		})
		middle := j.block(j.anywhere(2), flow.None, pass, from(source, flow.Spread))
		last := j.block(j.anywhere(1), flow.None, j.mapping(func(_ *flow.Context, n int) int {
			arrived.Store(true)
			waiting.Load().Wake()
			return n
		}), from(middle, flow.Spread))
		got := j.collect(from(last, flow.Spread))
		j.run()
		j.equal("elements", *got, []int{7})
	})
}

func TestAnElementThatCannotTravelFailsItsSender(t *testing.T) {
	eachSeed(t, func(j *job) {
		source := j.block(on(1), flow.None, func(c *flow.Context) flow.Operator {
			return flow.Operator{Run: func() { emit[any](c, make(chan int)) }}
		})
		j.node(source).Value = anyType
		j.collect(from(source, flow.Spread))
		failure := j.runToFailure()
		if failure.Node != source || !strings.Contains(failure.Message, "cannot leave its process") {
			j.Errorf("got %+v", failure)
		}
	})
}

func TestMessagesThatFitNothingAreRefused(t *testing.T) {
	eachSeed(t, func(j *job) {
		got := j.collect(from(j.block(j.anywhere(2), flow.None, j.numbers(total)), flow.InOrder))
		j.start()
		time.Sleep(time.Millisecond)
		for _, kind := range []wire.Kind{wire.Data, wire.Credit, wire.Refuse, wire.Decide} {
			for _, payload := range [][]byte{nil, {1, 2, 3}, bytes.Repeat([]byte{9}, 40)} {
				if j.parts[wire.Session].Receive(wire.Frame{Kind: kind, From: 1, Payload: payload}) == nil {
					j.Errorf("%v was taken for a message of kind %d", payload, kind)
				}
			}
		}
		j.finish()
		j.equal("elements", *got, upTo(total))
	})
}
