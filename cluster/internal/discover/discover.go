// Package discover finds a cluster's peers on the local network, by mDNS.
//
// What it finds is only a hint: anyone can answer, and nothing is trusted
// before the TLS handshake.
package discover

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/mdns"
	"github.com/miekg/dns"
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

func question(cluster string) dns.Question {
	return dns.Question{Name: service(cluster) + ".local.", Qtype: dns.TypePTR, Qclass: dns.ClassINET}
}

// answerGap is the least time between a peer's answers. Everybody hears one, so it serves all who have asked.
const answerGap = answerTime / 3

// Announce answers searches for cluster with address, until stop is called.
//
// The server in package mdns is not used: it never answers by multicast.
func Announce(cluster, id string, address netip.AddrPort) (stop func(), err error) {
	ip := net.IP(address.Addr().AsSlice())
	port := int(address.Port())
	zone, err := mdns.NewMDNSService(id, service(cluster), "", id+".local.", port, []net.IP{ip}, []string{"renoir"})
	if err != nil {
		return nil, err
	}
	wanted := question(cluster)
	message := dns.Msg{MsgHdr: dns.MsgHdr{Response: true, Authoritative: true}, Answer: zone.Records(wanted)}
	answer, err := message.Pack()
	if err != nil {
		return nil, err
	}
	g, err := joinGroup(interfacesFor(ip))
	if err != nil {
		return nil, err
	}
	asked := make(chan struct{}, 1)
	go func() {
		defer close(asked)
		g.receive(func(query *dns.Msg) {
			if !query.Response && slices.Contains(query.Question, wanted) && len(asked) == 0 {
				asked <- struct{}{}
			}
		})
	}()
	go func() {
		for range asked {
			_ = g.send(answer) // an interface that is down may come back
			time.Sleep(answerGap)
		}
	}()
	return g.close, nil
}

// interfacesFor returns the interface that has an address, or all for an address behind NAT.
func interfacesFor(ip net.IP) []net.Interface {
	interfaces := multicastInterfaces()
	for _, candidate := range interfaces {
		addresses, _ := candidate.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip) {
				return []net.Interface{candidate}
			}
		}
	}
	return interfaces
}
