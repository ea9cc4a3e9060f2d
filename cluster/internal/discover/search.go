package discover

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

const (
	mdnsPort   = 5353
	answerTime = 300 * time.Millisecond
	// mostFound keeps a flood of answers from making a flood of connections.
	mostFound = 256
)

// Search asks on every interface for the peers of cluster, and returns their
// addresses. It fails only if it could ask on none.
//
// It is a one-shot query, which responders answer directly. The client in
// package mdns is not used: it fails on a network that has no default route.
func Search(ctx context.Context, cluster string) ([]string, error) {
	name := service(cluster) + ".local."
	question := new(dns.Msg).SetQuestion(name, dns.TypePTR)
	question.RecursionDesired = false
	query, err := question.Pack()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()

	var found [2][]string
	var listening sync.WaitGroup
	asked := false
	for i, network := range []string{"udp4", "udp6"} {
		conn, err := net.ListenUDP(network, nil)
		if err != nil {
			continue
		}
		context.AfterFunc(ctx, func() { conn.Close() })
		if askEverywhere(conn, network, query) {
			asked = true
			listening.Go(func() { found[i] = readAnswers(conn, name) })
		}
	}
	listening.Wait()
	if !asked {
		return nil, errors.New("-discover needs a network interface that can send multicast")
	}
	return slices.Concat(found[:]...), nil
}

func askEverywhere(conn *net.UDPConn, network string, query []byte) (asked bool) {
	group, choose := &net.UDPAddr{IP: net.IPv4(224, 0, 0, 251), Port: mdnsPort}, ipv4.NewPacketConn(conn).SetMulticastInterface
	if network == "udp6" {
		group.IP, choose = net.ParseIP("ff02::fb"), ipv6.NewPacketConn(conn).SetMulticastInterface
	}
	interfaces, _ := net.Interfaces()
	for _, via := range interfaces {
		if via.Flags&net.FlagUp != 0 && via.Flags&(net.FlagMulticast|net.FlagLoopback) != 0 && choose(&via) == nil {
			_, err := conn.WriteToUDP(query, group)
			asked = asked || err == nil
		}
	}
	return asked
}

func readAnswers(conn *net.UDPConn, name string) (addresses []string) {
	packet := make([]byte, dns.MaxMsgSize)
	for len(addresses) < mostFound {
		n, err := conn.Read(packet)
		if err != nil {
			break
		}
		if address, ok := addressIn(packet[:n], name); ok && !slices.Contains(addresses, address.String()) {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}

// addressIn reads one peer's answer.
func addressIn(packet []byte, name string) (netip.AddrPort, bool) {
	var answer dns.Msg
	if answer.Unpack(packet) != nil {
		return netip.AddrPort{}, false
	}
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
