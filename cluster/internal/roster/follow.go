package roster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/gossip"
	"github.com/renoir-go/renoir/cluster/internal/link"
)

const (
	firstRetry  = 50 * time.Millisecond
	lastRetry   = 2 * time.Second
	forgetAfter = 10 * time.Minute
)

var errLeft = errors.New("it left the cluster")

// An entry is an address and the goroutine that keeps dialling it.
// The roster's mutex guards its fields.
type entry struct {
	Member
	seed     bool
	spare    bool            // one of a name's several addresses, of which nothing else is known
	conn     *link.Conn      // while Alive
	view     []link.Identity // the peer's latest, while Alive
	lastSeen time.Time       // connected or mentioned
	wake     chan struct{}
	cancel   context.CancelFunc
}

func (e *entry) retryNow() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// add returns the entry for a peer's address, and starts it if it is new.
func (r *Roster) add(peer link.Identity) *entry {
	e := r.entries[peer.Address]
	if e == nil {
		e = &entry{Member: Member{Identity: peer, Status: Connecting}, wake: make(chan struct{}, 1)}
		var life context.Context
		life, e.cancel = context.WithCancel(r.life)
		r.entries[peer.Address] = e
		if life.Err() == nil {
			r.followers.Go(func() { r.follow(life, e, peer.Address) })
		}
	}
	e.lastSeen, e.spare = time.Now(), false
	return e
}

func (r *Roster) follow(life context.Context, e *entry, address string) {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		conn, err := r.dial(life, address)
		if err == nil {
			stop := context.AfterFunc(life, func() { conn.Close() })
			err = r.watch(life, e, conn)
			stop()
			conn.Close()
			pause = firstRetry
		}
		r.update(func() {
			e.fail(err)
			if life.Err() == nil && !e.seed && time.Since(e.lastSeen) > forgetAfter && !r.listed(address) {
				e.cancel()
				delete(r.entries, address)
			}
		})
		select {
		case <-life.Done():
			return
		case <-e.wake:
		case <-time.After(pause):
		}
	}
}

// dial connects to any one of the peers that a name stands for, and has the roster try the others.
func (r *Roster) dial(life context.Context, name string) (*link.Conn, error) {
	addresses, err := link.Resolve(life, name)
	if err != nil {
		return nil, err
	}
	if len(addresses) > 1 {
		r.update(func() {
			for _, address := range addresses {
				if r.entries[address] == nil {
					r.add(link.Identity{Address: address}).spare = true
				}
			}
		})
	}
	return r.endpoint.DialAny(life, addresses)
}

// watch reads the peer's views until the connection ends, and says why it did.
func (r *Roster) watch(life context.Context, e *entry, conn *link.Conn) error {
	views, err := conn.Open(life, link.Members)
	if err != nil {
		return err
	}
	defer views.Close()
	for {
		var view gossip.View
		if err := link.ReadMessage(views, &view); err != nil {
			return err
		}
		if view.Leaving {
			return errLeft
		}
		var first *link.Conn
		r.update(func() {
			first = r.connected(conn.Remote.ID)
			if first != nil && first != conn {
				e.Member = Member{Identity: conn.Remote, Status: alias}
				return
			}
			e.Member, e.conn, e.view = Member{Identity: conn.Remote, Status: Alive}, conn, view.Alive
			e.spare = false
			r.learn(view.Alive)
		})
		if first != nil && first != conn {
			conn.Close()
			select {
			case <-first.Done():
			case <-life.Done():
			}
			return errLeft // an alias stays hidden until it is reached again
		}
	}
}

func (r *Roster) learn(peers []link.Identity) {
	for _, peer := range peers {
		if r.connected(peer.ID) == nil {
			r.add(peer).retryNow()
		}
	}
}

func (r *Roster) listed(address string) bool {
	for _, e := range r.entries {
		if slices.ContainsFunc(e.view, func(peer link.Identity) bool { return peer.Address == address }) {
			return true
		}
	}
	return false
}

func (e *entry) fail(cause error) {
	e.conn, e.view = nil, nil
	if mismatch, ok := errors.AsType[*link.VersionError](cause); ok {
		e.Identity = mismatch.Remote
	}
	if e.Status == Alive {
		e.lastSeen = time.Now()
	}
	switch {
	case e.Status == alias:
	case errors.Is(cause, errLeft):
		e.Status, e.Cause = Left, cause
	case e.Status == Alive:
		e.Status, e.Cause = Failed, cause
	case e.Status == Connecting || e.Status == Unreachable || link.Permanent(cause):
		e.Status, e.Cause = Unreachable, cause
	}
	// Otherwise how the peer was lost says more than a failed attempt to redial.
}
