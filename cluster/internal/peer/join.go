package peer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/discover"
	"github.com/renoir-go/renoir/cluster/internal/gossip"
	"github.com/renoir-go/renoir/cluster/internal/link"
)

// stayJoined joins the seeds and whatever mDNS finds, again and again, since
// machines boot in any order. It returns nil when ctx is cancelled, or an error
// if this peer does not belong in the cluster that it was told to join.
func (p *peer) stayJoined(ctx context.Context) error {
	self := p.endpoint.Self
	j := &joiner{peer: p, starting: true, complaints: &sparseLog{log: p.Log}}
	if err := j.joinAll(ctx); err != nil {
		return err
	}
	j.starting = false
	if p.Discover != "" {
		stop, err := discover.Announce(p.Discover, self.ID, p.address)
		if err != nil {
			return err
		}
		defer stop()
	}
	p.Log.Printf("peer %s is listening on %s (cores: %d, %s/%s)",
		self.Name, self.Address, self.Cores, self.OS, self.Arch)
	if p.address.Addr().IsLoopback() {
		p.Log.Printf("only this machine can reach it; for others, give -listen 0.0.0.0")
	}
	if p.Ready != nil {
		p.Ready(self)
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(discover.Interval):
		}
		if err := j.joinAll(ctx); err != nil {
			return err
		}
	}
}

type joiner struct {
	*peer
	starting   bool // nobody depends on this peer yet, so it may still give up
	complaints *sparseLog

	reached sync.Map // address -> ID of the peer that last answered there
}

// An attempt is one to join the peer at an address.
type attempt struct {
	address string
	err     error
}

func (j *joiner) joinAll(ctx context.Context) error {
	targets := slices.Clone(j.Join)
	if j.Discover != "" {
		found, err := discover.Search(ctx, j.Discover)
		if err != nil && ctx.Err() == nil {
			j.complaints.print(err.Error())
		}
		targets = append(targets, found...)
	}
	attempts := make([][]attempt, len(targets))
	var joining sync.WaitGroup
	for i, target := range targets {
		joining.Go(func() { attempts[i] = j.joinEach(ctx, target) })
	}
	joining.Wait()
	if ctx.Err() != nil {
		return nil
	}
	for i, target := range targets {
		if err := j.reportFailures(target, i < len(j.Join), attempts[i]); err != nil {
			return err
		}
	}
	return nil
}

// joinEach joins the peers at all the addresses that target stands for now. This peer may be one of them.
func (j *joiner) joinEach(ctx context.Context, target string) []attempt {
	addresses, err := link.Resolve(ctx, target)
	if err != nil {
		return []attempt{{target, err}}
	}
	attempts := make([]attempt, len(addresses))
	var joining sync.WaitGroup
	for i, address := range addresses {
		attempts[i].address = address
		if !j.inCluster(address) {
			joining.Go(func() { attempts[i].err = j.join(ctx, address) })
		}
	}
	joining.Wait()
	return attempts
}

// reportFailures logs the failures to join a target, and returns one that ends this peer.
func (j *joiner) reportFailures(target string, isSeed bool, attempts []attempt) error {
	answered := slices.ContainsFunc(attempts, func(a attempt) bool { return a.err == nil })
	admitted := slices.ContainsFunc(attempts, func(a attempt) bool { return a.err == nil && !j.isSelf(a.address) })
	for _, a := range attempts {
		if a.err == nil {
			continue
		}
		where := target
		if a.address != target {
			where += " at " + a.address
		}
		failure := fmt.Errorf("cannot join %s: %w", where, a.err)
		taken, isTaken := errors.AsType[*nameTakenError](a.err)
		refused := link.Permanent(a.err) || errors.Is(a.err, errOnLoopback)
		switch {
		case isTaken && j.yieldsTo(taken.holder):
			return failure
		case refused && j.starting && isSeed && !admitted:
			// Anyone can answer a search, so only a seed's refusal is final.
			return failure
		case refused || isTaken || !answered: // a name may well list addresses that are not in use
			j.complaints.print(failure.Error() + "; will keep trying")
		}
	}
	return nil
}

func (j *joiner) isSelf(address string) bool {
	id, _ := j.reached.Load(address)
	return id == j.endpoint.Self.ID || address == j.endpoint.Self.Address
}

func (j *joiner) inCluster(address string) bool {
	id, _ := j.reached.Load(address)
	view, _ := j.group.View()
	return slices.ContainsFunc(view.Alive, func(m link.Identity) bool { return m.ID == id || m.Address == address })
}

// join greets the peer at address before gossiping with it, so that another
// version or a duplicate name never enters the cluster.
func (j *joiner) join(ctx context.Context, address string) error {
	conn, err := j.endpoint.Dial(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if conn.Remote.ID != j.endpoint.Self.ID {
		if j.address.Addr().IsLoopback() && !onThisMachine(conn.Remote.Address) {
			return errOnLoopback
		}
		if err := j.checkName(ctx, conn); err != nil {
			return err
		}
		if err := j.group.Join(address); err != nil {
			return err
		}
	}
	j.reached.Store(address, conn.Remote.ID)
	return nil
}

var errOnLoopback = errors.New("it is on another machine, which cannot reach this peer on loopback: " +
	"give -listen 0.0.0.0")

type nameTakenError struct{ holder link.Identity }

func (e *nameTakenError) Error() string {
	return fmt.Sprintf("duplicate name: the peer at %s is already called %s; choose another with -name",
		e.holder.Address, e.holder.Name)
}

func (j *joiner) checkName(ctx context.Context, conn *link.Conn) error {
	views, err := conn.Open(ctx, link.Members)
	if err != nil {
		return err
	}
	defer views.Close()
	var view gossip.View
	if err := link.ReadMessage(views, &view); err != nil {
		return err
	}
	self := j.endpoint.Self
	for _, member := range view.Alive {
		if member.Name != self.Name || member.ID == self.ID {
			continue
		}
		if member.ID == conn.Remote.ID {
			return &nameTakenError{conn.Remote}
		}
		// Gossip lists a dead peer for some seconds, perhaps this one's last run.
		if namesake, err := j.endpoint.Dial(ctx, member.Address); err == nil {
			namesake.Close()
			if namesake.Remote.ID == member.ID {
				return &nameTakenError{namesake.Remote}
			}
		}
	}
	return nil
}

// yieldsTo decides which of two namesakes exits: the newcomer.
func (j *joiner) yieldsTo(holder link.Identity) bool {
	return j.starting || j.endpoint.Self.Started >= holder.Started
}
