package zmtp

import (
	"log/slog"
	"net"

	"github.com/go-zeromq/zmq4"
)

// An Echo returns every message to its sender.
type Echo struct{ *socket }

// NewEcho serves l.
func NewEcho(l net.Listener, log *slog.Logger) *Echo {
	e := &Echo{newSocket(l, zmq4.Rep, log)}
	e.start(func(c *client) {
		for frames := range c.messages {
			c.send(frames)
		}
	})
	return e
}
