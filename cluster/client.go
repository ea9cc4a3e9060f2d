// Package cluster lets a session use the cores of other hosts.
//
// Peers find each other with serf. A session's [Client] connects to all of
// them over mutual TLS, and is the [engine.Network] on which jobs run.
//
// This package serves package interp and renoir-repl. It is not covered by the
// compatibility promise, and may change in any release. The flags that it defines are covered.
package cluster

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/cluster/internal/roster"
	"github.com/renoir-go/renoir/cluster/internal/secret"
	"github.com/renoir-go/renoir/engine"
)

// A Client is a session's connection to its peers. It outlives any one
// cluster, and costs nothing while it is in none. It is safe for concurrent use.
type Client struct {
	config Config // that it started with
	note   func(string)

	changing sync.Mutex // held by Join and Leave

	current atomic.Pointer[membership] // nil outside a cluster
}

// Connect starts or joins the peers that config names, and waits for as many as
// it asks. Local peers get that many cores each, or all if cores is 0.
// Connect and Join call note with what the user should know; nothing else does.
func Connect(ctx context.Context, config Config, cores int, note func(string)) (*Client, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	var m *membership
	var err error
	switch {
	case config.LocalPeers > 0:
		m, err = startLocal(ctx, config.LocalPeers, cores, config.LocalMemory)
	case config.Join != "" || config.Discover != "":
		m, err = joinRemote(ctx, config, note)
	}
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, note: note}
	c.current.Store(m)
	return c, nil
}

// Join adds the peers at addresses, which are separated by commas, and all
// others of their cluster. It fails if none of them can be reached.
func (c *Client) Join(ctx context.Context, addresses string) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	seeds, err := splitAddresses(addresses)
	if err != nil {
		return err
	}
	if len(seeds) == 0 {
		return errors.New("give the address of a peer, as HOST or HOST:PORT")
	}
	m := c.current.Load()
	if m == nil {
		m, err = joinRemote(ctx, Config{Join: addresses, KeyFile: c.config.KeyFile}, c.note)
		if err == nil {
			c.current.Store(m)
		}
		if errors.Is(err, secret.ErrNoKey) { // it is too late to give a flag
			return errors.New("this session has no cluster key: start it again with -key-file FILE, " +
				"which a notebook gets from `renoir-kernel install -key-file FILE`")
		}
		return err
	}
	if len(m.local) > 0 {
		return errors.New("other hosts could not reach this session's local peers; stop those first, with %leave")
	}
	if err := m.join(ctx, seeds); err != nil {
		return err
	}
	m.noteUnusable(c.note)
	return nil
}

// Leave drops every peer, and with them the data that they keep for this
// session. Local peers are stopped. It reports whether there was a cluster to leave.
func (c *Client) Leave() bool {
	c.changing.Lock()
	defer c.changing.Unlock()
	m := c.current.Swap(nil)
	if m != nil {
		m.close()
	}
	return m != nil
}

// Config returns the one with which another process would get the peers that this client has now.
func (c *Client) Config() Config {
	config := Config{KeyFile: c.config.KeyFile, LocalMemory: c.config.LocalMemory}
	m := c.current.Load()
	if m == nil {
		return config
	}
	if len(m.local) > 0 {
		config.LocalPeers = len(m.local)
		return config
	}
	var addresses []string
	for _, peer := range c.Peers() {
		addresses = append(addresses, peer.Address)
	}
	config.Join, config.Discover = strings.Join(addresses, ","), c.config.Discover
	return config
}

// A Member describes a peer to the user. Only Address and Status are sure to be
// known of one that was never reached.
type Member struct {
	Name     string
	Address  string
	Cores    int
	Platform string // such as linux/amd64
	Status   string // "alive" if it takes jobs; otherwise a word and perhaps a cause
}

// Members lists the peers by name, those lost of late included.
func (c *Client) Members() []Member {
	var members []Member
	for _, m := range c.rows() {
		member := Member{Name: m.Name, Address: m.Address, Cores: m.Cores, Status: string(m.Status)}
		if m.OS != "" {
			member.Platform = m.OS + "/" + m.Arch
		}
		if m.Status == roster.Failed || m.Status == roster.Unreachable {
			member.Status += ": " + m.Cause.Error()
		}
		members = append(members, member)
	}
	return members
}

// Peers implements [engine.Network].
func (c *Client) Peers() []engine.Peer {
	var peers []engine.Peer
	for _, m := range c.rows() {
		if m.Status == roster.Alive {
			peers = append(peers, engine.Peer{
				ID: m.ID, Name: m.Name, Address: m.Address, Cores: m.Cores, OS: m.OS, Arch: m.Arch,
			})
		}
	}
	return peers
}

func (c *Client) rows() []roster.Member {
	if m := c.current.Load(); m != nil {
		return m.roster.Members()
	}
	return nil
}

// Dial implements [engine.Network].
func (c *Client) Dial(ctx context.Context, peer engine.Peer) (io.ReadWriteCloser, error) {
	m := c.current.Load()
	if m == nil {
		return nil, errors.New("the session has left the cluster")
	}
	return m.roster.Open(ctx, peer.ID)
}
