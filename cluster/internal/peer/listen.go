package peer

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"

	"github.com/renoir-go/renoir/cluster/internal/link"
	"github.com/renoir-go/renoir/engine"
)

// listen binds the same port for TCP and UDP.
func listen(address string) (*net.TCPListener, *net.UDPConn, error) {
	wanted, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, nil, listenError(address, err)
	}
	// The system picks a free TCP port without regard to UDP.
	const attempts = 20
	for attempt := 1; ; attempt++ {
		tcp, err := net.ListenTCP("tcp", wanted)
		if err != nil {
			return nil, nil, listenError(address, err)
		}
		port := tcp.Addr().(*net.TCPAddr).Port
		udp, err := net.ListenUDP("udp", &net.UDPAddr{IP: wanted.IP, Zone: wanted.Zone, Port: port})
		if err == nil {
			return tcp, udp, nil
		}
		tcp.Close()
		if wanted.Port != 0 || attempt == attempts {
			return nil, nil, listenError(address+" (UDP)", err)
		}
	}
}

func listenError(address string, err error) error {
	const windowsAddressInUse = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return fmt.Errorf("cannot listen on %s: the port is already in use; choose another with -listen", address)
	}
	return fmt.Errorf("cannot listen on %s: %w", address, link.Plain(err))
}

// advertised returns the address that the peer gives to others.
func advertised(given string, bound netip.AddrPort, seeds []string) (netip.AddrPort, error) {
	if given == "" {
		ip := bound.Addr().Unmap()
		if ip.IsUnspecified() {
			ip = ownAddress(seeds)
		}
		return netip.AddrPortFrom(ip, bound.Port()), nil
	}
	address, err := link.WithPort(given, int(bound.Port()))
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("-advertise: %w", err)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("-advertise %s: %w", given, link.Plain(err))
	}
	if resolved.IP == nil || resolved.IP.IsUnspecified() || resolved.Port == 0 {
		return netip.AddrPort{}, fmt.Errorf(
			"-advertise %s: give an address at which other hosts can reach this one", given)
	}
	return netip.AddrPortFrom(resolved.AddrPort().Addr().Unmap(), uint16(resolved.Port)), nil
}

// ownAddress picks one of this machine's addresses: the one that faces a seed,
// else the first that is not loopback, IPv4 before IPv6.
func ownAddress(seeds []string) netip.Addr {
	for _, seed := range seeds {
		// Connecting a UDP socket consults the routing table and sends nothing.
		if conn, err := net.Dial("udp", seed); err == nil {
			conn.Close()
			if ip := conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(); !ip.IsLoopback() {
				return ip
			}
		}
	}
	best := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		prefix, err := netip.ParsePrefix(address.String())
		if err != nil || !prefix.Addr().IsGlobalUnicast() {
			continue
		}
		if prefix.Addr().Is4() {
			return prefix.Addr()
		}
		if best.IsLoopback() {
			best = prefix.Addr()
		}
	}
	return best
}

// defaultName tells apart the peers of one machine by their ports, and never takes the name of a session's own machine.
func defaultName(host string, port uint16) string {
	if port == link.DefaultPort && host != engine.SessionName {
		return host
	}
	return host + "-" + strconv.Itoa(int(port))
}

// onThisMachine reports whether a peer's address, an IP and a port, is one of this machine's.
func onThisMachine(address string) bool {
	peer, _ := netip.ParseAddrPort(address)
	own, _ := net.InterfaceAddrs()
	return peer.Addr().IsLoopback() || slices.ContainsFunc(own, func(address net.Addr) bool {
		prefix, err := netip.ParsePrefix(address.String())
		return err == nil && prefix.Addr() == peer.Addr()
	})
}
