// Package peer is the server that offers a machine's cores to sessions.
package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/renoir-go/renoir/cluster/internal/gossip"
	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/cluster/internal/secret"
	"github.com/renoir-go/renoir/engine"
)

// Config describes a peer. Listen and Join hold addresses with their ports.
type Config struct {
	Key       secret.Key
	Listen    string
	Advertise string // optional
	Name      string // optional
	Cores     int
	Memory    engine.Size // optional
	Join      []string
	Discover  string
	Log       *log.Logger
	// Ready, if set, is called once the peer serves and has tried to join.
	Ready func(self link.Identity)
	// NoGoodbye saves the wait for gossip, where all peers stop together.
	NoGoodbye bool
}

type peer struct {
	Config
	endpoint *link.Endpoint
	address  netip.AddrPort
	group    *gossip.Group
	pool     *link.Pool
	jobs     *engine.PeerService
	tasks    sync.WaitGroup
}

// Run serves until ctx is cancelled, and then leaves the cluster and returns
// nil. Any error is one that trying again would not mend.
func Run(ctx context.Context, config Config) error {
	tcp, udp, err := listen(config.Listen)
	if err != nil {
		return err
	}
	defer tcp.Close()
	defer udp.Close()
	p := &peer{Config: config}
	if err := p.identify(tcp.Addr().(*net.TCPAddr).AddrPort()); err != nil {
		return err
	}

	// Connections outlive ctx by the time that it takes to say goodbye.
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	p.pool = link.NewPool(life, p.endpoint)
	p.jobs, err = engine.NewPeerService(p, config.Memory)
	if err != nil {
		return err
	}
	defer p.jobs.Close()
	p.group, err = gossip.Start(p.endpoint, p.Key, udp, func(other link.Identity, event string) {
		p.Log.Printf("peer %s at %s %s", other.Name, other.Address, event)
	})
	if err != nil {
		return err
	}
	defer p.group.Close()

	p.tasks.Go(func() { p.accept(life, tcp) })
	err = p.stayJoined(ctx)
	if !p.NoGoodbye {
		p.group.Leave()
	}
	tcp.Close()
	stop()
	p.tasks.Wait()
	return err
}

func (p *peer) identify(bound netip.AddrPort) (err error) {
	p.address, err = advertised(p.Advertise, bound, p.Join)
	if err != nil {
		return err
	}
	if p.Name == "" {
		host, err := os.Hostname()
		if err != nil {
			return fmt.Errorf("give the peer a -name: %w", err)
		}
		p.Name = defaultName(host, p.address.Port())
	}
	self := link.NewIdentity(p.Name, engine.Version())
	self.Address, self.Cores = p.address.String(), p.Cores
	p.endpoint, err = link.NewEndpoint(p.Key, self)
	return err
}

// Dial implements engine.Dialer, for batches that go to another peer.
func (p *peer) Dial(ctx context.Context, to engine.Peer) (io.ReadWriteCloser, error) {
	conn, err := p.pool.Get(ctx, to.ID, to.Address)
	if err != nil {
		return nil, err
	}
	return conn.Open(ctx, link.Jobs)
}

func (p *peer) accept(life context.Context, tcp net.Listener) {
	refusals := &sparseLog{log: p.Log}
	for {
		raw, err := tcp.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as too many open files, which passes
			refusals.print("cannot accept connections: " + link.Plain(err).Error())
			time.Sleep(100 * time.Millisecond)
			continue
		}
		p.tasks.Go(func() {
			data, gossiping, err := p.endpoint.Accept(life, raw)
			switch {
			case err != nil:
				host, _, _ := net.SplitHostPort(raw.RemoteAddr().String())
				refusals.print(fmt.Sprintf("refused a connection from %s: %v", host, err))
			case gossiping != nil:
				p.group.Accept(gossiping)
			default:
				p.serve(life, data, raw.RemoteAddr())
			}
		})
	}
}

func (p *peer) serve(life context.Context, conn *link.Conn, from net.Addr) {
	defer context.AfterFunc(life, func() { conn.Close() })()
	if conn.Remote.Address == "" {
		p.Log.Printf("a session connected from %s", from)
		defer func() { p.Log.Printf("the session from %s is gone: %v", from, conn.Err()) }()
	}
	conn.Serve(func(service link.Service, stream io.ReadWriteCloser) {
		switch service {
		case link.Jobs:
			p.jobs.Serve(stream)
		case link.Members:
			p.sendViews(stream, conn.Done())
		}
	})
}

func (p *peer) sendViews(stream io.Writer, done <-chan struct{}) {
	for {
		view, stale := p.group.View()
		if link.WriteMessage(stream, view) != nil {
			return
		}
		select {
		case <-stale:
		case <-done:
			return
		}
	}
}
