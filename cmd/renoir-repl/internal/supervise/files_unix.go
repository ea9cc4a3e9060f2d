//go:build unix

package supervise

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// bequeath lets cmd inherit files, and returns the descriptors that they will have there.
func bequeath(cmd *exec.Cmd, files []*os.File) ([]string, error) {
	const firstExtra = 3
	cmd.ExtraFiles = files
	var descriptors []string
	for i := range files {
		descriptors = append(descriptors, strconv.Itoa(firstExtra+i))
	}
	return descriptors, nil
}

// inherit adopts a bequeathed file, and keeps it from this process's own children.
func inherit(descriptor uintptr, name string) *os.File {
	syscall.CloseOnExec(int(descriptor))
	return os.NewFile(descriptor, name)
}

// lockFolder locks a folder of this user's until the result is closed. It
// returns nil if it cannot.
func lockFolder(path string) *os.File {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	var stat syscall.Stat_t
	fd := int(f.Fd())
	if syscall.Fstat(fd, &stat) != nil || int(stat.Uid) != os.Getuid() || syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		f.Close()
		return nil
	}
	return f
}
