package link

import (
	"crypto/tls"
	"encoding/binary"
	"net"
	"sync"
	"sync/atomic"
)

// A socket is the TLS connection as yamux sees it. It notes signs of life, keeps
// the first failure, and sends each yamux frame with a single system call.
type socket struct {
	tls     *tls.Conn
	raw     *batchedConn
	failure atomic.Pointer[error]
	heard   atomic.Bool // something has come since the last look

	bodyNext bool // a data frame's header is held back; yamux has one writer
}

func newSocket(conn *tls.Conn) *socket {
	return &socket{tls: conn, raw: conn.NetConn().(*batchedConn)}
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.tls.Read(p)
	s.heard.Store(true)
	return n, s.record(err)
}

func (s *socket) Write(p []byte) (int, error) {
	s.raw.hold()
	n, err := s.tls.Write(p)
	s.bodyNext = !s.bodyNext && announcesBody(p)
	if err == nil && !s.bodyNext {
		err = s.raw.flush()
	}
	return n, s.record(err)
}

// announcesBody reports whether p is the header of a yamux data frame, which
// yamux follows at once with the body in a write of its own.
func announcesBody(p []byte) bool {
	const headerSize, typeData = 12, 0
	return len(p) == headerSize && p[1] == typeData && binary.BigEndian.Uint32(p[8:]) > 0
}

// Close skips TLS's closing alert, which could wait for a frozen host.
func (s *socket) Close() error { return s.raw.Close() }

func (s *socket) record(err error) error {
	if err != nil {
		s.failure.CompareAndSwap(nil, new(Plain(err)))
	}
	return err
}

// fail ends the connection, for a cause that its streams will give.
func (s *socket) fail(cause error) {
	s.failure.CompareAndSwap(nil, &cause)
	s.Close()
}

// A batchedConn gathers the TLS records, of at most 16 KiB each, that are
// written between hold and flush.
type batchedConn struct {
	net.Conn
	mu      sync.Mutex // TLS may write an alert while it reads
	holding bool
	held    []byte
}

const maxHeld = 128 << 10

func (c *batchedConn) hold() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = true
}

func (c *batchedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.holding {
		return c.Conn.Write(p)
	}
	c.held = append(c.held, p...)
	if len(c.held) < maxHeld {
		return len(p), nil
	}
	return len(p), c.writeHeld()
}

func (c *batchedConn) flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = false
	return c.writeHeld()
}

func (c *batchedConn) writeHeld() error {
	if len(c.held) == 0 {
		return nil
	}
	_, err := c.Conn.Write(c.held)
	c.held = c.held[:0]
	return err
}
