package link

import (
	"net"

	"golang.org/x/sys/unix"
)

// acknowledges reports whether the other end has answered TCP's data and probes, as it does for a stopped process.
func acknowledges(conn *net.TCPConn) (answered bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Control(func(fd uintptr) { // fails only if the connection is closed
		info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
		// Linux answers only two probes a second, so a single one may go unanswered.
		answered = err == nil && info.Retransmits == 0 && info.Probes < 2
	})
	return answered
}
