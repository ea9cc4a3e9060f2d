package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen lets a pipe hold many batches, so that its two ends take turns less often. It may fail without harm.
func widen(pipe *os.File) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
	}
}
