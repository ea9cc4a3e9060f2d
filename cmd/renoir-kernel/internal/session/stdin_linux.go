package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// programIsWaiting reports whether a program that was given the pipe as its standard input is blocked in reading it.
func (in *stdin) programIsWaiting() bool {
	// Go makes a file blocking when it hands it on, so this spares most cells the search.
	flags := unix.O_NONBLOCK
	_ = in.reader.Control(func(fd uintptr) { flags, _ = unix.FcntlInt(fd, unix.F_GETFL, 0) })
	pipe, err := in.writer.Stat()
	if flags&unix.O_NONBLOCK != 0 || err != nil {
		return false
	}
	readOfStdin := fmt.Sprintf("%d 0x0 ", unix.SYS_READ)
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if input, err := os.Stat(process + "/fd/0"); err != nil || !os.SameFile(input, pipe) {
			continue
		}
		threads, _ := filepath.Glob(process + "/task/*/syscall")
		for _, thread := range threads {
			if call, _ := os.ReadFile(thread); strings.HasPrefix(string(call), readOfStdin) {
				return true
			}
		}
	}
	return false
}
