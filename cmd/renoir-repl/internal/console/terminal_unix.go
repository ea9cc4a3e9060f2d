//go:build unix

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

func enableSequences(*os.File) bool { return true }

// Echo turns the echo of standard input on or off.
func Echo(on bool) {
	modes, err := unix.IoctlGetTermios(unix.Stdin, getModes)
	if err != nil {
		return
	}
	modes.Lflag &^= unix.ECHO
	if on {
		modes.Lflag |= unix.ECHO
	}
	_ = unix.IoctlSetTermios(unix.Stdin, setModes, modes) // at worst, typing disturbs the footer
}
