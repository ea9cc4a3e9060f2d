//go:build unix

package repl

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/term"
)

// reopenTerminal opens standard input again, with flags of its own, if it is a terminal.
func reopenTerminal() *os.File {
	if !term.IsTerminal(syscall.Stdin) {
		return nil
	}
	path := "/dev/tty"
	if runtime.GOOS == "linux" {
		path = "/dev/stdin"
	}
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil
	}
	return file
}

// keepPollable undoes what passing the file to another process does to it.
func keepPollable(file *os.File) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetNonblock(int(fd), true) })
	}
}
