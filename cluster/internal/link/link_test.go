package link

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/secret"
)

func endpoint(t testing.TB, key secret.Key, name, version string) *Endpoint {
	t.Helper()
	e, err := NewEndpoint(key, NewIdentity(name, version))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// serveRaw accepts connections on loopback until the test ends.
func serveRaw(t testing.TB, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			raw, err := listener.Accept()
			if err != nil {
				return
			}
			go handle(raw)
		}
	}()
	return listener.Addr().String()
}

// serve returns the address of a server, and the errors of its handshakes.
func serve(t testing.TB, e *Endpoint, handle func(Service, io.ReadWriteCloser)) (string, <-chan error) {
	refusals := make(chan error, 8)
	return serveRaw(t, func(raw net.Conn) {
		conn, _, err := e.Accept(t.Context(), raw)
		if err != nil {
			refusals <- err
			return
		}
		conn.Serve(handle)
	}), refusals
}

func connect(t testing.TB, handle func(Service, io.ReadWriteCloser)) *Conn {
	t.Helper()
	key := secret.Generate()
	address, _ := serve(t, endpoint(t, key, "far", "1"), handle)
	conn, err := endpoint(t, key, "near", "1").Dial(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func open(t testing.TB, conn *Conn, service Service) io.ReadWriteCloser {
	t.Helper()
	stream, err := conn.Open(t.Context(), service)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stream.Close() })
	return stream
}

func echo(_ Service, stream io.ReadWriteCloser) { _, _ = io.Copy(stream, stream) }

func TestStreamsCarryBytesWhole(t *testing.T) {
	conn := connect(t, echo)
	if conn.Remote.Name != "far" {
		t.Errorf("connected to %q", conn.Remote.Name)
	}
	// Twelve bytes like these are what the header of a yamux frame looks like.
	headerLike := []byte{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 9}
	large := make([]byte, 2*streamWindow+1)
	_, _ = rand.Read(large)
	var streams sync.WaitGroup
	for _, sent := range [][]byte{{1}, headerLike, large} {
		stream := open(t, conn, Jobs)
		streams.Go(func() { _, _ = stream.Write(sent) })
		streams.Go(func() {
			got := make([]byte, len(sent))
			if _, err := io.ReadFull(stream, got); err != nil || !bytes.Equal(got, sent) {
				t.Errorf("%d bytes came back changed, or %v", len(sent), err)
			}
		})
	}
	streams.Wait()
}

func TestStalledStreamIsNeitherSilenceNorAnObstacle(t *testing.T) {
	t.Parallel()
	conn := connect(t, func(service Service, stream io.ReadWriteCloser) {
		if service == Jobs {
			echo(service, stream)
		}
		<-t.Context().Done()
	})
	stalled := open(t, conn, Members)
	var written atomic.Int64
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for chunk, err := make([]byte, 1<<16), error(nil); err == nil; written.Add(1 << 16) {
			_, err = stalled.Write(chunk)
		}
	}()
	time.Sleep(SilenceLimit + pingInterval)
	if n := written.Load(); n > streamWindow {
		t.Errorf("%d bytes were written with nobody reading", n)
	}
	other := open(t, conn, Jobs)
	var reply string
	err := errors.Join(WriteMessage(other, "still there"), ReadMessage(other, &reply))
	if err != nil || reply != "still there" {
		t.Errorf("another stream got %q, %v", reply, err)
	}
	stalled.Close()
	<-ended
}

// The receiver's pings must keep coming, although their answers are stuck behind the data.
func TestSlowTransferIsNotSilence(t *testing.T) {
	t.Parallel()
	key := secret.Generate()
	far := endpoint(t, key, "far", "1")
	address := serveRaw(t, func(raw net.Conn) {
		if conn, _, err := far.Accept(t.Context(), slowReader{raw}); err == nil {
			conn.Serve(func(_ Service, stream io.ReadWriteCloser) { _, _ = io.Copy(io.Discard, stream) })
		}
	})
	conn, err := endpoint(t, key, "near", "1").Dial(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	stream := open(t, conn, Jobs)
	go func() { _, _ = stream.Write(make([]byte, streamWindow)) }()
	select {
	case <-conn.Done():
		t.Error(conn.Err())
	case <-time.After(SilenceLimit + 2*pingInterval):
	}
}

// A slowReader takes 20 kB a second.
type slowReader struct{ net.Conn }

func (r slowReader) Read(p []byte) (int, error) {
	time.Sleep(100 * time.Millisecond)
	return r.Conn.Read(p[:min(len(p), 2000)])
}

func TestOpenOnAFullSocketCanBeInterrupted(t *testing.T) {
	conn := connect(t, echo)
	conn.socket.raw.mu.Lock() // as a write holds it that waits for room
	defer conn.socket.raw.mu.Unlock()
	ctx, interrupt := context.WithCancel(t.Context())
	go interrupt()
	if _, err := conn.Open(ctx, Jobs); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLostConnectionIsNotEndOfStream(t *testing.T) {
	conn := connect(t, echo)
	stream := open(t, conn, Jobs)
	conn.socket.Close()
	if _, err := io.ReadAll(stream); !errors.Is(err, errClosed) {
		t.Errorf("got %v, want %v", err, errClosed)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	key := secret.Generate()
	address, refusals := serve(t, endpoint(t, key, "far", "1"), echo)
	for want, near := range map[string]*Endpoint{
		"wrong cluster key":              endpoint(t, secret.Generate(), "near", "1"),
		"runs another version of Renoir": endpoint(t, key, "near", "2"),
	} {
		_, err := near.Dial(t.Context(), address)
		for side, err := range map[string]error{"caller": err, "peer": <-refusals} {
			if !Permanent(err) || !strings.Contains(err.Error(), want) {
				t.Errorf("the %s got %v, want %q", side, err, want)
			}
		}
	}
	webServer := serveRaw(t, func(raw net.Conn) {
		defer raw.Close()
		_, _ = io.WriteString(raw, "HTTP/1.1 400 Bad Request\r\n\r\n")
		_, _ = io.Copy(io.Discard, raw)
	})
	if _, err := endpoint(t, key, "near", "1").Dial(t.Context(), webServer); !errors.Is(err, errNotAPeer) {
		t.Errorf("got %v, want %v", err, errNotAPeer)
	}
}

// The peer must check the caller itself, and not count on the caller's check.
func TestPeerChecksTheCallersKey(t *testing.T) {
	address, refusals := serve(t, endpoint(t, secret.Generate(), "far", "1"), echo)
	near := endpoint(t, secret.Generate(), "near", "1")
	near.tls.VerifyConnection = nil
	if _, err := near.Dial(t.Context(), address); err == nil {
		t.Error("a caller with another key was let in")
	}
	if err := <-refusals; !errors.Is(err, secret.ErrWrongKey) {
		t.Errorf("the peer got %v", err)
	}
}

func TestWithPort(t *testing.T) {
	for given, want := range map[string]string{
		"node": "node:7946", "node:1": "node:1", ":80": ":80",
		"::1": "[::1]:7946", "[::1]": "[::1]:7946", "[::1]:2": "[::1]:2",
		"": "", "node:": "", "node:http": "", "node:70000": "", "tcp://node:1": "", "a:b:c": "",
	} {
		if got, err := WithPort(given, DefaultPort); got != want || (err != nil) != (want == "") {
			t.Errorf("WithPort(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestOverlongMessageIsRefusedUnread(t *testing.T) {
	input := bytes.NewBuffer(append(binary.BigEndian.AppendUint32(nil, MaxMessage+1), "{}"...))
	err := ReadMessage(input, new(Identity))
	if err == nil || !strings.Contains(err.Error(), "over the limit") || input.Len() != 2 {
		t.Errorf("got %v with %d bytes unread", err, input.Len())
	}
}

func FuzzReadMessage(f *testing.F) {
	var valid bytes.Buffer
	_ = WriteMessage(&valid, NewIdentity("far", "1"))
	f.Add(valid.Bytes())
	f.Add([]byte{255, 255, 255, 255})
	f.Fuzz(func(t *testing.T, input []byte) {
		var first, second Identity
		if ReadMessage(bytes.NewReader(input), &first) != nil {
			return
		}
		var again bytes.Buffer
		if WriteMessage(&again, first) != nil {
			return // escapes can make it longer than the limit
		}
		if err := ReadMessage(&again, &second); err != nil || first != second {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}

func BenchmarkStream(b *testing.B) {
	stream := open(b, connect(b, func(_ Service, stream io.ReadWriteCloser) {
		for buffer, err := make([]byte, 1<<18), error(nil); err == nil; {
			_, err = stream.Read(buffer)
		}
	}), Jobs)
	chunk := make([]byte, 64<<10)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		if _, err := stream.Write(chunk); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	stream := open(b, connect(b, echo), Jobs)
	message := make([]byte, 32)
	for b.Loop() {
		if _, err := stream.Write(message); err != nil {
			b.Fatal(err)
		}
		if _, err := io.ReadFull(stream, message); err != nil {
			b.Fatal(err)
		}
	}
}
