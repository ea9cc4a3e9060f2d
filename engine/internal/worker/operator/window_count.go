package operator

import (
	"fmt"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// These windows are closed by their own last element. If the stream has stamps, the
// result takes that element's, and the span is the least that covers all the window's.

func (w *windows) addCounted(slot int32, b *batch.Batch, i int) {
	p, _ := w.paneAt(slot)
	if w.overlap || p.count < w.Size {
		w.addCovered(p, b, i)
	}
	p.count++
	switch {
	case w.Kind == LastKWindows:
		w.emitCovered(p, b, i)
		if p.count >= w.Size {
			p.discard(1)
		}
	case w.overlap && p.count == w.Size:
		w.emitCovered(p, b, i)
		p.discard(int(w.Slide))
		p.count -= w.Slide
	case !w.overlap:
		if p.count == w.Size {
			w.emitCovered(p, b, i)
		}
		if p.count == w.Slide {
			w.drop(p)
		}
	}
}

func (w *windows) transactions(opsOf func(*batch.Batch) []renoir.WindowOp) flow.Operator {
	var ops []renoir.WindowOp
	add := func(slot int32, b *batch.Batch, i int) {
		p, _ := w.paneAt(slot)
		switch ops[i] {
		case renoir.WindowContinue:
			w.addCovered(p, b, i)
		case renoir.WindowCommit:
			w.addCovered(p, b, i)
			w.emitCovered(p, b, i)
			w.drop(p)
		case renoir.WindowDiscard:
			w.drop(p)
		default:
			w.c.At = i
			w.c.Fail(fmt.Errorf("the function of TransactionWindow returned %d, "+
				"which is not WindowContinue, WindowCommit or WindowDiscard", ops[i]))
		}
	}
	return w.spilling(flow.Operator{
		Push: func(b *batch.Batch) {
			ops = opsOf(b)
			w.each(b, add)
		},
		End: w.forget,
	})
}

func (w *windows) addCovered(p *pane, b *batch.Batch, i int) {
	switch {
	case len(b.Stamps) == 0:
	case w.overlap:
		p.held.Stamps = append(p.held.Stamps, b.Stamps[i])
	case p.open == nil:
		p.start, p.end = b.Stamps[i], b.Stamps[i]+1
	default:
		p.start, p.end = min(p.start, b.Stamps[i]), max(p.end, b.Stamps[i]+1)
	}
	w.add(p, b, i)
}

func (w *windows) emitCovered(p *pane, b *batch.Batch, i int) {
	if len(b.Stamps) == 0 {
		w.emit(p, renoir.Span{}, 0)
		return
	}
	if w.overlap {
		stamps := p.needed().Stamps
		p.start, p.end = slices.Min(stamps), slices.Max(stamps)+1
	}
	w.emit(p, spanOf(p.start, p.end), b.Stamps[i])
}
