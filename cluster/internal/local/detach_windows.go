package local

import (
	"os/exec"
	"syscall"
)

// detach keeps the console's Ctrl-C, which is meant for the job, from the child.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
