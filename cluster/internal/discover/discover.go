// Package discover finds a cluster's peers on the local network, by mDNS.
//
// What it finds is only a hint: anyone can answer, and nothing is trusted
// before the TLS handshake.
package discover

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/mdns"
)

// Interval is how long to pause between searches.
const Interval = 2 * time.Second

// CheckName refuses a cluster name that does not fit in a DNS label.
func CheckName(cluster string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9_-]{1,50}$`).MatchString(cluster) {
		return fmt.Errorf("-discover %q: a cluster's name is 1 to 50 letters, digits, - and _", cluster)
	}
	return nil
}

func service(cluster string) string { return "_renoir-" + strings.ToLower(cluster) + "._tcp" }

// Announce answers searches for cluster with address, until stop is called.
func Announce(cluster, id string, address netip.AddrPort) (stop func(), err error) {
	ip := net.IP(address.Addr().AsSlice())
	zone, err := mdns.NewMDNSService(id, service(cluster), "", id+".local.", int(address.Port()), []net.IP{ip}, []string{"renoir"})
	if err != nil {
		return nil, err
	}
	server, err := mdns.NewServer(&mdns.Config{Zone: zone, Iface: interfaceWith(ip), Logger: log.New(io.Discard, "", 0)})
	if err != nil {
		return nil, fmt.Errorf("-discover needs multicast: %w", err)
	}
	return func() { _ = server.Shutdown() }, nil
}

// interfaceWith returns nil, the system's choice, for an address behind NAT.
func interfaceWith(ip net.IP) *net.Interface {
	interfaces, _ := net.Interfaces()
	for _, candidate := range interfaces {
		addresses, _ := candidate.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip) {
				return &candidate
			}
		}
	}
	return nil
}
