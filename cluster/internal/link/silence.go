package link

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// Liveness comes from the data connection, because gossip takes 5 to 7 seconds
// to notice even a killed process.
//
// The kernel closes the sockets of a killed process, which fails every stream
// at once. A frozen or cut-off host just falls silent: so each side pings once
// a second, and gives up when no byte of any kind has come for SilenceLimit.
// Backpressure never looks like silence, as yamux always drains the socket and
// stalls streams by their windows alone. yamux's own keep-alive is off: it waits
// for the answer to one ping, which on a slow link queues behind data, and it
// shares its time-out with ordinary writes.
//
// A pause loses nothing, for two reasons. Silence is counted in ticks, which a
// process misses while it is stopped or its machine sleeps, so its own pause is
// not the other side's silence. And a peer waits for a silent session, which
// may be suspended with Ctrl-Z, for as long as that session's machine answers.
// A session does not do the same for a peer, since its job is waiting.
const (
	SilenceLimit = 7 * time.Second
	pingInterval = time.Second
)

var (
	errSilent   = fmt.Errorf("no answer for %v", SilenceLimit)
	errNoAnswer = errors.New("no answer")
)

// watch pings the other side, and ends the connection if that has gone.
func (c *Conn) watch(remoteIsSession bool) {
	const limit = int(SilenceLimit / pingInterval)
	ticks := time.Tick(pingInterval)
	silent, gone := 0, 0 // for so many ticks
	for gone < limit {
		select {
		case <-c.Done():
			return
		case <-ticks:
		}
		silent++
		gone++
		if c.socket.heard.Swap(false) {
			silent, gone = 0, 0
		} else if remoteIsSession && machineAnswers(c.socket.raw.Conn) {
			gone = 0
		}
		// Each ping waits for its answer, so a long pause is left to TCP's keep-alive.
		if silent < limit {
			go func() { _, _ = c.mux.Ping() }()
		}
	}
	c.socket.fail(errSilent)
}

// machineAnswers reports whether the system at the other end is known to be there, whatever its process does.
func machineAnswers(conn net.Conn) bool {
	tcp, ok := conn.(*net.TCPConn)
	return ok && (tcp.RemoteAddr().(*net.TCPAddr).IP.IsLoopback() || acknowledges(tcp))
}

// WithTimeout is like that of package context, but leaves out the time for which this process is paused.
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	const steps = 20
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for range steps {
			select {
			case <-ctx.Done():
				return
			case <-time.After(timeout / steps):
			}
		}
		cancel(errNoAnswer)
	}()
	return ctx, func() { cancel(nil) }
}
