package zmtp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

const (
	handshakeTimeout = 10 * time.Second
	// maxQueued bounds the bytes that wait for one client.
	maxQueued = 64 << 20
	// queueOverhead is charged per message, so that empty ones count too.
	queueOverhead = 256
	// pingTTLSize is the size of the field that precedes a ping's context.
	pingTTLSize = 2
)

// A client is one accepted connection.
type client struct {
	stream *stream
	conn   *zmq4.Conn
	log    *slog.Logger

	wake       chan struct{} // there is something for the writer to do
	gone       chan struct{}
	disconnect func()

	mu       sync.Mutex
	queue    []outgoing
	queued   int // bytes in queue or being written
	writing  bool
	draining bool
}

// outgoing is a message or, if command is set, that command's one-frame body.
type outgoing struct {
	command string
	frames  Frames
}

func (o outgoing) cost() int { return o.frames.size() + queueOverhead }

func newClient(conn net.Conn, log *slog.Logger) *client {
	c := &client{stream: newStream(conn), log: log, wake: make(chan struct{}, 1), gone: make(chan struct{})}
	c.disconnect = sync.OnceFunc(func() {
		close(c.gone)
		_ = conn.Close()
	})
	return c
}

func (c *client) shakeHands(kind zmq4.SocketType) (err error) {
	defer func() {
		// zmq4 panics on truncated metadata and on socket types that it does not know.
		if problem := recover(); problem != nil {
			err = fmt.Errorf("malformed handshake: %v", problem)
		}
	}()
	if err := c.stream.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return err
	}
	c.conn, err = zmq4.Open(c.stream, null.Security(), kind, nil, true, nil)
	if err != nil {
		return err
	}
	c.stream.out = bufio.NewWriter(c.stream.Conn)
	c.mu.Lock()
	c.writing = true
	c.mu.Unlock()
	return c.stream.SetDeadline(time.Time{})
}

// identity is the name that the client gave itself, if any.
func (c *client) identity() string { return c.conn.Peer.Meta["Identity"] }

// messages yields what the client sends, until its connection ends.
func (c *client) messages(yield func(Frames) bool) {
	frames, err := c.receive()
	for err == nil && yield(frames) {
		frames, err = c.receive()
	}
	c.report(err)
}

// report logs why a connection ended, unless the client merely went away.
func (c *client) report(err error) {
	network, isNetwork := errors.AsType[*net.OpError](err)
	if err != nil && !errors.Is(err, io.EOF) && (!isNetwork || network.Timeout()) {
		c.log.Warn("dropped a connection", "reason", err)
	}
}

// receive returns the next message. Commands are read apart, because zmq4
// would answer a ping from this goroutine, in the middle of the writer's message.
func (c *client) receive() (Frames, error) {
	for {
		isCommand, err := c.stream.nextIsCommand()
		if err != nil {
			return nil, err
		}
		if !isCommand {
			msg, err := c.conn.RecvMsg()
			return msg.Frames, err
		}
		command, err := c.conn.RecvCmd()
		if err != nil {
			return nil, err
		}
		if command.Name == zmq4.CmdPing && len(command.Body) >= pingTTLSize {
			c.enqueue(outgoing{zmq4.CmdPong, Frames{command.Body[pingTTLSize:]}})
		}
	}
}

func (c *client) send(frames Frames) { c.enqueue(outgoing{frames: frames}) }

func (c *client) enqueue(o outgoing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case <-c.gone:
		return
	default:
	}
	if c.queued > 0 && c.queued+o.cost() > maxQueued {
		c.log.Warn("disconnected a client that does not read its messages")
		c.queue = nil
		c.disconnect()
		return
	}
	c.queue = append(c.queue, o)
	c.queued += o.cost()
	c.wakeWriter()
}

func (c *client) wakeWriter() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// drain disconnects the client once its queue is written, or after timeout.
func (c *client) drain(timeout time.Duration) {
	defer c.disconnect()
	c.mu.Lock()
	c.draining = true
	writing := c.writing
	c.mu.Unlock()
	if !writing {
		return
	}
	c.wakeWriter()
	select {
	case <-c.gone:
	case <-time.After(timeout):
	}
}

func (c *client) writeQueued() {
	defer c.disconnect()
	for {
		select {
		case <-c.wake:
		case <-c.gone:
			return
		}
		c.mu.Lock()
		batch, last := c.queue, c.draining
		c.queue = nil
		c.mu.Unlock()
		for _, o := range batch {
			if c.write(o) != nil {
				return
			}
		}
		if c.stream.out.Flush() != nil || last {
			return
		}
	}
}

func (c *client) write(o outgoing) error {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.queued -= o.cost()
	}()
	if o.command != "" {
		return c.conn.SendCmd(o.command, o.frames[0])
	}
	return c.conn.SendMsg(zmq4.NewMsgFrom(o.frames...))
}
