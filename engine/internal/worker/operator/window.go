package operator

import (
	"math"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A WindowKind says what opens and closes a window.
type WindowKind uint8

// The kinds of window.
const (
	CountWindows WindowKind = iota + 1
	LastKWindows
	TimeWindows
	SessionWindows
	// TransactionWindows ask the operator's last closure.
	TransactionWindows
	// UntilWindows ask it when they close.
	UntilWindows
)

// WindowParams describes an operator's windows.
type WindowParams struct {
	Kind WindowKind
	// Size and Slide are in elements or nanoseconds. Size is also a session's gap.
	Size, Slide int64
	// Calendar, if set, takes their place in TimeWindows.
	Calendar Calendar
	// Clocked windows go by the time at which elements arrive, and must head a block.
	// Otherwise windows of time need their input in the order of its stamps.
	Clocked bool
	// Holds makes a session or one of UntilWindows hold its values until it closes,
	// so that a late one can take its place among them.
	Holds bool
}

// An accumulator makes one window's result.
type accumulator interface {
	// add is lent some values, at least one.
	add(values *batch.Batch)
	// result takes a column with the window's key, and returns one with its value.
	result(key batch.Column, span renoir.Span) batch.Column
}

// A pane is what one key has in its open windows. If windows overlap it holds their values, and each window gets
// an accumulator as it closes. Otherwise values go straight to the one that is open, whatever its size.
type pane struct {
	slot int32
	open accumulator
	held *batch.Batch
	gone int // values at the start of held that no window needs any more

	count      int64 // values since the open window began
	start, end int64 // of the next window to close
	serial     int
}

// windows runs all of one replica's windows. Keys with none open take no memory, so that there may be no end to them.
type windows struct {
	WindowParams
	c              *flow.Context
	newAccumulator func() accumulator
	overlap        bool  // or else values are held as if windows did
	clock          int64 // the windows of time that end by then have closed
	late           int   // elements dropped since the last flush
	periods        periods
	closingTime    func(b *batch.Batch, i int) time.Time // of UntilWindows

	index  *state.Index
	panes  []*pane // by slot; nil for a key with no open window
	opened int     // panes so far
	live   int
	closes closingQueue // a session may be due there before its end

	shown   batch.Batch
	results *batch.Batch
}

// windowing is all that the windows themselves compile for the users' types.
func windowing[V any](c *flow.Context, newAccumulator func() accumulator) flow.Operator {
	w := newWindows(c, newAccumulator)
	if w.Kind == UntilWindows {
		w.closingTime = closingTimes[V](c)
	}
	if w.Kind != TransactionWindows {
		return w.operator()
	}
	decide := flow.Closure[func(V) renoir.WindowOp](c, c.Closures()-1)
	var ops []renoir.WindowOp
	return w.transactions(func(b *batch.Batch) []renoir.WindowOp {
		ops = apply(c, decide, b, ops)
		return ops
	})
}

func newWindows(c *flow.Context, newAccumulator func() accumulator) *windows {
	w := &windows{
		WindowParams: flow.Params[WindowParams](c), c: c, newAccumulator: newAccumulator,
		index: state.NewIndex(c.Shape().Key), results: c.Shape().New(), clock: math.MinInt64,
	}
	slides := w.Kind == CountWindows || w.Kind == TimeWindows
	w.overlap = w.Holds || w.Kind == LastKWindows || slides && w.Slide < w.Size
	w.periods.Calendar = w.Calendar
	return w
}

func (w *windows) operator() flow.Operator {
	switch {
	case w.Kind == CountWindows || w.Kind == LastKWindows:
		return w.spilling(flow.Operator{Push: func(b *batch.Batch) { w.each(b, w.addCounted) }, End: w.forget})
	case w.Clocked:
		return w.spilling(w.byClock())
	}
	return w.spilling(w.byStamps())
}

// idleKeys is how many keys without windows are not worth dropping.
const idleKeys = 1024

// each calls add for the elements of a batch, with their keys' slots.
func (w *windows) each(b *batch.Batch, add func(slot int32, b *batch.Batch, i int)) {
	slots := w.index.Insert(&b.Keys)
	w.panes = append(w.panes, make([]*pane, w.index.Len()-len(w.panes))...)
	for i, slot := range slots {
		add(slot, b, i)
	}
	w.flush()
	if len(w.panes) > 2*w.live+idleKeys {
		w.dropIdleKeys()
	}
}

func (w *windows) dropIdleKeys() {
	w.panes = slices.DeleteFunc(w.panes, func(p *pane) bool { return p == nil })
	slots := make([]int32, len(w.panes))
	for i, p := range w.panes {
		slots[i], p.slot = p.slot, int32(i)
	}
	all, kept := w.index.Keys(), batch.NewColumn(w.c.Shape().Key)
	kept.Gather(&all, slots)
	w.index.Reset()
	w.index.Insert(&kept)
}

// forget drops the windows that are still open.
func (w *windows) forget() {
	w.index.Reset()
	clear(w.panes)
	w.panes, w.live, w.clock = w.panes[:0], 0, math.MinInt64
}

// paneAt opens a pane if the key has none.
func (w *windows) paneAt(slot int32) (p *pane, isNew bool) {
	p = w.panes[slot]
	if p != nil {
		return p, false
	}
	p = &pane{slot: slot, serial: w.opened}
	if w.overlap {
		p.held = &batch.Batch{Values: batch.NewColumn(w.c.InputShape(0).Value)}
	}
	w.panes[slot], w.opened, w.live = p, w.opened+1, w.live+1
	return p, true
}

func (w *windows) drop(p *pane) { w.panes[p.slot], w.live = nil, w.live-1 }

// add puts element i of b in a pane.
func (w *windows) add(p *pane, b *batch.Batch, i int) {
	if w.overlap {
		p.held.Values.Append(b.Values.Slice(i, i+1))
		return
	}
	if p.open == nil {
		p.open = w.newAccumulator()
	}
	w.shown = b.Slice(i, i+1)
	w.c.With(&w.shown, func() { p.open.add(&w.shown) })
}

// needed returns the values of a pane's next window, if windows overlap.
func (p *pane) needed() batch.Batch { return p.held.Slice(p.gone, p.held.Len()) }

// discard forgets the first n of those.
func (p *pane) discard(n int) {
	p.gone += n
	if 2*p.gone >= p.held.Len() {
		rest := p.needed()
		p.held.Reset()
		p.held.Append(&rest)
		p.gone = 0
	}
}

// emit closes a pane's next window. The result gets the stamp if the output has stamps.
func (w *windows) emit(p *pane, span renoir.Span, stamp int64) {
	if w.overlap {
		p.open, w.shown = w.newAccumulator(), p.needed()
		if w.c.Writes() && w.shown.Values.Type().Shares {
			values := w.shown.Values // other windows have them too
			w.shown.Values = batch.NewColumn(values.Type())
			w.shown.Values.Append(values)
			w.shown.Values.Detach(0)
		}
		w.c.With(&w.shown, func() { p.open.add(&w.shown) })
	}
	w.c.At = flow.None
	keys := w.index.Keys()
	key := keys.Slice(int(p.slot), int(p.slot)+1)
	if join, ok := p.open.(*pairing); ok {
		join.pairs(func(results batch.Column) { w.addResults(key, results, stamp) })
	} else {
		w.addResults(key, p.open.result(key, span), stamp)
	}
	p.open = nil
}

func (w *windows) addResults(key, values batch.Column, stamp int64) {
	w.results.Values.Append(values)
	for range values.Len() {
		w.results.Keys.Append(key)
		if w.c.Shape().Stamped {
			w.results.Stamps = append(w.results.Stamps, stamp)
		}
	}
	if w.results.Len() >= w.c.BatchSize() {
		w.flush()
	}
}

func (w *windows) flush() {
	if w.late > 0 {
		w.c.TallyLate("elements dropped for coming late, after their windows had closed: %d"+moreLateness, w.late)
		w.late = 0
	}
	w.c.Emit(w.results)
	w.results.Reset()
}

func spanOf(start, end int64) renoir.Span {
	return renoir.Span{Start: time.Unix(0, start).UTC(), End: time.Unix(0, end).UTC()}
}
