package engine

import "io"

// Version identifies this engine. Hosts work together only if theirs are equal.
func Version() string { return "1" }

// A PeerService runs other hosts' jobs on this machine, each in a child process.
type PeerService struct{}

// NewPeerService starts the service of the peer with that name.
// Batches for other peers leave through dialer.
func NewPeerService(name string, dialer Dialer) (*PeerService, error) { return &PeerService{}, nil }

// Serve handles a stream that a session or another peer has dialled, until it ends.
func (s *PeerService) Serve(stream io.ReadWriteCloser) { stream.Close() }

// Close stops every job and removes what the service has stored.
func (s *PeerService) Close() error { return nil }

// RunChildRole returns at once, unless a [PeerService] started this process to
// interpret a job. Then it calls interpreter, runs the job, and exits.
// A program that serves as a peer calls it first thing in main.
func RunChildRole(interpreter func() (Code, Cells, error)) {}
