// Package kernel answers Jupyter's requests.
//
// Each client's messages are verified on that client's own goroutine. Shell
// requests then wait in one queue and are handled one at a time, in order;
// control requests have a queue of their own, so that an interrupt or a
// shutdown gets through while a cell runs. Answers never block (see zmtp).
package kernel

import (
	"context"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/output"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/session"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/zmtp"
)

// queueLength is how many requests may wait before their senders are held up.
const queueLength = 256

// Config is what a kernel needs from its program.
type Config struct {
	Listeners protocol.Listeners
	Codec     *protocol.Codec
	// SessionArgs is the command line with which this program calls session.Serve.
	SessionArgs []string
	// Log receives the reasons for dropped messages, and reports of crashes.
	Log io.Writer
}

// A Kernel serves one session to any number of clients.
type Kernel struct {
	codec *protocol.Codec
	log   *slog.Logger

	life     context.Context
	shutDown context.CancelFunc

	shell, control channel
	stdin          *zmtp.Router
	iopub          *zmtp.Publisher
	heartbeat      *zmtp.Echo

	// Only the shell's goroutine uses these.
	session    *session.Client
	area       *output.Area
	history    history
	unnumbered int
	waiting    []request // requests that were waiting when a cell failed

	interrupt atomic.Pointer[context.CancelFunc] // of the latest cell
	prompt    atomic.Pointer[prompt]
}

// A channel is a socket with its queue of requests.
type channel struct {
	*zmtp.Router
	requests chan request
}

// A request is a verified message, and where to answer it.
type request struct {
	protocol.Message
	client  string
	channel *channel
}

// New starts the session and accepts clients. The kernel lives until ctx ends or
// a client shuts it down.
func New(ctx context.Context, c Config) (*Kernel, error) {
	k := &Kernel{codec: c.Codec, area: output.NewArea()}
	k.log = slog.New(slog.NewTextHandler(c.Log, nil)).With("kernel", "renoir")
	k.life, k.shutDown = context.WithCancel(ctx)
	var err error
	k.session, err = session.Start(k.life, c.SessionArgs, k.area, c.Log)
	if err != nil {
		k.shutDown()
		return nil, err
	}
	k.iopub = zmtp.NewPublisher(c.Listeners.IOPub, k.log.With("channel", "iopub"), k.welcome)
	k.heartbeat = zmtp.NewEcho(c.Listeners.Heartbeat, k.log.With("channel", "heartbeat"))
	k.stdin = k.listen(c.Listeners.Stdin, "stdin", k.receiveInput)
	k.open(&k.shell, c.Listeners.Shell, "shell")
	k.open(&k.control, c.Listeners.Control, "control")
	return k, nil
}

func (k *Kernel) open(ch *channel, l net.Listener, name string) {
	ch.requests = make(chan request, queueLength)
	ch.Router = k.listen(l, name, func(client string, m protocol.Message) {
		select {
		case ch.requests <- request{m, client, ch}:
		case <-k.life.Done():
		}
	})
}

func (k *Kernel) listen(l net.Listener, name string, accept func(client string, m protocol.Message)) *zmtp.Router {
	log := k.log.With("channel", name)
	return zmtp.NewRouter(l, log, func(client string, frames zmtp.Frames) {
		m, err := k.codec.Decode(frames)
		if err != nil {
			log.Warn("dropped a message", "reason", err)
			return
		}
		accept(client, m)
	})
}

// Serve handles requests for the kernel's life, then closes everything.
func (k *Kernel) Serve() {
	k.publishStatus(request{}, "starting")
	var serving sync.WaitGroup
	serving.Go(func() { k.serve(&k.control, k.handleControl) })
	k.serve(&k.shell, k.handleShell)
	serving.Wait()

	k.session.Close()
	for _, socket := range []io.Closer{k.shell, k.control, k.stdin, k.iopub, k.heartbeat} {
		serving.Go(func() { _ = socket.Close() })
	}
	serving.Wait()
}

func (k *Kernel) serve(ch *channel, handle func(request)) {
	for k.life.Err() == nil {
		select {
		case r := <-ch.requests:
			handle(r)
		case <-k.life.Done():
		}
	}
}

// Interrupt stops the running cell, if there is one.
func (k *Kernel) Interrupt() {
	if cancel := k.interrupt.Load(); cancel != nil {
		(*cancel)()
	}
}

func (k *Kernel) publish(parent request, msgType string, content any) {
	_, frames := k.codec.Encode([][]byte{[]byte(msgType)}, msgType, parent.Header, content)
	k.iopub.Publish(frames)
}

func (k *Kernel) welcome(topic []byte) zmtp.Frames {
	_, frames := k.codec.Encode([][]byte{topic}, "iopub_welcome", nil, object{"subscription": string(topic)})
	return frames
}
