package job

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A link is the session's connection to one of an attempt's other hosts.
//
// One goroutine reads it, and holds mu while it deals with a frame. Once close has returned, it
// deals with no more, so nothing of an attempt can reach the next. But close waits for no read or
// write of the stream: those can be stuck for as long as it takes to give up a frozen peer.
type link struct {
	stream io.ReadWriteCloser
	// peer is the host's name, unless it is on the session's machine.
	peer string
	// remote is nil unless it is on a peer.
	remote *remote.Host
	// compiled says that the host runs the job's program, rather than interpreting its bundle.
	compiled bool
	// lost says why the stream has broken.
	lost func(cause error) error

	out   *wire.Writer
	ended chan struct{} // closed when the host has no more to say, or cannot say it

	mu        sync.Mutex
	assembler wire.Assembler
	heard     bool // a frame has come since isSilent last looked
	complete  bool // the last report has come
	closed    bool
}

func newLink(stream io.ReadWriteCloser, lost func(cause error) error) *link {
	return &link{stream: stream, lost: lost, out: wire.NewWriter(stream), ended: make(chan struct{})}
}

// serve deals with what the host with that number sends, until the link has ended.
func (l *link) serve(a *attempt, number int) {
	defer close(l.ended)
	in := &wire.Router{In: bufio.NewReaderSize(l.stream, 64<<10), Keeps: a.isForSession}
	for more := true; more; {
		frame, err := in.Read()
		l.mu.Lock()
		if err == nil && !l.closed {
			err = l.receive(a, number, frame)
		}
		if err != nil && !l.closed && !l.complete {
			a.fail(l.lost(err))
		}
		// After the last report, a peer sends the rest of the process's standard error, and then word of its exit.
		l.heard, more = true, err == nil && !l.closed && (!l.complete || l.remote != nil)
		l.mu.Unlock()
	}
}

func (a *attempt) isForSession(f wire.Frame) bool { return f.To == wire.Session || f.To > len(a.links) }

func (l *link) receive(a *attempt, number int, frame wire.Frame) error {
	if !a.isForSession(frame) {
		_ = a.links[frame.To-1].out.Send(frame) // that link's own reader reports it if it is broken
		return nil
	}
	message, whole, err := l.assembler.Add(frame)
	switch {
	case err != nil || !whole:
	case message.Kind == wire.Print:
		a.receivePrint(l.peer, message.Payload)
	case message.Kind == wire.Report:
		defer state.CollectAfter(len(message.Payload))
		var report flow.Report
		report, err = flow.Decode[flow.Report](message.Payload)
		if err == nil {
			a.receiveReport(number, report)
			l.complete = report.Last
		}
	case message.Kind == wire.Ask:
		err = a.answer(l, number, message.Payload)
	case message.Kind == wire.Control && l.remote != nil:
		err = l.remote.Hear(message.Payload, l.out, os.Stderr)
		if _, aboutAnother := errors.AsType[*remote.LostError](err); aboutAnother {
			a.fail(l.lost(err))
			err = nil
		}
	default:
		err = a.local.Receive(message)
	}
	return err
}

// How long a host that has been told to stop may be silent. It reports many times a second until it has stopped.
const (
	longestSilence        = 15 * host.StopTimeout
	silenceAfterInterrupt = 5 * host.StopTimeout
)

// stop asks the host for its last report, and closes the link. A host that has much to print, or
// whose prints are slowly read, gets the time for that; one that is silent does not.
func (l *link) stop(ctx context.Context, number int) {
	go func() { _ = l.out.Send(wire.Frame{Kind: wire.Stop, To: number}) }() // it may wait until the link is closed
	defer l.close()
	const step = host.StopTimeout / 2
	var silence time.Duration
	for silence < silenceAfterInterrupt || silence < longestSilence && ctx.Err() == nil {
		select {
		case <-l.ended:
			return
		case <-time.After(step):
		}
		silence += step
		if !l.isSilent() {
			silence = 0
		}
	}
}

// isSilent reports whether the reader has done nothing but wait for the host since the last call.
func (l *link) isSilent() bool {
	if !l.mu.TryLock() {
		return false
	}
	defer l.mu.Unlock()
	heard := l.heard
	l.heard = false
	return !heard
}

func (l *link) close() {
	l.out.Abandon()
	_ = l.stream.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
}
