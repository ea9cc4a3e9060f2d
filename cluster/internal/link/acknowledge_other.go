//go:build !linux

package link

import "net"

// acknowledges cannot tell on this system.
func acknowledges(*net.TCPConn) bool { return false }
