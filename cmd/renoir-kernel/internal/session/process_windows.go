package session

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// handlesVariable lists the inherited handles, which have no fixed numbers.
const handlesVariable = "RENOIR_KERNEL_HANDLES"

// bequeath passes files on to cmd. It gives cmd a process group of its own, so
// that Ctrl-C in Jupyter's console does not end jobs' processes and peers.
func bequeath(cmd *exec.Cmd, files []*os.File) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	var numbers []string
	for _, f := range files {
		cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, syscall.Handle(f.Fd()))
		numbers = append(numbers, strconv.FormatUint(uint64(f.Fd()), 10))
	}
	cmd.Env = append(cmd.Env, handlesVariable+"="+strings.Join(numbers, " "))
}

func inherited() ([]*os.File, error) {
	var files []*os.File
	for number := range strings.FieldsSeq(os.Getenv(handlesVariable)) {
		handle, err := strconv.ParseUint(number, 10, 64)
		if err != nil {
			return nil, err
		}
		files = append(files, os.NewFile(uintptr(handle), "kernel"))
	}
	if len(files) != inheritedFiles {
		return nil, errors.New("its pipes are missing")
	}
	return files, nil
}

// killTree does nothing on Windows. Jobs' processes and local peers end by
// themselves when their pipes to the session close.
func killTree(*os.Process) {}
