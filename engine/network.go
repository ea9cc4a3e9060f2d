package engine

import (
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/remote"
)

// A Peer is another host that runs replicas for this session. Its ID tells one
// run of a peer from the next, and its Address is where other peers reach it.
type Peer = remote.Peer

// A Dialer opens byte streams to peers. At the far end, each is handed to
// [PeerService.Serve].
//
// The engine keeps no time-outs of its own, so reads and writes must fail soon
// after the peer has died or fallen silent. Close must not wait for it.
type Dialer = remote.Dialer

// A Network is a Dialer that also lists the peers which can take a job now.
type Network = job.Network

// SessionName is the host name of the session's own machine. No peer may have it.
const SessionName = job.SessionName
