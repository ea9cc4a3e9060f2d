package link

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// streamWindow is the most that a stream buffers for a reader that has stalled.
const streamWindow = 4 << 20

var errClosed = errors.New("the connection closed")

// A Service says what a stream is for. It is the stream's first byte.
type Service byte

const (
	Jobs    Service = 'j' // the engine's traffic
	Members Service = 'm' // the peer's view of the cluster, whenever it changes
)

// A Conn carries any number of streams to one host.
type Conn struct {
	Remote Identity
	socket *socket
	mux    *yamux.Session
}

func multiplex(conn *tls.Conn, remote Identity, dialled bool) (*Conn, error) {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = math.MaxInt64 // a session may be suspended for any time
	config.StreamOpenTimeout = 0
	config.MaxStreamWindowSize = streamWindow
	config.LogOutput = io.Discard
	start := yamux.Server
	if dialled {
		start = yamux.Client
	}
	c := &Conn{Remote: remote, socket: newSocket(conn)}
	var err error
	c.mux, err = start(c.socket, config)
	if err != nil {
		c.socket.Close()
		return nil, err
	}
	go c.watch(!dialled && remote.Address == "")
	return c, nil
}

// Open starts a stream. That waits for room in the socket, unless ctx ends.
func (c *Conn) Open(ctx context.Context, service Service) (io.ReadWriteCloser, error) {
	var opened io.ReadWriteCloser
	outcome := make(chan error)
	go func() {
		var err error
		opened, err = c.open(service)
		select {
		case outcome <- err:
		case <-ctx.Done():
			if err == nil {
				opened.Close()
			}
		}
	}()
	select {
	case err := <-outcome:
		return opened, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Conn) open(service Service) (io.ReadWriteCloser, error) {
	inner, err := c.mux.OpenStream()
	if err != nil {
		return nil, c.explain(err)
	}
	s := &stream{conn: c, inner: inner}
	if _, err := s.Write([]byte{byte(service)}); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Serve calls handle, each time in a new goroutine, for every stream that the
// other side opens. It returns when the connection and the calls have ended.
func (c *Conn) Serve(handle func(Service, io.ReadWriteCloser)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for {
		inner, err := c.mux.AcceptStream()
		if err != nil {
			return
		}
		handlers.Go(func() {
			s := &stream{conn: c, inner: inner}
			defer s.Close()
			var service [1]byte
			if _, err := io.ReadFull(s, service[:]); err == nil {
				handle(Service(service[0]), s)
			}
		})
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.mux.CloseChan() }

// Err says why the connection ended, and is nil until then.
func (c *Conn) Err() error { return c.explain(nil) }

// Close ends the connection and all its streams.
func (c *Conn) Close() error { return c.mux.Close() }

// explain puts the socket's failure, if any, in the place of a stream's error,
// so that a lost host is never mistaken for the orderly end of a stream.
func (c *Conn) explain(err error) error {
	if cause := c.socket.failure.Load(); cause != nil {
		return *cause
	}
	if c.mux.IsClosed() {
		return errClosed
	}
	return err
}

type stream struct {
	conn    *Conn
	inner   *yamux.Stream
	closing sync.Once
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.inner.Read(p)
	if err != nil {
		err = s.conn.explain(err)
	}
	return n, err
}

func (s *stream) Write(p []byte) (int, error) {
	n, err := s.inner.Write(p)
	if err != nil {
		err = s.conn.explain(err)
	}
	return n, err
}

// Close differs from yamux's, which ends only the writing half and waits for
// room in the socket: an interrupt must not wait for a frozen host.
func (s *stream) Close() error {
	s.closing.Do(func() {
		_ = s.inner.SetDeadline(time.Unix(1, 0))
		go s.inner.Close()
	})
	return nil
}
