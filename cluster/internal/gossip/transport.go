package gossip

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/renoir-go/renoir/cluster/internal/link"
)

// A transport lets memberlist share the peer's port: datagrams are its own,
// and its TCP streams run inside TLS beside the data connections.
type transport struct {
	endpoint   *link.Endpoint
	advertised netip.AddrPort
	udp        *net.UDPConn
	packets    chan *memberlist.Packet
	streams    chan net.Conn
	life       context.Context
	stop       context.CancelFunc
}

func newTransport(endpoint *link.Endpoint, udp *net.UDPConn) (*transport, error) {
	advertised, err := netip.ParseAddrPort(endpoint.Self.Address)
	if err != nil {
		return nil, err
	}
	t := &transport{
		endpoint:   endpoint,
		advertised: advertised,
		udp:        udp,
		packets:    make(chan *memberlist.Packet),
		streams:    make(chan net.Conn),
	}
	t.life, t.stop = context.WithCancel(context.Background())
	go t.readPackets()
	return t, nil
}

func (t *transport) readPackets() {
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := t.udp.ReadFrom(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || n == 0 {
			continue // Windows reports here that an earlier datagram was refused
		}
		select {
		case t.packets <- &memberlist.Packet{Buf: slices.Clone(buffer[:n]), From: from, Timestamp: time.Now()}:
		case <-t.life.Done():
			return
		}
	}
}

func (t *transport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return t.advertised.Addr().AsSlice(), int(t.advertised.Port()), nil
}

func (t *transport) WriteTo(packet []byte, address string) (time.Time, error) {
	to, err := netip.ParseAddrPort(address)
	if err == nil {
		_, err = t.udp.WriteToUDPAddrPort(packet, to)
	}
	return time.Now(), err
}

func (t *transport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.life, timeout)
	defer cancel()
	return t.endpoint.DialGossip(ctx, address)
}

func (t *transport) PacketCh() <-chan *memberlist.Packet { return t.packets }

func (t *transport) StreamCh() <-chan net.Conn { return t.streams }

func (t *transport) Shutdown() error {
	t.stop()
	return t.udp.Close()
}
