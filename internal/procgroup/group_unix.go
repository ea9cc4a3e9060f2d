//go:build unix

// Package procgroup runs a command in a process group of its own.
package procgroup

import (
	"os/exec"
	"syscall"
)

// Isolate gives cmd a process group of its own, so that Ctrl-C at a terminal does not reach it.
func Isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Kill ends an isolated command that has started, and those that it has started.
func Kill(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
