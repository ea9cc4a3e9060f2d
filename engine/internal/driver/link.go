package driver

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/flow"
	"github.com/renoir-go/renoir/engine/internal/host"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/wire"
)

// A link is the session's connection to one of an attempt's other hosts.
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

	out      *wire.Writer
	complete bool          // the last report has come; for others than the reader, once that has left
	frames   atomic.Int64  // that have been read
	reported chan struct{} // closed after the host's last report, or when none can come
	left     chan struct{} // closed when the reader has
}

func newLink(stream io.ReadWriteCloser, lost func(cause error) error) *link {
	return &link{stream: stream, lost: lost, out: wire.NewWriter(stream)}
}

// serve starts reading what the host sends.
func (l *link) serve(a *attempt, number int) {
	l.reported, l.left = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(l.left)
		err := l.read(a, number)
		if err != nil && !l.complete {
			a.fail(l.lost(err))
		}
		close(l.reported)
	}()
}

// read returns nil after the host's last report.
func (l *link) read(a *attempt, number int) error {
	forSession := func(f wire.Frame) bool { return f.To == wire.Session || f.To > len(a.links) }
	in := &wire.Router{In: bufio.NewReaderSize(l.stream, 64<<10), Keeps: forSession}
	var assembler wire.Assembler
	for {
		frame, err := in.Read()
		if err != nil {
			return err
		}
		l.frames.Add(1)
		if !forSession(frame) {
			_ = a.links[frame.To-1].out.Send(frame) // that link's own reader reports it if it is broken
			continue
		}
		message, whole, err := assembler.Add(frame)
		switch {
		case err != nil || !whole:
		case message.Kind == wire.Print:
			a.receivePrint(l.peer, message.Payload)
		case message.Kind == wire.Report:
			var report flow.Report
			if report, err = flow.Decode[flow.Report](message.Payload); err == nil {
				a.receiveReport(number, report)
				// A peer goes on to send the rest of the process's standard error, and then word of its exit.
				if l.complete = report.Last; l.complete && l.remote == nil {
					return nil
				}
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
		if err != nil {
			return err
		}
	}
}

// stop asks the host for its last report, and closes the link. A host that has
// much to print gets the time for that; one that is silent does not.
func (l *link) stop(number int) {
	go func() { _ = l.out.Send(wire.Frame{Kind: wire.Stop, To: number}) }() // it may wait until the stream is closed
	const longestSilence = 10 * host.Patience
	ticker := time.NewTicker(longestSilence)
	defer ticker.Stop()
	defer l.close()
	for heard := l.frames.Load(); ; {
		select {
		case <-l.reported:
			return
		case <-ticker.C:
			if l.frames.Load() == heard {
				return
			}
			heard = l.frames.Load()
		}
	}
}

func (l *link) close() {
	_ = l.stream.Close()
	l.out.Close()
	if l.left != nil {
		<-l.left
	}
}
