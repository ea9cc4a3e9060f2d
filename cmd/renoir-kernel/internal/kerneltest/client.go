// Package kerneltest is a Jupyter client for tests.
package kerneltest

import (
	"crypto/rand"
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
)

// Key signs the messages of every test.
const Key = "a key for tests"

// Timeout is far longer than anything should take, even on a busy machine.
const Timeout = time.Minute

// Object is a message's content.
type Object = map[string]any

// Addresses says where a kernel listens.
type Addresses struct {
	Shell, Control, Stdin, IOPub, Heartbeat net.Addr
}

// Message is a message from the kernel.
type Message struct {
	protocol.Message
	Fields Object
}

// Field follows a path into the content, and returns nil if it leads nowhere.
func (m Message) Field(path ...string) any {
	var value any = m.Fields
	for _, name := range path {
		object, _ := value.(Object)
		value = object[name]
	}
	return value
}

// Text is Field for a string.
func (m Message) Text(path ...string) string {
	text, _ := m.Field(path...).(string)
	return text
}

// A Socket is one connection to a kernel.
type Socket struct {
	t     testing.TB
	net   net.Conn
	conn  *zmq4.Conn
	codec *protocol.Codec
}

// Dial connects, waiting for the kernel to listen if need be.
func Dial(t testing.TB, address net.Addr, kind zmq4.SocketType, identity string) *Socket {
	t.Helper()
	s := &Socket{t: t}
	var err error
	Eventually(t, "the kernel listens", func() bool {
		s.net, err = net.Dial(address.Network(), address.String())
		return err == nil
	})
	t.Cleanup(s.Close)
	s.conn, err = zmq4.Open(s.net, null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	s.must(err)
	s.codec, err = protocol.NewCodec("hmac-sha256", Key)
	s.must(err)
	return s
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func (s *Socket) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Close disconnects.
func (s *Socket) Close() { _ = s.net.Close() }

// Encode signs a message without sending it.
func (s *Socket) Encode(msgType string, content Object) (id string, frames [][]byte) {
	if content == nil {
		content = Object{}
	}
	return s.codec.Encode(nil, msgType, nil, content)
}

// Send sends a message and returns its id.
func (s *Socket) Send(msgType string, content Object) string {
	s.t.Helper()
	id, frames := s.Encode(msgType, content)
	s.SendFrames(frames...)
	return id
}

// SendFrames sends frames as they are.
func (s *Socket) SendFrames(frames ...[]byte) {
	s.t.Helper()
	s.must(s.conn.SendMsg(zmq4.NewMsgFrom(frames...)))
}

// ReceiveFrames returns the next message as it is.
func (s *Socket) ReceiveFrames() [][]byte {
	s.t.Helper()
	s.must(s.net.SetReadDeadline(time.Now().Add(Timeout)))
	msg, err := s.conn.RecvMsg()
	s.must(err)
	return msg.Frames
}

// Receive returns the next message, which must be signed and well formed.
func (s *Socket) Receive() Message {
	s.t.Helper()
	decoded, err := s.codec.Decode(s.ReceiveFrames())
	s.must(err)
	m := Message{Message: decoded}
	s.must(json.Unmarshal(m.Content, &m.Fields))
	return m
}

// Reply returns the next message, which must answer the request with this id.
func (s *Socket) Reply(id string) Message {
	s.t.Helper()
	m := s.Receive()
	if m.ParentID != id {
		s.t.Fatalf("got %s %s for request %q, while waiting for the reply to %q", m.Type, m.Content, m.ParentID, id)
	}
	return m
}

// Call sends a request and returns its reply.
func (s *Socket) Call(msgType string, content Object) Message {
	s.t.Helper()
	return s.Reply(s.Send(msgType, content))
}

// A Client has a front end's sockets.
type Client struct {
	Shell, Control, Stdin, IOPub *Socket
}

// Connect returns a client whose subscription has been welcomed.
func Connect(t testing.TB, to Addresses) *Client {
	t.Helper()
	identity := rand.Text()
	c := &Client{
		Shell:   Dial(t, to.Shell, zmq4.Dealer, identity),
		Control: Dial(t, to.Control, zmq4.Dealer, identity),
		Stdin:   Dial(t, to.Stdin, zmq4.Dealer, identity),
		IOPub:   Dial(t, to.IOPub, zmq4.Sub, ""),
	}
	c.IOPub.SendFrames([]byte{1})
	if m := c.IOPub.Receive(); m.Type != "iopub_welcome" || m.Field("subscription") != "" {
		t.Fatalf("a subscriber's first message is %s %s, want a welcome", m.Type, m.Content)
	}
	return c
}

// Execution is all that came of one cell.
type Execution struct {
	Reply   Message
	Outputs []Message // without status and execute_input
}

// Start sends a cell.
func (c *Client) Start(code string) (id string) {
	c.Shell.t.Helper()
	return c.Shell.Send("execute_request", Object{"code": code, "allow_stdin": true})
}

// Await reads a request's output up to the next message of a type.
func (c *Client) Await(id, msgType string) Message {
	c.Shell.t.Helper()
	for {
		m := c.IOPub.Receive()
		if m.ParentID == id && m.Type == msgType {
			return m
		}
		if m.ParentID == id && m.Text("execution_state") == "idle" {
			c.Shell.t.Fatalf("the cell ended without %s: %s", msgType, c.Shell.Reply(id).Content)
		}
	}
}

// Finish reads the rest of a request's output, and its reply.
func (c *Client) Finish(id string) Execution {
	c.Shell.t.Helper()
	var e Execution
	for {
		switch m := c.IOPub.Receive(); {
		case m.ParentID != id:
		case m.Text("execution_state") == "idle":
			e.Reply = c.Shell.Reply(id)
			return e
		case m.Type != "status" && m.Type != "execute_input":
			e.Outputs = append(e.Outputs, m)
		}
	}
}

// Execute runs a cell to its end.
func (c *Client) Execute(code string) Execution {
	c.Shell.t.Helper()
	return c.Finish(c.Start(code))
}

// Status is "ok", "error" or "aborted".
func (e Execution) Status() string { return e.Reply.Text("status") }

// Page is the text that a notebook would have under the cell in the end, with a
// newline after each display.
func (e Execution) Page() string {
	var parts []string
	places := map[string]int{}
	for _, m := range e.Outputs {
		text := m.Text("data", "text/plain")
		if text != "" {
			text += "\n"
		}
		switch id := m.Text("transient", "display_id"); m.Type {
		case "stream":
			parts = append(parts, m.Text("text"))
		case "error":
			lines, _ := m.Field("traceback").([]any)
			for _, line := range lines {
				text, _ := line.(string)
				parts = append(parts, text+"\n")
			}
		case "update_display_data":
			if place, ok := places[id]; ok {
				parts[place] = text
			}
		default:
			places[id] = len(parts)
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "")
}
