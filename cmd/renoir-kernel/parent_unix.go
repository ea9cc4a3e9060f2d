//go:build unix

package main

import (
	"errors"
	"os"
	"syscall"
	"time"
)

const parentCheckInterval = 250 * time.Millisecond

// awaitExit returns true when Jupyter's process has ended.
func awaitExit(pid int) bool {
	// A process that nobody has reaped still takes signals, but has lost its children.
	wasParent := os.Getppid() == pid
	for !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) && (!wasParent || os.Getppid() == pid) {
		time.Sleep(parentCheckInterval)
	}
	return true
}
