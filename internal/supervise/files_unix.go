//go:build unix

package supervise

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// passFiles lets cmd inherit files, and returns the descriptors that they will have there.
func passFiles(cmd *exec.Cmd, files []*os.File) ([]string, error) {
	const firstExtra = 3
	cmd.ExtraFiles = files
	var descriptors []string
	for i := range files {
		descriptors = append(descriptors, strconv.Itoa(firstExtra+i))
	}
	return descriptors, nil
}

// inherit adopts a file that was passed, and keeps it from this process's own children.
func inherit(descriptor uintptr, name string) *os.File {
	syscall.CloseOnExec(int(descriptor))
	return os.NewFile(descriptor, name)
}

// makePollable keeps a waiting read from holding a thread, and with it one of the scheduler's processors.
// On a machine with few of those, the session would stand still until the runtime took it back.
func makePollable(descriptor uintptr) { _ = syscall.SetNonblock(int(descriptor), true) }
