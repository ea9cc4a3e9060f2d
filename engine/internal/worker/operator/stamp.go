package operator

import (
	"fmt"
	"math"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// StampParams says when Stamp gives up waiting for an element.
type StampParams struct {
	// Endless is false if the input is sure to end. Then its end is its only watermark, and nothing is late.
	Endless  bool
	Lateness time.Duration
}

// Stamp gives each element the time that its closure returns.
func Stamp[T any](c *flow.Context) flow.Operator {
	timeOf := flow.Closure[func(T) time.Time](c, 0)
	var times []time.Time
	return stamping(c, func(b *batch.Batch) []time.Time {
		times = apply(c, timeOf, b, times)
		return times
	})
}

// Stamps are nanoseconds since the Unix epoch, which reach a little beyond these.
var (
	earliestTime = time.Date(1678, 1, 1, 0, 0, 0, 0, time.UTC)
	latestTime   = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

const stampRange = "the years 1678 to 2261"

func stamping(c *flow.Context, timesOf func(*batch.Batch) []time.Time) flow.Operator {
	params, watermark := flow.Params[StampParams](c), int64(math.MinInt64)
	var stamped batch.Batch
	var picks []int32
	return flow.Operator{
		Push: func(b *batch.Batch) {
			before := watermark
			stamped, picks = batch.Batch{Values: b.Values, Stamps: stamped.Stamps[:0]}, picks[:0]
			for i, t := range timesOf(b) {
				if c.At = i; t.Before(earliestTime) || !t.Before(latestTime) {
					c.Fail(fmt.Errorf("its time, %s, is outside %s", t.Format(time.RFC3339), stampRange))
				}
				stamp := t.UnixNano()
				if stamped.Stamps = append(stamped.Stamps, stamp); stamp >= watermark {
					picks = append(picks, int32(i))
				}
				if params.Endless {
					watermark = max(watermark, shift(stamp, -int64(params.Lateness)))
				}
			}
			if late := b.Len() - len(picks); late > 0 {
				c.Tally(fmt.Sprintf("AddTimestamps: elements dropped for coming more than %v late: %%d", params.Lateness), late)
			}
			if c.With(&stamped, func() { c.Select(picks) }); watermark > before {
				c.EmitWatermark(watermark)
			}
		},
		Watermark: func(int64) {}, // that of stamps which it replaces
	}
}

// shift adds to a stamp, and stops at the ends of time.
func shift(stamp, by int64) int64 {
	sum := stamp + by
	switch {
	case by > 0 && sum < stamp:
		return math.MaxInt64
	case by < 0 && sum > stamp:
		return math.MinInt64
	}
	return sum
}

// Reorder holds elements back until the watermark has reached them, and emits them in the order of their stamps.
func Reorder(c *flow.Context) flow.Operator {
	s := c.NewSorter(c.Shape(), state.ByStamp)
	return flow.Operator{
		Push: s.Add,
		Watermark: func(time int64) {
			s.Drain(time, c.Emit)
			c.EmitWatermark(time)
		},
		End: func() { s.Drain(batch.EndOfTime, c.Emit) },
	}
}

// IntervalParams bounds a right element's stamp: from Before a left one's until After it.
type IntervalParams struct{ Before, After time.Duration }

// IntervalJoin is Join for pairs whose stamps are close. Each result has its left element's stamp.
func IntervalJoin[L, R, T any](c *flow.Context) flow.Operator {
	return joiningIntervals(c, pairCallOf[L, R, T](c))
}

// An intervalJoin sorts both sides by stamp. It pairs a left element once all right
// elements that it may meet have come, and forgets those that no later one can meet.
type intervalJoin struct {
	before, after int64
	c             *flow.Context
	pairs         *pairer
	sorters       [2]*state.Sorter
	rows          *state.Rows // right elements, with their keys and stamps
	expired       int         // of rows
	spare         *batch.Batch
}

func joiningIntervals(c *flow.Context, call pairCall) flow.Operator {
	params, shape := flow.Params[IntervalParams](c), c.InputShape(right)
	j := &intervalJoin{
		before: int64(params.Before), after: int64(params.After), c: c, pairs: newPairer(c, call, [2]bool{}),
		sorters: [2]*state.Sorter{c.NewSorter(c.InputShape(left), state.ByStamp), c.NewSorter(shape, state.ByStamp)},
		rows:    state.NewRows(shape), spare: shape.Empty(),
	}
	return flow.Operator{
		Push: func(b *batch.Batch) { j.sorters[c.Input()].Add(b) },
		Watermark: func(time int64) {
			j.advance(time - 1)
			c.EmitWatermark(min(time, shift(time, -j.after)))
		},
		End: func() { j.advance(batch.EndOfTime) },
	}
}

// advance does what can be done when both sides are complete up to and including a stamp.
func (j *intervalJoin) advance(complete int64) {
	for more := true; more; {
		stored := complete
		j.spare.Reset()
		more = j.sorters[right].Take(j.spare, j.c.BatchSize(), complete)
		if more {
			stored = j.spare.Stamps[j.spare.Len()-1] - 1
		}
		j.store(j.spare)

		paired := min(complete, shift(stored, -j.after))
		if stored == batch.EndOfTime {
			paired = batch.EndOfTime
		}
		j.sorters[left].Drain(paired, j.probe)
		j.expire(shift(paired, -j.before))
	}
}

func (j *intervalJoin) probe(b *batch.Batch) {
	j.pairs.start(left, b, &j.rows.Batch)
	stamps := j.rows.Batch.Stamps
	for i, slot := range j.rows.Index.Find(&b.Keys) {
		if slot == state.Missing {
			continue
		}
		from, to := shift(b.Stamps[i], -j.before), shift(b.Stamps[i], j.after)
		for row, _ := j.rows.First(slot); row != state.Missing && stamps[row] <= to; row, _ = j.rows.Next(row) {
			if stamps[row] >= from {
				j.pairs.add(left, int32(i), row)
			} else {
				j.rows.SkipTo(slot, row)
			}
		}
	}
	j.pairs.flush()
}

// expire forgets the rows before a stamp, once they are the greater part.
func (j *intervalJoin) expire(stamp int64) {
	rows := &j.rows.Batch
	for j.expired < rows.Len() && rows.Stamps[j.expired] < stamp {
		j.expired++
	}
	if 2*j.expired > rows.Len() {
		rest := rows.Slice(j.expired, rows.Len())
		j.spare.Reset()
		j.spare.Append(&rest)
		j.rows.Reset()
		j.store(j.spare)
		j.expired = 0
	}
}

func (j *intervalJoin) store(b *batch.Batch) {
	j.rows.Add(b)
	j.rows.Batch.Keys.Append(b.Keys)
	j.rows.Batch.Stamps = append(j.rows.Batch.Stamps, b.Stamps...)
}
