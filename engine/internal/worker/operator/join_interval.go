package operator

import (
	"math"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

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
	account       *state.Account
	sorters       [2]*state.Sorter
	rows          *state.Rows // right elements, with their keys and stamps
	expired       int         // of rows
	paired        int64       // the left elements up to this stamp have been dealt with
	unsorted      bool        // rows has a late element
	spare         *batch.Batch
}

func joiningIntervals(c *flow.Context, call pairCall) flow.Operator {
	params, shape := flow.Params[IntervalParams](c), c.InputShape(right)
	j := &intervalJoin{
		before: int64(params.Before), after: int64(params.After), c: c, pairs: newPairer(c, call, [2]bool{}),
		sorters: [2]*state.Sorter{c.NewSorter(c.InputShape(left), state.ByStamp), c.NewSorter(shape, state.ByStamp)},
		rows:    state.NewRows(shape), spare: shape.Empty(), account: c.NewAccount(),
		paired: math.MinInt64,
	}
	return flow.Operator{
		Push: j.push,
		Watermark: func(time int64) {
			j.advance(time - 1)
			c.EmitWatermark(min(time, shift(time, -j.after)))
		},
		End: func() { j.advance(batch.EndOfTime) },
	}
}

// push drops a left element whose time has passed. A late right one still meets the left ones that are waiting.
func (j *intervalJoin) push(b *batch.Batch) {
	const note = "IntervalJoin: elements that came too late for some or all of their pairs: %d"
	switch {
	case j.paired == math.MinInt64:
	case j.c.Input() == left:
		b = withoutLate(j.c, b, j.paired+1, note)
	default:
		withoutLate(j.c, b, shift(j.paired+1, j.after), note)
	}
	j.sorters[j.c.Input()].Add(b)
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
		j.c.Check(j.account.Require(j.rows.Bytes, "it looks up all right elements of one interval at once"))

		j.paired = max(j.paired, min(complete, shift(stored, -j.after)))
		if stored == batch.EndOfTime {
			j.paired = batch.EndOfTime
		}
		j.sorters[left].Drain(j.paired, j.probe)
		j.expire(shift(j.paired, -j.before))
	}
}

func (j *intervalJoin) probe(b *batch.Batch) {
	j.pairs.start(left, b, &j.rows.Batch)
	stamps := j.rows.Batch.Stamps
	for i, slot := range findPartners(j.rows.Index, &b.Keys) {
		if slot == state.Missing {
			continue
		}
		from, to := shift(b.Stamps[i], -j.before), shift(b.Stamps[i], j.after)
		for row, _ := j.rows.First(slot); row != state.Missing; row, _ = j.rows.Next(row) {
			if from <= stamps[row] && stamps[row] <= to {
				j.pairs.add(left, int32(i), row)
			}
			if j.unsorted {
				continue
			}
			if stamps[row] > to {
				break
			}
			if stamps[row] < from {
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
		j.expired, j.unsorted = 0, false
		j.store(j.spare)
	}
}

func (j *intervalJoin) store(b *batch.Batch) {
	known := j.rows.Batch.Len()
	j.rows.Add(b)
	j.rows.Batch.Keys.Append(b.Keys)
	j.rows.Batch.Stamps = append(j.rows.Batch.Stamps, b.Stamps...)
	j.unsorted = j.unsorted || !slices.IsSorted(j.rows.Batch.Stamps[max(known-1, 0):])
}
