package link

import (
	"fmt"
	"net"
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
