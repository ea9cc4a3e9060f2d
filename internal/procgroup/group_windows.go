// Package procgroup runs a command in a process group of its own.
package procgroup

import (
	"os/exec"
	"syscall"
)

// Isolate gives cmd a process group of its own, so that Ctrl-C at a console does not reach it.
func Isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Kill ends an isolated command that has started.
func Kill(cmd *exec.Cmd) error { return cmd.Process.Kill() }
