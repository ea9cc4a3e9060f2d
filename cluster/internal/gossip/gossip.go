// Package gossip keeps a peer's view of the other peers, with serf.
package gossip

import (
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
	"github.com/hashicorp/serf/serf"

	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/cluster/internal/secret"
)

// A View is what a peer knows of its cluster at one moment.
type View struct {
	Alive   []link.Identity `json:"alive"`   // the peer itself included
	Leaving bool            `json:"leaving"` // the peer is shutting down
}

// A Group is one peer's membership of a cluster.
type Group struct {
	serf      *serf.Serf
	transport *transport

	mu      sync.Mutex
	changed chan struct{} // closed and replaced on every change
	leaving bool
}

// Start makes a cluster of one, which takes over udp. It calls report with
// "joined", "left" or "failed" when that happens to another peer.
func Start(
	endpoint *link.Endpoint, key secret.Key, udp *net.UDPConn, report func(peer link.Identity, event string),
) (*Group, error) {
	transport, err := newTransport(endpoint, udp)
	if err != nil {
		return nil, err
	}
	events := make(chan serf.Event, 64)
	self := endpoint.Self

	config := serf.DefaultConfig()
	// serf knows peers by ID, not by name: it would take a peer that restarts
	// on a new port for an impostor, and shut it down some seconds later.
	config.NodeName = self.ID
	config.EnableNameConflictResolution = false
	config.Tags = map[string]string{
		"name": self.Name, "cores": strconv.Itoa(self.Cores), "os": self.OS, "arch": self.Arch, "version": self.Version,
	}
	config.EventCh = events
	config.LogOutput = io.Discard
	config.DisableCoordinates = true
	config.ReconnectInterval = 3 * time.Second // how soon a partition heals
	config.TombstoneTimeout = time.Minute
	config.BroadcastTimeout = time.Second
	config.LeavePropagateDelay = 0
	config.MemberlistConfig = memberlist.DefaultLANConfig()
	config.MemberlistConfig.Transport = transport
	config.MemberlistConfig.SecretKey = key.Gossip()
	config.MemberlistConfig.LogOutput = io.Discard

	g := &Group{transport: transport, changed: make(chan struct{})}
	go g.follow(events, self.ID, report)
	g.serf, err = serf.Create(config)
	if err != nil {
		return nil, errors.Join(err, transport.Shutdown())
	}
	return g, nil
}

var eventWords = map[serf.EventType]string{
	serf.EventMemberJoin: "joined", serf.EventMemberLeave: "left", serf.EventMemberFailed: "failed",
}

// follow drains events, without which serf would stall.
func (g *Group) follow(events <-chan serf.Event, self string, report func(link.Identity, string)) {
	for {
		select {
		case <-g.transport.life.Done():
			return
		case event := <-events:
			change, ok := event.(serf.MemberEvent)
			if !ok {
				continue
			}
			g.announce(false)
			for _, member := range change.Members {
				if word := eventWords[change.Type]; word != "" && member.Name != self {
					report(identify(member), word)
				}
			}
		}
	}
}

func (g *Group) announce(leaving bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.leaving = g.leaving || leaving
	close(g.changed)
	g.changed = make(chan struct{})
}

// View returns the view now, and a channel that is closed when it is stale.
func (g *Group) View() (View, <-chan struct{}) {
	g.mu.Lock()
	view, changed := View{Leaving: g.leaving}, g.changed
	g.mu.Unlock()
	for _, member := range g.serf.Members() {
		if member.Status == serf.StatusAlive {
			view.Alive = append(view.Alive, identify(member))
		}
	}
	return view, changed
}

func identify(member serf.Member) link.Identity {
	cores, _ := strconv.Atoi(member.Tags["cores"])
	return link.Identity{
		ID:      member.Name,
		Name:    member.Tags["name"],
		Address: net.JoinHostPort(member.Addr.String(), strconv.Itoa(int(member.Port))),
		Cores:   cores,
		OS:      member.Tags["os"],
		Arch:    member.Tags["arch"],
		Version: member.Tags["version"],
	}
}

// Join merges this cluster with that of the peer at address.
func (g *Group) Join(address string) error {
	_, err := g.serf.Join([]string{address}, true)
	if cause := errors.Unwrap(err); cause != nil {
		return cause // out of serf's list of one error, which spans several lines
	}
	return err
}

// Accept takes over a connection that another peer opened for gossip.
func (g *Group) Accept(conn net.Conn) {
	select {
	case g.transport.streams <- conn:
	case <-g.transport.life.Done():
		conn.Close()
	}
}

// Leave tells the others that this peer is going, which takes up to two seconds.
func (g *Group) Leave() {
	g.announce(true)
	_ = g.serf.Leave() // if the word does not get out, the others see a failure instead
}

// Close stops gossiping.
func (g *Group) Close() error { return g.serf.Shutdown() }
