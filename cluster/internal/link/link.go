// Package link connects hosts: TCP, then mutual TLS, then a greeting, then
// streams multiplexed by yamux.
package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/secret"
)

// A peer's one TCP port serves two protocols, told apart in the TLS handshake.
// Their names and the greeting stay the same in every release, so that any two
// releases can at least tell each other their versions.
const (
	dataProtocol   = "renoir-data"
	gossipProtocol = "renoir-gossip"

	handshakeTimeout = 5 * time.Second
	// resolveTimeout lets the resolver try a second server, which it does after 5 seconds.
	resolveTimeout = 12 * time.Second
)

// An Identity is what a host says of itself in its greeting.
type Identity struct {
	ID      string `json:"id"` // random for each run of the process
	Name    string `json:"name"`
	Address string `json:"address"` // empty for a session, which does not listen
	Cores   int    `json:"cores"`
	OS      string `json:"os"`
	Arch    string `json:"arch"`
	Version string `json:"version"`
	Started int64  `json:"started"` // Unix nanoseconds
}

// NewIdentity describes this process.
func NewIdentity(name, version string) Identity {
	return Identity{
		ID:      rand.Text(),
		Name:    name,
		OS:      runtime.GOOS,
		Arch:    runtime.GOARCH,
		Version: version,
		Started: time.Now().UnixNano(),
	}
}

// A VersionError reports a host that runs another version of Renoir.
type VersionError struct {
	Remote Identity
	Local  string
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s runs another version of Renoir (%s; this is %s): use the same release on every host",
		e.Remote.Name, e.Remote.Version, e.Local)
}

var errNotAPeer = errors.New("what listens there is not a Renoir peer")

// Permanent reports whether trying again cannot help until someone acts.
func Permanent(err error) bool {
	_, version := errors.AsType[*VersionError](err)
	return version || errors.Is(err, secret.ErrWrongKey) || errors.Is(err, errNotAPeer)
}

// An Endpoint is this process's end of all its connections.
type Endpoint struct {
	Self Identity
	tls  *tls.Config
}

// NewEndpoint returns an endpoint that talks only to holders of key.
func NewEndpoint(key secret.Key, self Identity) (*Endpoint, error) {
	config, err := key.TLS()
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{dataProtocol, gossipProtocol}
	return &Endpoint{Self: self, tls: config}, nil
}

// Dial connects to the peer at address. Its errors do not repeat the address.
func (e *Endpoint) Dial(ctx context.Context, address string) (*Conn, error) {
	ctx, cancel := WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := e.dialTLS(ctx, address, dataProtocol)
	if err != nil {
		return nil, err
	}
	return e.greet(ctx, conn, true)
}

// DialAny dials all the addresses at once, and keeps the first connection that is made.
// If there is none, it returns the error that says most.
func (e *Endpoint) DialAny(ctx context.Context, addresses []string) (first *Conn, failure error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var mu sync.Mutex
	var dials sync.WaitGroup
	for _, address := range addresses {
		dials.Go(func() {
			conn, err := e.Dial(ctx, address)
			mu.Lock()
			defer mu.Unlock()
			switch {
			case err == nil && first == nil:
				first = conn
				cancel()
			case err == nil:
				conn.Close()
			case failure == nil || Permanent(err):
				failure = err
			}
		})
	}
	dials.Wait()
	if first == nil {
		return nil, failure
	}
	return first, nil
}

// DialGossip opens a connection for the membership protocol.
func (e *Endpoint) DialGossip(ctx context.Context, address string) (net.Conn, error) {
	return e.dialTLS(ctx, address, gossipProtocol)
}

func (e *Endpoint) dialTLS(ctx context.Context, address, protocol string) (*tls.Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, plainIn(ctx, err)
	}
	config := e.tls.Clone()
	config.NextProtos = []string{protocol}
	conn := tls.Client(&batchedConn{Conn: raw}, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		raw.Close()
		if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS {
			return nil, errNotAPeer
		}
		if errors.Is(err, secret.ErrWrongKey) {
			return nil, fmt.Errorf("%w: the peer holds a different one", err)
		}
		return nil, plainIn(ctx, err)
	}
	return conn, nil
}

// Accept shakes hands with whoever has connected, and closes raw if that fails.
// It returns either a data connection or one for the membership protocol.
func (e *Endpoint) Accept(ctx context.Context, raw net.Conn) (data *Conn, gossip net.Conn, err error) {
	ctx, cancel := WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn := tls.Server(&batchedConn{Conn: raw}, e.tls)
	if err := conn.HandshakeContext(ctx); err != nil {
		raw.Close()
		// The caller checks our certificate first, and its alert is all we get.
		if opErr, ok := errors.AsType[*net.OpError](err); ok && opErr.Op == "remote error" {
			return nil, nil, secret.ErrWrongKey
		}
		return nil, nil, plainIn(ctx, err)
	}
	if conn.ConnectionState().NegotiatedProtocol == gossipProtocol {
		return nil, conn, nil
	}
	data, err = e.greet(ctx, conn, false)
	return data, nil, err
}

func (e *Endpoint) greet(ctx context.Context, conn *tls.Conn, dialled bool) (*Conn, error) {
	abandon := func() { conn.NetConn().Close() }
	stop := context.AfterFunc(ctx, abandon)
	var remote Identity
	err := WriteMessage(conn, e.Self)
	if err == nil {
		err = ReadMessage(conn, &remote)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err == nil && remote.Version != e.Self.Version {
		err = &VersionError{Remote: remote, Local: e.Self.Version}
	}
	if err != nil {
		abandon()
		return nil, plainIn(ctx, err)
	}
	return multiplex(conn, remote, dialled)
}

// plainIn is Plain for an operation that ctx may have cut short.
func plainIn(ctx context.Context, err error) error { return Plain(cmp.Or(context.Cause(ctx), err)) }

// Plain strips a network error of the operation and addresses that Go puts
// before its cause, since callers name the host in their own words.
func Plain(err error) error {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New(dnsErr.Err)
	}
	if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		return errNoAnswer
	}
	for _, closed := range []error{io.EOF, io.ErrUnexpectedEOF, net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE} {
		if errors.Is(err, closed) {
			return errClosed
		}
	}
	if callErr, ok := errors.AsType[*os.SyscallError](err); ok {
		return callErr.Err
	}
	return err
}
