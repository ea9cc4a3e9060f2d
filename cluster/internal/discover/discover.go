// Package discover finds a cluster's peers on the local network, by mDNS.
//
// What it finds is only a hint: anyone can answer, and nothing is trusted
// before the TLS handshake.
package discover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/mdns"
)

const (
	// Interval is how long to pause between searches.
	Interval = 2 * time.Second

	answerTime = 300 * time.Millisecond
	maxAnswers = 1024
)

var quiet = log.New(io.Discard, "", 0)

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
	server, err := mdns.NewServer(&mdns.Config{Zone: zone, Iface: interfaceWith(ip), Logger: quiet})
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

// Search asks on every interface for the peers of cluster, and returns their
// addresses. It fails only if it could ask on none.
func Search(ctx context.Context, cluster string) ([]string, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	interfaces = slices.DeleteFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp == 0 || i.Flags&(net.FlagMulticast|net.FlagLoopback) == 0
	})
	// The library goes on writing to an entry after it has sent it, so entries
	// are read only when all queries have ended. It also gives up at the first
	// address family that fails, so each has its own query.
	entries := make(chan *mdns.ServiceEntry, maxAnswers)
	failures := make([]error, 2*len(interfaces))
	var queries sync.WaitGroup
	for i := range failures {
		queries.Go(func() {
			failures[i] = mdns.QueryContext(ctx, &mdns.QueryParam{
				Service: service(cluster), Interface: &interfaces[i/2], DisableIPv4: i%2 == 1, DisableIPv6: i%2 == 0,
				Timeout: answerTime, Entries: entries, Logger: quiet,
			})
		})
	}
	queries.Wait()
	close(entries)
	if !slices.Contains(failures, nil) {
		return nil, errors.New("-discover needs a network interface that can send multicast")
	}
	var addresses []string
	for entry := range entries {
		if address, ok := addressOf(entry); ok && strings.HasSuffix(entry.Name, "."+service(cluster)+".local.") {
			addresses = append(addresses, address.String())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

func addressOf(entry *mdns.ServiceEntry) (netip.AddrPort, bool) {
	ip := entry.AddrV4
	if ip == nil && entry.AddrV6IPAddr != nil {
		ip = entry.AddrV6IPAddr.IP
	}
	address, ok := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(address.Unmap(), uint16(entry.Port)), ok
}
