// Package roster keeps a session connected to every peer of its cluster.
//
// A session is not itself a member of the gossip. It dials a few peers, asks
// each for its view of the cluster, and dials every peer that a view lists. So
// a session listens on no port, works from behind NAT, leaves at once, and is
// unknown to other sessions. A peer counts as alive exactly while its
// connection stands, whatever gossip says.
package roster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/link"
)

// A Status says whether a peer can take jobs, and if not, why.
type Status string

const (
	Alive       Status = "alive"
	Connecting  Status = "connecting"
	Unreachable Status = "unreachable" // never reached
	Failed      Status = "failed"      // reached, then lost
	Left        Status = "left"
	Duplicate   Status = "duplicate name" // an older peer has its name

	alias Status = "alias" // a second address of a peer that is alive
)

// A Member is one row of the roster. Of a peer that was never reached, perhaps
// only the address is known.
type Member struct {
	link.Identity
	Status Status
	Cause  error // of Unreachable and Failed
}

// A Roster is safe for concurrent use.
type Roster struct {
	endpoint  *link.Endpoint
	life      context.Context
	stop      context.CancelFunc
	followers sync.WaitGroup

	mu      sync.Mutex
	entries map[string]*entry // by the address that is dialled
	changed chan struct{}     // closed and replaced on every change
}

// New returns an empty roster.
func New(endpoint *link.Endpoint) *Roster {
	r := &Roster{endpoint: endpoint, entries: map[string]*entry{}, changed: make(chan struct{})}
	r.life, r.stop = context.WithCancel(context.Background())
	return r
}

// Seed follows the peer at address for good, through failures and restarts.
func (r *Roster) Seed(address string) {
	r.update(func() {
		e := r.add(link.Identity{Address: address})
		e.seed = true
		if reached := e.Status == Alive || e.Status == alias && r.connected(e.ID) != nil; !reached {
			e.Status = Connecting
			e.retryNow()
		}
	})
}

// Unseed undoes Seed for an address where nobody has answered.
func (r *Roster) Unseed(address string) {
	r.update(func() {
		if e := r.entries[address]; e != nil && e.Status == Unreachable {
			e.cancel()
			delete(r.entries, address)
		}
	})
}

// Hint follows the peer at address until it has been gone for a while.
func (r *Roster) Hint(address string) {
	r.update(func() { r.add(link.Identity{Address: address}) })
}

// Failure says why the peer at address is not connected, or returns nil.
func (r *Roster) Failure(address string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[address]; e != nil && e.Status != Alive && e.Status != alias {
		return e.Cause
	}
	return nil
}

func (r *Roster) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
}

// Members lists the peers by name. One that has been replaced by a namesake
// is left out.
func (r *Roster) Members() []Member {
	r.mu.Lock()
	var all []Member
	for _, e := range r.entries {
		if e.Status != alias && !e.spare {
			all = append(all, e.Member)
		}
	}
	r.mu.Unlock()
	rank := func(m Member) int {
		if m.Status == Alive {
			return 0
		}
		return 1
	}
	slices.SortFunc(all, func(a, b Member) int {
		return cmp.Or(
			cmp.Compare(a.Name, b.Name),
			rank(a)-rank(b),
			cmp.Compare(a.Started, b.Started),
			cmp.Compare(a.Address, b.Address),
		)
	})
	var members []Member
	for i, m := range all {
		if i > 0 && m.Name != "" && m.Name == all[i-1].Name {
			if m.Status != Alive {
				continue
			}
			m.Status = Duplicate
		}
		members = append(members, m)
	}
	return members
}

// Await returns once done holds for the members, asking again on each change.
func (r *Roster) Await(ctx context.Context, done func([]Member) bool) error {
	for {
		r.mu.Lock()
		changed := r.changed
		r.mu.Unlock()
		if done(r.Members()) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-r.life.Done():
			return errors.New("the session has left the cluster")
		}
	}
}

// Settle returns once every known address has been tried. Those that only a name has listed get a moment.
func (r *Roster) Settle(ctx context.Context) error {
	if err := r.settle(ctx, false); err != nil {
		return err
	}
	moment, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = r.settle(moment, true)
	return r.settle(ctx, false) // they may have told of others
}

func (r *Roster) settle(ctx context.Context, spares bool) error {
	return r.Await(ctx, func([]Member) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, e := range r.entries {
			if e.Status == Connecting && (spares || !e.spare) {
				return false
			}
		}
		return true
	})
}

// Open starts a stream to the job service of the peer with that ID.
func (r *Roster) Open(ctx context.Context, id string) (io.ReadWriteCloser, error) {
	r.mu.Lock()
	conn, cause := r.connected(id), errors.New("it is no longer in the cluster")
	for _, e := range r.entries {
		if e.ID == id && e.Cause != nil {
			cause = e.Cause
		}
	}
	r.mu.Unlock()
	if conn == nil {
		return nil, cause
	}
	return conn.Open(ctx, link.Jobs)
}

func (r *Roster) connected(id string) *link.Conn {
	for _, e := range r.entries {
		if e.Status == Alive && e.ID == id {
			return e.conn
		}
	}
	return nil
}

// Close drops every connection.
func (r *Roster) Close() {
	r.update(r.stop)
	r.followers.Wait()
}
