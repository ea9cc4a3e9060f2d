package flow_test

import (
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// stamped adds a source whose replicas call run. Each element is its own stamp, and is followed by a watermark.
func (j *job) stamped(replicas int, run func(c *flow.Context, emit func(int))) (node int) {
	node = j.block(j.anywhere(replicas), flow.None, func(c *flow.Context) flow.Operator {
		return flow.Operator{Run: func() {
			run(c, func(n int) {
				c.Emit(&batch.Batch{Values: batch.ColumnOf(c.Shape().Value, []int{n}), Stamps: []int64{int64(n)}})
				c.EmitWatermark(int64(n))
			})
		}}
	})
	j.node(node).Stamped = true
	return node
}

// watch adds a block that checks what watermarks promise, and tells seen of each.
func (j *job) watch(replicas int, seen func(int64), inputs ...flow.Edge) (node int) {
	node = j.block(j.anywhere(replicas), flow.None, func(c *flow.Context) flow.Operator {
		mark := int64(math.MinInt64)
		return flow.Operator{
			Push: func(b *batch.Batch) {
				for i, n := range batch.Values[int](&b.Values) {
					if b.Stamps[i] != int64(n) || b.Stamps[i] < mark {
						j.Errorf("element %d came with stamp %d after watermark %d", n, b.Stamps[i], mark)
					}
				}
				c.Emit(b)
			},
			Watermark: func(time int64) {
				if time <= mark {
					j.Errorf("watermark %d came after %d", time, mark)
				}
				mark = time
				seen(time)
				c.EmitWatermark(time)
			},
		}
	}, inputs...)
	j.node(node).Stamped = true
	return node
}

func TestNoElementComesBehindAWatermark(t *testing.T) {
	eachSeed(t, func(j *job) {
		seed := j.random.Uint64()
		rising := func(c *flow.Context, emit func(int)) {
			dawdle := dawdler(c, seed)
			for n := range 40 {
				dawdle()
				emit(n * (c.Replica().Index + 1))
			}
			time.Sleep(time.Second) // a watermark may be left out if the end follows at once
		}
		var marks atomic.Int64
		seen := func(int64) { marks.Add(1) }
		first := j.watch(3, seen, from(j.stamped(3, rising), pick(j.random, flow.Forward, flow.Spread, flow.Random)))
		merged := j.watch(2, seen, from(first, flow.Random), from(j.stamped(2, rising), flow.Broadcast))
		got := j.collect(from(merged, flow.Spread))
		j.run()
		j.equal("elements", len(*got), 3*40+2*2*40)
		j.equal("there were watermarks", marks.Load() > 0, true)
	})
}

func TestTheSlowestSenderSetsTheWatermarkUntilItEnds(t *testing.T) {
	eachSeed(t, func(j *job) {
		source := j.stamped(3, func(c *flow.Context, emit func(int)) {
			turn := c.Replica().Index + 1
			emit(10 * turn)
			var over atomic.Bool
			time.AfterFunc(time.Duration(turn)*time.Second, func() {
				over.Store(true)
				c.Wake()
			})
			c.Await(over.Load)
		})
		middle := j.block(j.anywhere(4), flow.None, pass, from(source, flow.Random)) // some get no element
		j.node(middle).Stamped = true
		var marks []int64
		note := func(mark int64) { marks = append(marks, mark) }
		j.collect(from(j.watch(1, note, from(middle, flow.Spread)), flow.Spread))
		j.run()
		j.equal("watermarks", marks, []int{10, 20, 30})
	})
}
