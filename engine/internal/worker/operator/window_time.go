package operator

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// These windows are closed by the passing of time. Elements come in the order of their times, so each
// one first closes the windows that end by then, and a pane never holds a value beyond its next window.
// A late element is the exception: it joins those of its windows that are still open, as in Flink and Beam.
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
		if next := w.closes.first(); next != nil {
			timer.Reset(time.Duration(next.due - clock()))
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
	if w.Kind == UntilWindows {
		w.addUntil(stamp, slot, b, i)
		return
	}
	start, ok := w.startFor(stamp, w.panes[slot], i)
	if !ok {
		return
	}
	p, isNew := w.paneAt(slot)
	if isNew {
		p.start, p.end = start, w.endOf(start)
		w.closes.add(p, p.end)
	} else if w.Kind == SessionWindows {
		p.start, p.end = min(p.start, stamp), max(p.end, shift(stamp, w.Size))
	}
	w.addStamped(p, stamp, b, i)
}

func (w *windows) addStamped(p *pane, stamp int64, b *batch.Batch, i int) {
	w.add(p, b, i)
	if w.overlap {
		p.stampLast(stamp)
	}
}

func (w *windows) endOf(start int64) int64 {
	if w.Calendar.Location == nil {
		return shift(start, w.Size)
	}
	_, end := w.periods.around(start)
	return end
}

// startFor returns the start of the first window that is to get element i, if it has one that has not closed.
func (w *windows) startFor(stamp int64, open *pane, i int) (start int64, ok bool) {
	if w.Kind == SessionWindows {
		end := shift(stamp, w.Size)
		if end > w.clock || open != nil && end > open.start {
			return stamp, true
		}
		w.late++
		return 0, false
	}
	if open != nil && open.start <= stamp {
		return open.start, true
	}
	w.c.At = i
	start = w.firstStart(w.clock)
	if start > stamp && w.firstStart(stamp) <= stamp { // otherwise it falls between two windows
		w.late++
	}
	return start, start <= stamp
}

// stampLast gives the last held value its stamp, and moves it before those that have later ones.
func (p *pane) stampLast(stamp int64) {
	p.held.Stamps = append(p.held.Stamps, stamp)
	stamps, last := p.held.Stamps, p.held.Len()-1
	if last == p.gone || stamps[last-1] <= stamp {
		return
	}
	swap := reflect.Swapper(p.held.Values.Reflect().Interface())
	for i := last; i > p.gone && stamps[i-1] > stamp; i-- {
		swap(i-1, i)
		stamps[i-1], stamps[i] = stamp, stamps[i-1]
	}
}

var errWindowRange = errors.New("one of its windows reaches outside " + stampRange)

// firstStart returns the start of the earliest window that ends after a stamp.
func (w *windows) firstStart(stamp int64) int64 {
	if w.Calendar.Location != nil {
		start, end := w.periods.around(stamp)
		if start == math.MinInt64 || end == math.MaxInt64 {
			w.c.Fail(errWindowRange)
		}
		return start
	}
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
	w.clock = max(w.clock, time)
	for next := w.closes.first(); next != nil && next.due <= time; next = w.closes.first() {
		p, due := next.pane, next.due
		w.closes.dropFirst()
		if due == p.end {
			w.emit(p, spanOf(p.start, p.end), p.end-1)
			if !w.overlap || w.Kind != TimeWindows || !w.slide(p) {
				w.drop(p)
				continue
			}
		}
		w.closes.add(p, p.end)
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
