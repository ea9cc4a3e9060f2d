// Package zmtp provides the three kinds of ZeroMQ socket that a kernel listens
// on. It uses zmq4 for each connection but not zmq4's sockets, in which one
// stalled client stops all the others.
//
// Every connection has two goroutines of its own. One shakes hands and then
// reads; the other writes from a bounded queue. Sending only ever appends to
// such a queue, so it never waits for the network. A client whose queue
// overflows is disconnected, rather than being left with silent gaps in its
// messages; ZeroMQ clients reconnect by themselves.
package zmtp

import (
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

const (
	acceptRetry = 100 * time.Millisecond
	// linger is how long Close lets queued messages drain.
	linger = time.Second
)

// Frames are the parts of one message.
type Frames [][]byte

func (f Frames) size() int {
	n := 0
	for _, frame := range f {
		n += len(frame)
	}
	return n
}

// A behaviour is what tells one kind of socket from another. It takes a client's
// messages, on that client's reading goroutine, until they end.
type behaviour func(*client)

// socket accepts clients and hands their messages to a behaviour.
type socket struct {
	listener net.Listener
	kind     zmq4.SocketType
	log      *slog.Logger
	closing  chan struct{}
	running  sync.WaitGroup
}

func newSocket(l net.Listener, kind zmq4.SocketType, log *slog.Logger) *socket {
	return &socket{listener: l, kind: kind, log: log, closing: make(chan struct{})}
}

func (s *socket) start(b behaviour) {
	s.running.Go(func() {
		for {
			conn, err := s.listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				s.log.Warn("cannot accept a client", "reason", err)
				time.Sleep(acceptRetry)
				continue
			}
			s.running.Go(func() { s.serve(newClient(conn, s.log), b) })
		}
	})
}

func (s *socket) serve(c *client, b behaviour) {
	defer c.disconnect()
	s.running.Go(func() {
		select {
		case <-s.closing:
			c.drain(linger)
		case <-c.gone:
		}
	})
	if err := c.shakeHands(s.kind); err != nil {
		c.report(err)
		return
	}
	s.running.Go(c.writeQueued)
	b(c)
}

// Close gives queued messages a moment to leave, then disconnects everyone.
func (s *socket) Close() error {
	err := s.listener.Close()
	close(s.closing)
	s.running.Wait()
	return err
}
