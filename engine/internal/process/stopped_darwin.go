package process

import "golang.org/x/sys/unix"

// stopped reports whether a signal has stopped a child, which has not been continued since.
func stopped(pid int) bool {
	const stateStopped = 4 // SSTOP in sys/proc.h
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && info.Proc.P_stat == stateStopped
}
