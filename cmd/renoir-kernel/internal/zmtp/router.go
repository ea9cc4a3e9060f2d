package zmtp

import (
	"crypto/rand"
	"log/slog"
	"net"
	"sync"

	"github.com/go-zeromq/zmq4"
)

// A Router receives from many clients and answers each by its identity.
type Router struct {
	*socket
	handle func(identity string, frames Frames)

	mu         sync.Mutex
	clients    map[string]*client
	identities map[*client]string
}

// NewRouter serves l. It calls handle for each message, in order for any one
// client; while handle blocks, only that client waits.
func NewRouter(l net.Listener, log *slog.Logger, handle func(identity string, frames Frames)) *Router {
	r := &Router{
		socket:     newSocket(l, zmq4.Router, log),
		handle:     handle,
		clients:    map[string]*client{},
		identities: map[*client]string{},
	}
	r.start(r)
	return r
}

// Send queues a message for a client, and reports whether it is connected.
func (r *Router) Send(identity string, frames Frames) bool {
	c := r.find(identity)
	if c != nil {
		c.send(frames)
	}
	return c != nil
}

// Connected reports whether a client has this identity.
func (r *Router) Connected(identity string) bool { return r.find(identity) != nil }

func (r *Router) find(identity string) *client {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clients[identity]
}

// joined lets a newcomer take over an identity, since a client may reconnect
// before its old connection is known to be dead.
func (r *Router) joined(c *client) {
	identity := c.identity()
	if identity == "" {
		identity = rand.Text()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients[identity], r.identities[c] = c, identity
}

func (r *Router) received(c *client, frames Frames) {
	r.mu.Lock()
	identity := r.identities[c]
	r.mu.Unlock()
	r.handle(identity, frames)
}

func (r *Router) left(c *client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if identity := r.identities[c]; r.clients[identity] == c {
		delete(r.clients, identity)
	}
	delete(r.identities, c)
}
