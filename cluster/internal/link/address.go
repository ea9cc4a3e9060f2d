package link

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
)

// DefaultPort is the TCP and UDP port of a peer whose address names none.
const DefaultPort = 7946

// WithPort returns address as host:port, adding port if it has none.
func WithPort(address string, port int) (string, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		host, portText = strings.Trim(address, "[]"), strconv.Itoa(port)
	}
	_, badPort := strconv.ParseUint(portText, 10, 16)
	ip, _, _ := strings.Cut(host, "%")
	badHost := strings.ContainsAny(host, "/ \t") || strings.Contains(host, ":") && net.ParseIP(ip) == nil
	if address == "" || badPort != nil || badHost {
		return "", fmt.Errorf("%q is not an address: write HOST or HOST:PORT", address)
	}
	return net.JoinHostPort(host, portText), nil
}

// Resolve returns every IP address that a host:port stands for, with the port. Only these may be given to
// serf, which has a resolver of its own that asks DNS before the hosts file.
func Resolve(ctx context.Context, address string) ([]string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := WithTimeout(ctx, resolveTimeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(ctx, cmp.Or(host, "127.0.0.1"))
	if err != nil {
		return nil, plainIn(ctx, err)
	}
	for i, ip := range addresses {
		addresses[i] = net.JoinHostPort(ip, port)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}
