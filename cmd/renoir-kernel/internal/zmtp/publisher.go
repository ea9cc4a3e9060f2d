package zmtp

import (
	"bytes"
	"log/slog"
	"net"
	"slices"
	"sync"

	"github.com/go-zeromq/zmq4"
)

// The first byte of a message from a subscriber; a topic follows it.
const (
	unsubscribe = 0
	subscribe   = 1
)

// Limits on what one subscriber can make a Publisher remember.
const (
	maxTopics    = 256
	maxTopicSize = 1024
)

// A Publisher sends each message to the clients that subscribed to a prefix of
// its first frame.
type Publisher struct {
	*socket
	welcome func(topic []byte) Frames

	mu     sync.Mutex
	topics map[*client][][]byte
}

// NewPublisher serves l. Each subscription is answered with welcome's message,
// and that client gets everything that is published after it.
func NewPublisher(l net.Listener, log *slog.Logger, welcome func(topic []byte) Frames) *Publisher {
	p := &Publisher{socket: newSocket(l, zmq4.XPub, log), welcome: welcome, topics: map[*client][][]byte{}}
	p.start(p.serveSubscriber)
	return p
}

// Publish queues a message for its subscribers. They share the frames, which
// must not change afterwards.
func (p *Publisher) Publish(frames Frames) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c, topics := range p.topics {
		if slices.ContainsFunc(topics, func(topic []byte) bool { return bytes.HasPrefix(frames[0], topic) }) {
			c.send(frames)
		}
	}
}

func (p *Publisher) serveSubscriber(c *client) {
	for frames := range c.messages {
		if len(frames) == 1 && len(frames[0]) > 0 {
			p.changeTopics(c, frames[0][0], frames[0][1:])
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.topics, c)
}

func (p *Publisher) changeTopics(c *client, action byte, topic []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch topics := p.topics[c]; action {
	case subscribe:
		if len(topics) == maxTopics || len(topic) > maxTopicSize {
			p.log.Warn("disconnected a client whose subscriptions are too many or too long")
			c.disconnect()
			return
		}
		p.topics[c] = append(topics, topic)
		c.send(p.welcome(topic))
	case unsubscribe:
		if i := slices.IndexFunc(topics, func(t []byte) bool { return bytes.Equal(t, topic) }); i >= 0 {
			p.topics[c] = slices.Delete(topics, i, i+1)
		}
	}
}
