package engine

import (
	"context"
	"io"
)

// A Peer is another host that runs replicas for this session.
type Peer struct {
	// ID tells one run of a peer from the next: a peer that is restarted keeps
	// its name, but has lost its data.
	ID      string
	Name    string
	Address string // where other peers reach it
	Cores   int
	OS      string // as runtime.GOOS
	Arch    string // as runtime.GOARCH

	_ struct{}
}

// A Dialer opens byte streams to peers. At the far end, each is handed to
// [PeerService.Serve].
//
// The engine keeps no time-outs of its own, so reads and writes must fail soon
// after the peer has died or fallen silent. Close must end those in progress.
type Dialer interface {
	Dial(ctx context.Context, peer Peer) (io.ReadWriteCloser, error)
}

// A Network is the set of peers that a session may use.
type Network interface {
	Dialer
	// Peers lists those that can take a job now, by name.
	Peers() []Peer
}
