package job

import (
	"bytes"
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A frozenStream leads to a peer whose socket is full: not even Close ends a read or a write.
type frozenStream struct{ thawed <-chan struct{} }

func (s frozenStream) Read([]byte) (int, error)  { <-s.thawed; return 0, io.ErrClosedPipe }
func (s frozenStream) Write([]byte) (int, error) { <-s.thawed; return 0, io.ErrClosedPipe }
func (frozenStream) Close() error                { return nil }

func linkedAttempt(stream io.ReadWriteCloser, observer Observer) (*attempt, *link) {
	l, j := newLink(stream, func(cause error) error { return cause }), &Job{options: Options{Observer: observer}}
	j.audience.job = j
	a := &attempt{job: j, links: []*link{l}, failed: make(chan error, 1), sources: map[int][]flow.SourceProgress{}}
	go l.serve(a, 1)
	return a, l
}

func TestInterruptDoesNotWaitForAFrozenStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		thaw := make(chan struct{})
		a, l := linkedAttempt(frozenStream{thaw}, console{})
		interrupted, interrupt := context.WithCancel(t.Context())
		interrupt()
		start := time.Now() // by synctest's clock
		l.stop(interrupted, 1)
		if waited := time.Since(start); waited != silenceAfterInterrupt {
			t.Errorf("stopping took %v", waited)
		}
		close(thaw)
		<-l.ended
		if len(a.failed) > 0 {
			t.Errorf("a closed link has reported %v", <-a.failed)
		}
	})
}

// A pager takes prints as slowly as a person reads them.
type pager struct {
	console
	shown []byte
}

func (p *pager) Print(_ string, lines []byte) {
	time.Sleep(time.Minute)
	p.shown = append(p.shown, lines...)
}

func TestSlowReaderGetsTheLastPrints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := wire.AppendFrame(nil, wire.Frame{Kind: wire.Print, From: 1, Payload: []byte("one\n")})
		sent = wire.AppendFrame(sent, wire.Frame{Kind: wire.Print, From: 1, Payload: []byte("two\n")})
		sent = wire.AppendFrame(sent,
			wire.Frame{Kind: wire.Report, From: 1, Payload: flow.Encode(flow.Report{Last: true})})
		reader := new(pager)
		_, l := linkedAttempt(struct {
			io.ReadCloser
			io.Writer
		}{io.NopCloser(bytes.NewReader(sent)), io.Discard}, reader)
		l.stop(t.Context(), 1)
		if string(reader.shown) != "one\ntwo\n" || !l.complete {
			t.Errorf("shown %q; complete: %v", reader.shown, l.complete)
		}
	})
}
