package zmtp

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return l
}

func dialRaw(t *testing.T, l net.Listener) net.Conn {
	conn, err := net.Dial("tcp", l.Addr().String())
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func dial(t *testing.T, l net.Listener, kind zmq4.SocketType, identity string) *zmq4.Conn {
	conn, err := zmq4.Open(dialRaw(t, l), null.Security(), kind, zmq4.SocketIdentity(identity), false, nil)
	must(t, err)
	return conn
}

func send(t *testing.T, conn *zmq4.Conn, text string) {
	t.Helper()
	must(t, conn.SendMsg(zmq4.NewMsgString(text)))
}

func expect(t *testing.T, conn *zmq4.Conn, want string) {
	t.Helper()
	msg, err := conn.RecvMsg()
	must(t, err)
	if got := string(msg.Frames[0]); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func newPublisher(t *testing.T, l net.Listener) *Publisher {
	p := NewPublisher(l, quiet, func(topic []byte) Frames { return Frames{append([]byte("welcome "), topic...)} })
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func subscriber(t *testing.T, l net.Listener, topic string) *zmq4.Conn {
	conn := dial(t, l, zmq4.Sub, "")
	send(t, conn, "\x01"+topic)
	expect(t, conn, "welcome "+topic)
	return conn
}

func TestSubscribersGetTheirTopics(t *testing.T) {
	l := listen(t)
	p := newPublisher(t, l)
	conn := subscriber(t, l, "a")
	p.Publish(Frames{[]byte("b1")})
	p.Publish(Frames{[]byte("a1")})
	expect(t, conn, "a1")

	send(t, conn, "\x00a")
	send(t, conn, "\x01b")
	expect(t, conn, "welcome b")
	p.Publish(Frames{[]byte("a2")})
	p.Publish(Frames{[]byte("b2")})
	expect(t, conn, "b2")
}

func TestStalledSubscriberIsDisconnectedAndOthersMissNothing(t *testing.T) {
	l := listen(t)
	p := newPublisher(t, l)
	stalled, healthy := subscriber(t, l, ""), subscriber(t, l, "")
	load := make([]byte, 1<<20)
	const messages = 2 * maxQueued >> 20
	for i := range messages {
		p.Publish(Frames{{byte(i)}, load})
		expect(t, healthy, string([]byte{byte(i)}))
	}
	for range messages {
		if _, err := stalled.RecvMsg(); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal(err)
		} else if err != nil {
			return
		}
	}
	t.Error("everything was kept for the stalled subscriber")
}

func TestCloseDeliversWhatIsQueued(t *testing.T) {
	l := listen(t)
	p := NewPublisher(l, quiet, func([]byte) Frames { return Frames{[]byte("welcome ")} })
	conn := subscriber(t, l, "")
	dialRaw(t, l)
	p.Publish(Frames{[]byte("goodbye")})
	must(t, p.Close())
	expect(t, conn, "goodbye")
}

func TestRouterAnswersByIdentity(t *testing.T) {
	l := listen(t)
	senders := make(chan string)
	r := NewRouter(l, quiet, func(identity string, _ Frames) { senders <- identity })
	defer r.Close()
	// The second "a" takes over from the first, and the nameless are told apart.
	var conns []*zmq4.Conn
	var identities []string
	for _, identity := range []string{"a", "a", "", ""} {
		conns = append(conns, dial(t, l, zmq4.Dealer, identity))
		send(t, conns[len(conns)-1], "hello")
		identities = append(identities, <-senders)
	}
	must(t, conns[0].Close())
	for i := 1; i < len(conns); i++ {
		r.Send(identities[i], Frames{[]byte(identities[i])})
		expect(t, conns[i], identities[i])
	}
	if r.Send("nobody", Frames{nil}) {
		t.Error("a message for nobody was accepted")
	}
}

func TestPingIsAnsweredAndIsNoMessage(t *testing.T) {
	l := listen(t)
	defer NewEcho(l, quiet).Close()
	conn := dial(t, l, zmq4.Req, "")
	must(t, conn.SendCmd(zmq4.CmdPing, []byte("\x00\x00context")))
	if pong, err := conn.RecvCmd(); err != nil || pong.Name != zmq4.CmdPong || string(pong.Body) != "context" {
		t.Fatalf("got %+v, %v", pong, err)
	}
	send(t, conn, "beat")
	expect(t, conn, "beat")
}

func TestMalformedStreamEndsOnlyItsConnection(t *testing.T) {
	greeting := make([]byte, greetingSize)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	command := func(body string) []byte { return append([]byte{flagCommand, byte(len(body))}, body...) }
	ready := command("\x05READY\x0bSocket-Type\x00\x00\x00\x03REQ")
	huge := []byte("\x02\x00\x00\xff\xff\xff\xff\xff\xff")

	l := listen(t)
	defer NewEcho(l, quiet).Close()
	for name, stream := range map[string][]byte{
		"another protocol":     bytes.Repeat([]byte("GET / HTTP/1.1\r\n"), 8),
		"a huge handshake":     slices.Concat(greeting, huge),
		"truncated metadata":   slices.Concat(greeting, command("\x05READY\x01A")),
		"an unknown type":      slices.Concat(greeting, command("\x05READY\x0bSocket-Type\x00\x00\x00\x01?")),
		"a huge message":       slices.Concat(greeting, ready, huge),
		"an unending message":  slices.Concat(greeting, ready, bytes.Repeat([]byte{flagMore, 0}, maxFrames+1)),
		"a command of nothing": slices.Concat(greeting, ready, command("")),
	} {
		conn := dialRaw(t, l)
		_, err := conn.Write(stream)
		must(t, err)
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: the connection stayed open", name)
		}
	}
	conn := dial(t, l, zmq4.Req, "")
	send(t, conn, "alive")
	expect(t, conn, "alive")
}
