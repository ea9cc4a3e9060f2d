package zmtp

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"net"
	"sync"

	"github.com/go-zeromq/zmq4"
)

// A Router receives from many clients and answers each by its identity.
type Router struct {
	*socket
	clients sync.Map // of each identity, its *client
}

// NewRouter serves l. It calls handle for each message, in order for any one
// client; while handle blocks, only that client waits.
func NewRouter(l net.Listener, log *slog.Logger, handle func(identity string, frames Frames)) *Router {
	r := &Router{socket: newSocket(l, zmq4.Router, log)}
	r.start(func(c *client) {
		// A newcomer takes over an identity,
		// since a client may reconnect before its old connection is known to be dead.
		identity := cmp.Or(c.identity(), rand.Text())
		r.clients.Store(identity, c)
		defer r.clients.CompareAndDelete(identity, c)
		for frames := range c.messages {
			handle(identity, frames)
		}
	})
	return r
}

// Send queues a message for a client, and reports whether it is connected.
func (r *Router) Send(identity string, frames Frames) bool {
	c, connected := r.clients.Load(identity)
	if connected {
		c.(*client).send(frames)
	}
	return connected
}

// Connected reports whether a client has this identity.
func (r *Router) Connected(identity string) bool {
	_, connected := r.clients.Load(identity)
	return connected
}
