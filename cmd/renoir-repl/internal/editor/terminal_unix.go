//go:build unix

package editor

import (
	"errors"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// stdinReady uses select, because poll does not work on macOS's terminals.
func stdinReady(within time.Duration) bool {
	for {
		var readable unix.FdSet
		readable.Set(unix.Stdin)
		timeout := unix.NsecToTimeval(within.Nanoseconds())
		if n, err := unix.Select(unix.Stdin+1, &readable, nil, nil, &timeout); !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// suspend stops the whole process group, for the shell waits on the supervisor.
func suspend() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, unix.SIGCONT)
	defer signal.Stop(resumed)
	_ = unix.Kill(0, unix.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(200 * time.Millisecond): // with no shell to resume it, a group is not stopped
	}
}
