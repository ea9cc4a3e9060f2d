package supervise

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// bequeath lets cmd inherit files, and returns the handles that they will have there.
func bequeath(cmd *exec.Cmd, files []*os.File) ([]string, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	var handles []string
	for _, f := range files {
		handle := syscall.Handle(f.Fd())
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return nil, err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
		handles = append(handles, strconv.FormatUint(uint64(handle), 10))
	}
	return handles, nil
}

// inherit adopts a bequeathed file, and keeps it from this process's own children.
func inherit(handle uintptr, name string) *os.File {
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(handle, name)
}

// lockFolder locks a folder until the result is closed, by a file in it that
// Windows lets nobody remove while it is open. It returns nil if it cannot.
func lockFolder(path string) *os.File {
	name := filepath.Join(path, lockName)
	if err := os.Remove(name); err != nil && !os.IsNotExist(err) {
		return nil
	}
	f, err := os.Create(name)
	if err != nil {
		return nil
	}
	return f
}

const lockName = "lock"
