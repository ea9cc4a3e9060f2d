package link

import (
	"context"
	"fmt"
	"sync"
)

// A Pool shares one connection to each peer among all of a peer's jobs.
type Pool struct {
	endpoint *Endpoint
	life     context.Context

	mu    sync.Mutex
	dials map[string]*dial // by the peer's ID
}

type dial struct {
	done chan struct{}
	conn *Conn
	err  error
}

// NewPool returns a pool whose connections are closed when life ends.
func NewPool(life context.Context, endpoint *Endpoint) *Pool {
	return &Pool{endpoint: endpoint, life: life, dials: map[string]*dial{}}
}

// Get returns the connection to the peer with that ID, making it if need be.
func (p *Pool) Get(ctx context.Context, id, address string) (*Conn, error) {
	p.mu.Lock()
	d := p.dials[id]
	if d == nil {
		d = &dial{done: make(chan struct{})}
		p.dials[id] = d
		go p.keep(d, id, address)
	}
	p.mu.Unlock()
	select {
	case <-d.done:
		return d.conn, d.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *Pool) keep(d *dial, id, address string) {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.dials, id)
	}()
	d.conn, d.err = p.endpoint.Dial(p.life, address)
	if d.err == nil && d.conn.Remote.ID != id {
		d.conn.Close()
		d.conn, d.err = nil, fmt.Errorf("another peer, %s, answers there", d.conn.Remote.Name)
	}
	close(d.done)
	if d.err != nil {
		return
	}
	defer d.conn.Close()
	select {
	case <-d.conn.Done():
	case <-p.life.Done():
	}
}
