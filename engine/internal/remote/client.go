package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A Client is a session's side of its peers' services.
type Client struct {
	dialer Dialer

	mu          sync.Mutex
	attachments map[string]*attachment // by the peer's ID
}

type attachment struct {
	name   string
	peer   Peer
	made   chan struct{}
	stream *channel // or else err, once made is closed
	err    error
	detach context.CancelFunc
}

// NewClient dials nobody until there is a job.
func NewClient(dialer Dialer) *Client {
	return &Client{dialer: dialer, attachments: map[string]*attachment{}}
}

// Detach makes the peers stop the session's jobs and remove all that they keep for it.
func (c *Client) Detach() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.attachments {
		a.detach()
	}
	clear(c.attachments)
}

// Drop does the same for one peer.
func (c *Client) Drop(peer Peer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.attachments[peer.ID]; a != nil {
		a.detach()
		delete(c.attachments, peer.ID)
	}
}

// Holder returns the peer whose store of partitions has that name, unless the store is gone.
func (c *Client) Holder(store string) (Peer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.attachments {
		if a.name == store {
			return a.peer, true
		}
	}
	return Peer{}, false
}

// Release has every peer remove the partitions with that name. It does not wait.
func (c *Client) Release(partitions string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range c.attachments {
		go func() {
			<-a.made
			if a.err == nil {
				_ = a.stream.out.Send(control(notice{Subject: release, Text: partitions})) // or else all is removed
			}
		}()
	}
}

func (c *Client) attach(ctx context.Context, peer Peer) (name string, err error) {
	c.mu.Lock()
	a := c.attachments[peer.ID]
	if a == nil {
		life, detach := context.WithCancel(context.Background())
		a = &attachment{name: rand.Text(), peer: peer, made: make(chan struct{}), detach: detach}
		c.attachments[peer.ID] = a
		go c.keep(life, a, peer)
	}
	c.mu.Unlock()
	select {
	case <-a.made:
		return a.name, a.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *Client) keep(life context.Context, a *attachment, peer Peer) {
	defer a.detach()
	a.stream, a.err = c.open(life, peer, opening{Purpose: toAttach, Attachment: a.name}, nil)
	close(a.made)
	if a.err == nil {
		context.AfterFunc(life, a.stream.close)
		_, _ = io.Copy(io.Discard, a.stream.in)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attachments[peer.ID] == a {
		delete(c.attachments, peer.ID)
	}
}

// open sends an opening, and the program if that is wanted, and waits until the peer is ready.
func (c *Client) open(ctx context.Context, peer Peer, o opening, program *Piece) (*channel, error) {
	stream, err := c.dialer.Dial(ctx, peer)
	if err != nil {
		return nil, err
	}
	ch := newChannel(stream)
	defer context.AfterFunc(ctx, func() { _ = stream.Close() })()
	for err = ch.out.Send(control(o)); err == nil; {
		var n notice
		n, err = receive[notice](ch)
		switch {
		case err != nil:
		case n.Subject == ready:
			return ch, nil
		case n.Subject == want && program != nil:
			err = ch.out.Send(wire.Frame{Kind: wire.Piece, Payload: program.Bytes})
		default:
			err = errors.New(n.Text)
		}
	}
	ch.close()
	return nil, err
}

// A Request asks a peer to be one of a job's hosts.
type Request struct {
	Peer Peer
	// Program is built for the peer's platform. If it is nil, the peer interprets the bundle.
	Program *Piece
}

// A LostError says that a job has to do without a peer.
type LostError struct {
	Host  int
	Cause error
}

func (e *LostError) Error() string { return e.Cause.Error() }

// Reason words the failure of a stream to a peer.
func Reason(cause error) string {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return "it has given up the job"
	}
	return cause.Error()
}

// An ExitError says that a job's process on a peer has ended.
type ExitError struct {
	// How and Trace are the process's Cause and Trace.
	How, Trace string
}

func (e *ExitError) Error() string { return "the job process " + e.How }

// Open starts a job's processes on peers, by host number. It starts all or none,
// and its error is then a *LostError, unless ctx has ended.
func (c *Client) Open(ctx context.Context, requests map[int]Request) (map[int]*Host, error) {
	common := opening{Purpose: toRunJob, Job: rand.Text(), Peers: map[int]Peer{}}
	common.Folder, _ = os.Getwd() // without one, jobs run in their workspace
	for number, request := range requests {
		common.Peers[number] = request.Peer
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	hosts := map[int]*Host{}
	var mu sync.Mutex
	var starting sync.WaitGroup
	for number, request := range requests {
		starting.Go(func() {
			h, err := c.openHost(ctx, common, number, request)
			if err != nil {
				fail(&LostError{number, err})
				return
			}
			mu.Lock()
			defer mu.Unlock()
			hosts[number] = h
		})
	}
	starting.Wait()
	if err := context.Cause(ctx); err != nil {
		for _, h := range hosts {
			_ = h.Close()
		}
		return nil, err
	}
	return hosts, nil
}

func (c *Client) openHost(ctx context.Context, o opening, number int, request Request) (h *Host, err error) {
	o.Host = number
	if request.Program != nil {
		o.Program = &request.Program.Hash
	}
	o.Attachment, err = c.attach(ctx, request.Peer)
	if err != nil {
		return nil, err
	}
	ch, err := c.open(ctx, request.Peer, o, request.Program)
	if err != nil {
		return nil, err
	}
	ch.out.Close() // the job writes with its own
	return &Host{Reader: ch.in, WriteCloser: ch.stream, opening: o}, nil
}

// A Host is the stream to a job's process on a peer.
type Host struct {
	io.Reader
	io.WriteCloser
	opening opening
	offered atomic.Pointer[Deployment]
}

// A Deployment is an encoded host.Deployment, ready for any number of peers.
type Deployment struct {
	whole  []byte
	pieces []Piece
}

// NewDeployment cuts up a payload that is large enough to be worth a round trip.
func NewDeployment(payload []byte) *Deployment {
	const worthOffering = 128 << 10
	if len(payload) < worthOffering {
		return &Deployment{whole: payload}
	}
	return &Deployment{pieces: cut(payload)}
}

// Deploy returns the message that starts the deployment. Hear sends the rest.
func (h *Host) Deploy(d *Deployment) wire.Frame {
	if d.pieces == nil {
		return wire.Frame{Kind: wire.Deploy, To: h.opening.Host, Payload: d.whole}
	}
	h.offered.Store(d)
	n := notice{Subject: offer}
	for _, piece := range d.pieces {
		n.Hashes = append(n.Hashes, piece.Hash)
	}
	return control(n)
}

// Hear takes the payload of a wire.Control message from the peer's service. It
// returns an *ExitError when the process has ended, and a *LostError that names
// another host if this one cannot reach it.
func (h *Host) Hear(payload []byte, out *wire.Writer, errorOutput io.Writer) error {
	n, err := flow.Decode[notice](payload)
	if err != nil {
		return err
	}
	switch n.Subject {
	case want:
		go h.supply(n.Hashes, out) // the caller must go on reading
		return nil
	case stderr:
		var tagged []byte
		for line := range strings.Lines(n.Text) {
			tagged = fmt.Appendf(tagged, "[%s] %s\n", h.name(), strings.TrimSuffix(line, "\n"))
		}
		_, _ = errorOutput.Write(tagged)
		return nil
	case exited:
		return &ExitError{n.Text, n.Trace}
	case lostTie:
		if other, ok := h.opening.Peers[n.Host]; ok {
			return &LostError{n.Host, fmt.Errorf("peer %s cannot reach it at %s: %s", h.name(), other.Address, n.Text)}
		}
	}
	return errors.New(n.Text)
}

func (h *Host) name() string { return h.opening.Peers[h.opening.Host].Name }

func (h *Host) supply(wanted []Hash, out *wire.Writer) {
	offered := cmp.Or(h.offered.Swap(nil), new(Deployment))
	for _, piece := range offered.pieces {
		if len(wanted) > 0 && piece.Hash == wanted[0] {
			if out.Send(wire.Frame{Kind: wire.Piece, Payload: piece.Bytes}) != nil {
				return
			}
			wanted = wanted[1:]
		}
	}
}
