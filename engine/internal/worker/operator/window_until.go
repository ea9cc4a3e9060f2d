package operator

import (
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// closingTimes returns a function that asks the operator's last closure when the
// window that an element opens is to close.
func closingTimes[V any](c *flow.Context) func(b *batch.Batch, i int) time.Time {
	until := flow.Closure[func(V) time.Time](c, c.Closures()-1)
	return func(b *batch.Batch, i int) time.Time {
		c.At = i
		return until(batch.Values[V](&b.Values)[i])
	}
}

// openUntil gives element i a window of its own, for a key that has none open.
func (w *windows) openUntil(stamp int64, slot int32, b *batch.Batch, i int) {
	end := min(nearestStamp(w.closingTime(b, i)), latestTime.UnixNano())
	if stamp < w.clock && end <= w.clock {
		w.late++
		return
	}
	p, _ := w.paneAt(slot)
	p.start, p.end = stamp, end
	w.addStamped(p, stamp, b, i)
	if end > stamp {
		w.closes.add(p, end)
		return
	}
	w.emit(p, spanOf(stamp, stamp+1), stamp)
	w.drop(p)
}

func (w *windows) addUntil(stamp int64, slot int32, b *batch.Batch, i int) {
	switch p := w.panes[slot]; {
	case p == nil:
		w.openUntil(stamp, slot, b, i)
	case stamp < p.start:
		w.late++
	default:
		w.addStamped(p, stamp, b, i)
	}
}
