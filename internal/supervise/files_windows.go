package supervise

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// passFiles lets cmd inherit files, and returns the handles that they will have there.
func passFiles(cmd *exec.Cmd, files []*os.File) ([]string, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	var handles []string
	for _, f := range files {
		handle := syscall.Handle(f.Fd())
		err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT)
		if err != nil {
			return nil, err
		}
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, handle)
		handles = append(handles, strconv.FormatUint(uint64(handle), 10))
	}
	return handles, nil
}

// inherit adopts a file that was passed, and keeps it from this process's own children.
func inherit(handle uintptr, name string) *os.File {
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(handle, name)
}

// makePollable does nothing, for anonymous pipes cannot be polled.
func makePollable(uintptr) {}
