package discover

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"

	"github.com/renoir-go/renoir/cluster/internal/link"
)

// mdnsPort is where questions and answers come from, and go to. A question from
// any other port is answered directly, which a firewall would not let in.
const mdnsPort = 5353

// A group is the mDNS multicast group of IPv4 and of IPv6, on some interfaces.
type group struct {
	sockets    []socket
	interfaces []net.Interface
}

type socket struct {
	conn    *net.UDPConn
	address *net.UDPAddr
	options multicastOptions
}

// multicastOptions is what packages ipv4 and ipv6 have in common.
type multicastOptions interface {
	JoinGroup(*net.Interface, net.Addr) error
	SetMulticastInterface(*net.Interface) error
	SetMulticastLoopback(bool) error
}

var errNoMulticast = errors.New("-discover needs a network interface that can send multicast")

// joinGroup shares the port with the machine's other users of mDNS.
func joinGroup(interfaces []net.Interface) (*group, error) {
	g := &group{interfaces: interfaces}
	failure := errNoMulticast
	for network, ip := range map[string]string{"udp4": "224.0.0.251", "udp6": "ff02::fb"} {
		// Package net listens on all addresses when it is given a group's, and lets others do so too.
		address := &net.UDPAddr{IP: net.ParseIP(ip), Port: mdnsPort}
		conn, err := net.ListenUDP(network, address)
		if err != nil {
			failure = fmt.Errorf("-discover cannot listen on UDP port %d: %w", mdnsPort, link.Plain(err))
			continue
		}
		s := socket{conn, address, ipv4.NewPacketConn(conn)}
		if network == "udp6" {
			s.options = ipv6.NewPacketConn(conn)
		}
		// An interface may lack one of the protocols. If none works, send says so.
		_ = s.options.SetMulticastLoopback(true)
		for _, via := range interfaces {
			_ = s.options.JoinGroup(&via, address)
		}
		g.sockets = append(g.sockets, s)
	}
	if len(g.sockets) == 0 {
		return nil, failure
	}
	return g, nil
}

// send fails only if the packet went out nowhere.
func (g *group) send(packet []byte) error {
	failure := errNoMulticast
	for _, s := range g.sockets {
		for _, via := range g.interfaces {
			if s.options.SetMulticastInterface(&via) != nil {
				continue
			}
			if _, err := s.conn.WriteToUDP(packet, s.address); err == nil {
				failure = nil
			}
		}
	}
	return failure
}

// receive calls handle with one message at a time, until the group is closed.
func (g *group) receive(handle func(*dns.Msg)) {
	var mu sync.Mutex
	var readers sync.WaitGroup
	for _, s := range g.sockets {
		readers.Go(func() {
			packet := make([]byte, dns.MaxMsgSize)
			for {
				n, err := s.conn.Read(packet)
				if err != nil {
					return
				}
				var message dns.Msg
				if message.Unpack(packet[:n]) == nil {
					mu.Lock()
					handle(&message)
					mu.Unlock()
				}
			}
		})
	}
	readers.Wait()
}

func (g *group) close() {
	for _, s := range g.sockets {
		s.conn.Close()
	}
}

func multicastInterfaces() []net.Interface {
	interfaces, _ := net.Interfaces()
	return slices.DeleteFunc(interfaces, func(via net.Interface) bool {
		return via.Flags&net.FlagUp == 0 || via.Flags&(net.FlagMulticast|net.FlagLoopback) == 0
	})
}
