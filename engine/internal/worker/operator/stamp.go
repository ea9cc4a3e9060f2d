package operator

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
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
	run, l := inline.Runner(c, (*inline.Times[T]).Run), &inline.Times[T]{At: &c.At}
	return stamping(c, func(b *batch.Batch) []time.Time {
		l.In, l.Out = batch.Values[T](&b.Values), batch.Resize(l.Out, b.Len())
		run(l)
		return l.Out
	})
}

// Stamps are nanoseconds since the Unix epoch, which reach a little beyond these.
var (
	earliestTime = time.Date(1678, 1, 1, 0, 0, 0, 0, time.UTC)
	latestTime   = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

const stampRange = "the years 1678 to 2261"

// moreLateness ends the notes about late elements.
const moreLateness = "; to wait for them, give AddTimestamps more lateness"

// stamping drops nothing: only a later operator knows whether it can still use an element from before the watermark.
// That must not depend on where batches end, so such an element always follows the latest watermark.
func stamping(c *flow.Context, timesOf func(*batch.Batch) []time.Time) flow.Operator {
	params := flow.Params[StampParams](c)
	watermark, emitted := int64(math.MinInt64), int64(math.MinInt64)
	earliest, latest := earliestTime.Unix(), latestTime.Unix()
	var stamped, part batch.Batch
	emit := func(lo, hi int) {
		part = stamped.Slice(lo, hi)
		c.Emit(&part)
		if watermark > emitted {
			emitted = watermark
			c.EmitWatermark(watermark)
		}
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			stamped = batch.Batch{Values: b.Values, Stamps: batch.Resize(stamped.Stamps, b.Len())}
			first := 0
			for i, t := range timesOf(b) {
				if second := t.Unix(); second < earliest || second >= latest {
					c.At = i
					c.Fail(fmt.Errorf("its time, %s, is outside %s", t.Format(time.RFC3339), stampRange))
				}
				stamp := t.UnixNano()
				stamped.Stamps[i] = stamp
				if stamp < watermark && watermark > emitted {
					emit(first, i)
					first = i
				}
				if params.Endless {
					watermark = max(watermark, shift(stamp, -int64(params.Lateness)))
				}
			}
			emit(first, b.Len())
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

// ReorderParams says what Reorder works for.
type ReorderParams struct {
	// ForWindows passes late elements on. Otherwise they are dropped.
	ForWindows bool
	// Size and Slide, if set, are those of windows of time. Elements then wait until their
	// first window closes, so that late ones still take their places among them.
	Size, Slide int64
	// Calendar, if set, takes their place.
	Calendar Calendar
}

// Reorder holds elements back until the watermark has reached them, and emits them in the order of their stamps.
func Reorder(c *flow.Context) flow.Operator {
	params, s := flow.Params[ReorderParams](c), c.NewSorter(c.Shape(), state.ByStamp)
	due, calendar := int64(math.MinInt64), &periods{Calendar: params.Calendar}
	op := flow.Operator{
		// Late elements go on at once. The watermark may not move for long, if one element had a time far ahead.
		Push: func(b *batch.Batch) {
			late, rest := splitAt(c, b, shift(due, 1))
			s.Add(rest)
			c.Emit(late)
		},
		Watermark: func(time int64) {
			if last := params.lastDue(time, calendar); last > due {
				due = last
				s.Drain(due, c.Emit)
			}
			c.EmitWatermark(time)
		},
		End: func() { s.Drain(batch.EndOfTime, c.Emit) },
	}
	if !params.ForWindows {
		op.Push = func(b *batch.Batch) {
			s.Add(withoutLate(c, b, due, "Reorder: elements dropped for coming late: %d"))
		}
	}
	return op
}

// lastDue returns the latest stamp that may go on at a watermark.
func (p ReorderParams) lastDue(watermark int64, calendar *periods) int64 {
	if calendar.Location != nil {
		start, _ := calendar.around(watermark)
		return shift(start, -1)
	}
	if p.Slide == 0 {
		return watermark
	}
	sinceLastEnd := modulo(modulo(watermark, p.Slide)-p.Size%p.Slide, p.Slide)
	return shift(watermark, -sinceLastEnd-1)
}

// modulo is never negative.
func modulo(n, divisor int64) int64 {
	if n%divisor < 0 {
		return n%divisor + divisor
	}
	return n % divisor
}

// withoutLate returns the elements from a stamp on, and counts the others for a note.
func withoutLate(c *flow.Context, b *batch.Batch, first int64, note string) *batch.Batch {
	late, rest := splitAt(c, b, first)
	if late.Len() > 0 {
		c.TallyLate(note+moreLateness, late.Len())
	}
	return rest
}

var noElements batch.Batch

// splitAt returns the elements from before a stamp, and the others.
func splitAt(c *flow.Context, b *batch.Batch, first int64) (before, rest *batch.Batch) {
	if slices.Min(b.Stamps) >= first {
		return &noElements, b
	}
	var early, others []int32
	for i, stamp := range b.Stamps {
		if stamp < first {
			early = append(early, int32(i))
		} else {
			others = append(others, int32(i))
		}
	}
	shape := c.InputShape(c.Input())
	before, rest = shape.Empty(), shape.Empty()
	before.Gather(b, early)
	rest.Gather(b, others)
	return before, rest
}
