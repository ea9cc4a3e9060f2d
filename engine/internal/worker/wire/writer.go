package wire

import (
	"cmp"
	"io"
	"slices"
	"sync"
)

// A Writer lets many goroutines send over one stream. A goroutine of its own
// does the writing, so that small messages share a system call, and so that a
// sender which is stopped cannot leave half a frame behind.
type Writer struct {
	mu      sync.Mutex
	changed sync.Cond
	queued  []byte
	err     error
	done    chan struct{}
}

// mostQueued is the backlog at which senders wait. Hosts always read, so they do not wait for long.
const mostQueued = 4 << 20

// NewWriter returns a writer that must be closed or abandoned.
func NewWriter(stream io.Writer) *Writer {
	w := &Writer{done: make(chan struct{})}
	w.changed.L = &w.mu
	go w.run(stream)
	return w
}

// Send queues a message, cut into frames, or passes on a frame as it is.
// It does not keep the payload.
func (w *Writer) Send(f Frame) error {
	if len(f.Payload) > MaxMessage {
		return errTooLong
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queued) > mostQueued && w.err == nil {
		w.changed.Wait()
	}
	if w.err != nil {
		return w.err
	}
	w.queued = slices.Grow(w.queued, len(f.Payload)+HeaderSize*(1+len(f.Payload)/MaxFrame))
	for ; len(f.Payload) > MaxFrame; f.Payload = f.Payload[MaxFrame:] {
		w.queued = AppendFrame(w.queued, Frame{f.Kind, f.From, f.To, true, f.Payload[:MaxFrame]})
	}
	w.queued = AppendFrame(w.queued, f)
	w.changed.Broadcast()
	return nil
}

func (w *Writer) run(stream io.Writer) {
	defer close(w.done)
	var spare []byte
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queued) > 0 || w.err == nil {
		if len(w.queued) == 0 {
			w.changed.Wait()
			continue
		}
		taken := w.queued
		w.queued = spare[:0]
		w.changed.Broadcast()
		w.mu.Unlock()
		_, err := stream.Write(taken)
		w.mu.Lock()
		spare = taken
		if cap(spare) > 2*mostQueued {
			spare = nil
		}
		if err != nil {
			w.err, w.queued = err, nil
			w.changed.Broadcast()
		}
	}
}

// Close waits until what is queued has been written, or the stream has failed.
// It does not close the stream.
func (w *Writer) Close() {
	w.mu.Lock()
	w.refuse()
	w.mu.Unlock()
	<-w.done
}

// Abandon is like Close, but drops what is queued and does not wait for a write that is under way.
func (w *Writer) Abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queued = nil
	w.refuse()
}

// refuse makes Send fail, also where it is waiting. It needs w.mu.
func (w *Writer) refuse() {
	w.err = cmp.Or(w.err, io.ErrClosedPipe)
	w.changed.Broadcast()
}
