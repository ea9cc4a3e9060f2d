package process

import "golang.org/x/sys/unix"

// stopped reports whether a signal has stopped a child, which has not been continued since.
func stopped(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WSTOPPED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
}
