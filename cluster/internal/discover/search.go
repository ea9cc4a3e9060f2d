package discover

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
)

const (
	answerTime = 300 * time.Millisecond
	// mostFound keeps a flood of answers from making a flood of connections.
	mostFound = 256
)

// Search asks on every interface for the peers of cluster, and returns their
// addresses. It fails only if it could ask on none.
//
// The client in package mdns is not used: it fails on a network that has no default route.
func Search(ctx context.Context, cluster string) (addresses []string, err error) {
	asked := question(cluster)
	query, err := (&dns.Msg{Question: []dns.Question{asked}}).Pack()
	if err != nil {
		return nil, err
	}
	g, err := joinGroup(multicastInterfaces())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	context.AfterFunc(ctx, g.close)
	if err := g.send(query); err != nil {
		return nil, err
	}
	g.receive(func(answer *dns.Msg) {
		address, ok := addressIn(answer, asked.Name)
		if ok && len(addresses) < mostFound && !slices.Contains(addresses, address.String()) {
			addresses = append(addresses, address.String())
		}
	})
	return addresses, nil
}

// addressIn reads one peer's answer.
func addressIn(answer *dns.Msg, name string) (netip.AddrPort, bool) {
	var ip netip.Addr
	var port uint16
	for _, record := range slices.Concat(answer.Answer, answer.Extra) {
		switch record := record.(type) {
		case *dns.SRV:
			if strings.HasSuffix(record.Hdr.Name, "."+name) {
				port = record.Port
			}
		case *dns.A:
			ip, _ = netip.AddrFromSlice(record.A)
		case *dns.AAAA:
			ip, _ = netip.AddrFromSlice(record.AAAA)
		}
	}
	return netip.AddrPortFrom(ip.Unmap(), port), ip.IsValid() && port != 0
}
