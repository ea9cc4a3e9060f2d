//go:build unix

package local

import (
	"os/exec"
	"syscall"
)

// detach keeps the terminal's Ctrl-C, which is meant for the job, from the child.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
