package operator

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// These windows are closed by the passing of time. Elements come in the order of their times, so each
// one first closes the windows that end by then, and a pane never holds a value beyond its next window.
// A result's stamp is its window's last instant, so that it falls into the right window of a later operator.

func (w *windows) byStamps() flow.Operator {
	add := func(slot int32, b *batch.Batch, i int) { w.addAt(b.Stamps[i], slot, b, i) }
	return flow.Operator{
		Push: func(b *batch.Batch) { w.each(b, add) },
		Watermark: func(time int64) {
			w.closeUntil(time)
			w.flush()
			w.c.EmitWatermark(time)
		},
		End: w.closeAll,
	}
}

func (w *windows) byClock() flow.Operator {
	started, timer := time.Now(), time.AfterFunc(math.MaxInt64, w.c.Alarm)
	clock := func() int64 { return started.UnixNano() + int64(time.Since(started)) } // which never goes back
	setAlarm := func() {
		if w.closes.Len() > 0 {
			timer.Reset(time.Duration(w.closes.Items[0].due - clock()))
		}
	}
	return flow.Operator{
		Push: func(b *batch.Batch) {
			now := clock()
			w.each(b, func(slot int32, b *batch.Batch, i int) { w.addAt(now, slot, b, i) })
			setAlarm()
		},
		Alarm: func() {
			w.closeUntil(clock())
			w.flush()
			setAlarm()
		},
		End:   w.closeAll,
		Close: func() { timer.Stop() },
	}
}

func (w *windows) addAt(stamp int64, slot int32, b *batch.Batch, i int) {
	w.closeUntil(stamp)
	start := stamp
	if w.Kind == TimeWindows && w.panes[slot] == nil {
		w.c.At = i
		if start = w.firstStart(stamp); start > stamp { // it falls between two windows
			return
		}
	}
	p, isNew := w.paneAt(slot)
	if isNew || w.Kind == SessionWindows {
		p.end = shift(start, w.Size)
	}
	if isNew {
		p.start, p.due = start, p.end
		w.closes.Add(p)
	}
	if w.overlap {
		p.held.Stamps = append(p.held.Stamps, stamp)
	}
	w.add(p, b, i)
}

var errWindowRange = errors.New("one of its windows reaches outside " + stampRange)

// firstStart returns the start of the earliest window that ends after a stamp.
func (w *windows) firstStart(stamp int64) int64 {
	earliest := shift(stamp, 1-w.Size)
	if earliest == math.MinInt64 || shift(stamp, w.Size) == math.MaxInt64 {
		w.c.Fail(errWindowRange)
	}
	start := earliest - earliest%w.Slide
	if start < earliest {
		return shift(start, w.Slide)
	}
	return start
}

func (w *windows) closeUntil(time int64) {
	for w.closes.Len() > 0 && w.closes.Items[0].due <= time {
		p := w.closes.Items[0]
		if p.due == p.end {
			if w.emit(p, spanOf(p.start, p.end), p.end-1); !w.overlap || !w.slide(p) {
				w.closes.DropFirst()
				w.drop(p)
				continue
			}
		}
		p.due = p.end
		w.closes.FixFirst()
	}
}

// slide moves a pane on to its next window, and reports whether that has values.
func (w *windows) slide(p *pane) bool {
	p.start, p.end = shift(p.start, w.Slide), shift(p.end, w.Slide)
	past, _ := slices.BinarySearch(p.needed().Stamps, p.start)
	p.discard(past)
	return p.gone < p.held.Len()
}

func (w *windows) closeAll() {
	w.closeUntil(batch.EndOfTime)
	w.flush()
	w.forget()
}
