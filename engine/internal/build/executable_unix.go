//go:build unix

package build

import (
	"os"
	"syscall"
)

// writeExecutable lets no process start meanwhile. One that did would hold the file open for a moment,
// and Linux refuses to run a file that is open for writing.
func writeExecutable(path string, program []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, program, 0o700)
}
