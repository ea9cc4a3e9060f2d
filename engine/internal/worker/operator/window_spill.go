package operator

import (
	"math/rand/v2"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// spilling keeps the windows within the budget.
func (w *windows) spilling(op flow.Operator) flow.Operator {
	s := &spiller{index: w.index, bytes: w.bytes, push: op.Push, end: op.End, pinned: whyPinned(w.c), keepsValues: true}
	s.free = func() {
		w.index.Free()
		w.panes, w.live, w.closes = nil, 0, closingQueue{}
	}
	s.allowParking(w.openPanes, w.reopen)
	if w.Clocked {
		s.pinned = "its windows go by the clock"
	}
	budgeted := s.operator(w.c)
	op.Push, op.End = budgeted.Push, budgeted.End
	return op
}

var paneType = batch.TypeOf(reflect.TypeFor[*pane]())

func (w *windows) openPanes() batch.Column {
	w.dropIdleKeys()
	return batch.FromUnderlying(paneType, w.panes)
}

// reopen takes the panes of the index's latest keys.
func (w *windows) reopen(panes batch.Column) {
	for _, p := range batch.Underlying[*pane](&panes) {
		p.slot = int32(len(w.panes))
		w.panes, w.live = append(w.panes, p), w.live+1
		if w.Kind == TimeWindows || w.Kind == SessionWindows || w.Kind == UntilWindows {
			w.closes.add(p, p.end)
		}
	}
}

// bytes estimates the windows' memory from a few panes.
func (w *windows) bytes() int64 {
	const paneBytes = 200
	bytes, samples := w.index.Bytes()+int64(w.live)*paneBytes, min(4, len(w.panes))
	for i := range samples {
		lo, hi := i*len(w.panes)/samples, (i+1)*len(w.panes)/samples
		if p := w.panes[lo+rand.IntN(hi-lo)]; p != nil {
			bytes += int64(hi-lo) * p.contentBytes()
		}
	}
	return bytes
}

func (p *pane) contentBytes() int64 {
	if p.held != nil {
		return state.BatchBytes(p.held)
	}
	switch a := p.open.(type) {
	case *accumulation:
		return state.ValueBytes(a.content)
	case *pairing:
		return state.BatchBytes(&a.held[left]) + state.BatchBytes(&a.held[right])
	case *picker:
		return state.BatchBytes(&batch.Batch{Values: a.picked})
	}
	return 0
}
