// Package remote puts a job's hosts on peers. A [Client] in the session opens
// them; on each peer a [Service] is the parent of the job's process, and routes
// its frames.
//
// # Streams
//
// Every stream starts with an opening, which says what it is for.
//
// While an attachment stands, the peer keeps a workspace for the session. It
// breaks however the session ends, and then the peer stops the session's jobs
// and removes the workspace.
//
// A job's stream makes the peer one of the job's hosts. The peer asks for the
// program if it lacks that, starts the process, and says that it is ready. From
// then on the stream carries the process's frames, and notices between session
// and service. Closing it kills the process.
//
// A tie joins two peers for one job, so that batches do not pass through the
// session. The session sends nothing before all its peers are ready. So when
// its first frame makes a peer dial those with higher numbers, they know the job.
//
// # Backpressure
//
// Routing blocks when the next stream is full, and queues little. That cannot
// deadlock: every route ends at a host, and hosts always read, since credits
// bound what they can be sent.
//
// # Faults
//
// A service decides nothing. If a tie breaks, or the process ends or freezes, it
// tells the session and drops the frames that have nowhere to go. It keeps its
// other ties until the session stops the job, so that no peer is blamed for a
// fault of another's process. The session alone chooses whom to do without.
package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A Peer is another host that runs replicas for this session.
type Peer struct {
	// ID tells one run of a peer from the next: a peer that is restarted keeps
	// its name, but has lost its data.
	ID      string
	Name    string
	Address string // where other peers reach it
	Cores   int
	OS      string // as runtime.GOOS
	Arch    string // as runtime.GOARCH
}

// A Dialer opens byte streams to peers' services.
//
// The engine keeps no time-outs of its own, so reads and writes must fail soon
// after the peer has died or fallen silent. Close must not wait for it, and
// nor must Dial once its context has ended.
type Dialer interface {
	Dial(ctx context.Context, peer Peer) (io.ReadWriteCloser, error)
}

// Revision counts the changes to this protocol that hosts must make together.
const Revision = 1

type purpose uint8

const (
	toAttach purpose = iota + 1
	toRunJob
	toTie
)

type opening struct {
	Purpose purpose
	// Attachment and Job are random, so that only those who were told can name them.
	Attachment, Job string
	// Host is the number of the peer that is to run the job, or that dials the tie.
	Host  int
	Peers map[int]Peer // by host
	// Program is nil if the peer is to interpret the bundle.
	Program *Hash
	// Folder is the session's working folder.
	Folder string
}

type subject uint8

const (
	ready   subject = iota + 1 // the opening has succeeded
	refused                    // the peer cannot do its part, because of Text
	offer                      // the deployment consists of the pieces with Hashes
	want                       // of those, or of the program, Hashes are to follow
	lostTie                    // the tie to Host has broken, because of Text
	stderr                     // the process has written Text to its standard error
	release                    // on an attachment: the partitions called Text are no longer needed
	exited                     // the process has ended; Text says how, and Trace where
)

// A notice passes between the session and a peer's service.
type notice struct {
	Subject     subject
	Hashes      []Hash
	Host        int
	Text, Trace string
}

// control wraps an opening or a notice. In both directions it is marked as from
// the session, which keeps it apart from a host's own unfinished messages.
func control[T opening | notice](message T) wire.Frame {
	return wire.Frame{Kind: wire.Control, From: wire.Session, To: wire.Session, Payload: flow.Encode(message)}
}

// A channel is a stream that is read and written in frames.
type channel struct {
	stream    io.ReadWriteCloser
	in        *bufio.Reader
	out       *wire.Writer
	assembler wire.Assembler
}

func newChannel(stream io.ReadWriteCloser) *channel {
	return &channel{stream: stream, in: bufio.NewReaderSize(stream, 64<<10), out: wire.NewWriter(stream)}
}

// expect reads the next whole message, which must be of that kind.
func (c *channel) expect(kind wire.Kind) ([]byte, error) {
	for {
		frame, err := wire.ReadFrame(c.in)
		if err != nil {
			return nil, err
		}
		if frame.Kind != kind {
			return nil, fmt.Errorf("a message of kind %d came in the place of one of kind %d", frame.Kind, kind)
		}
		if message, whole, err := c.assembler.Add(frame); whole || err != nil {
			return message.Payload, err
		}
	}
}

func receive[T opening | notice](c *channel) (message T, err error) {
	payload, err := c.expect(wire.Control)
	if err != nil {
		return message, err
	}
	return flow.Decode[T](payload)
}

// close drops what has not been written yet.
func (c *channel) close() {
	c.out.Abandon()
	_ = c.stream.Close()
}
