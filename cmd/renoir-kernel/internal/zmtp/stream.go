package zmtp

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
)

// Limits on one incoming message.
const (
	maxMessageSize = 64 << 20
	maxFrames      = 1024
)

// The layout of ZMTP 3: a greeting, then frames that each start with a byte of
// flags and a size of one byte or eight.
const (
	greetingSize    = 64
	shortHeaderSize = 2
	longHeaderSize  = 9

	flagMore    = 1
	flagLong    = 2
	flagCommand = 4
)

// stream is a connection as zmq4 sees it. It checks each frame's size before
// zmq4 reads it: zmq4 allocates whatever a frame claims, so a few stray bytes
// from anyone who can reach the port would end the process.
type stream struct {
	net.Conn
	in  *bufio.Reader
	out *bufio.Writer // nil during the handshake

	checked int // bytes that may be read before the next header
	size    int // of the current message so far
	frames  int // in the current message so far
}

func newStream(conn net.Conn) *stream {
	return &stream{Conn: conn, in: bufio.NewReader(conn), checked: greetingSize}
}

func (s *stream) Write(p []byte) (int, error) {
	if s.out == nil {
		return s.Conn.Write(p)
	}
	return s.out.Write(p)
}

func (s *stream) Read(p []byte) (int, error) {
	if s.checked == 0 {
		if err := s.checkHeader(); err != nil {
			return 0, err
		}
	}
	n, err := s.in.Read(p[:min(len(p), s.checked)])
	s.checked -= n
	return n, err
}

// nextIsCommand looks ahead. It must be called between messages.
func (s *stream) nextIsCommand() (bool, error) {
	flags, err := s.in.Peek(1)
	if err != nil {
		return false, err
	}
	return flags[0]&flagCommand != 0, nil
}

func (s *stream) checkHeader() error {
	header, err := s.in.Peek(shortHeaderSize)
	if err != nil {
		return err
	}
	size := uint64(header[1])
	if header[0]&flagLong != 0 {
		header, err = s.in.Peek(longHeaderSize)
		if err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > uint64(maxMessageSize-s.size) {
		return fmt.Errorf("a message is larger than %d MiB", maxMessageSize>>20)
	}
	if s.frames == maxFrames {
		return fmt.Errorf("a message has more than %d frames", maxFrames)
	}
	s.checked = len(header) + int(size)
	if header[0]&flagMore == 0 {
		s.size, s.frames = 0, 0
	} else {
		s.size, s.frames = s.size+int(size), s.frames+1
	}
	return nil
}
