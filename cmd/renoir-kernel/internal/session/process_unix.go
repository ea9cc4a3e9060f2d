//go:build unix

package session

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// firstExtraFile is the descriptor that follows the standard three.
const firstExtraFile = 3

// bequeath passes files on to cmd. It gives cmd a process group of its own, so
// that a SIGINT for the kernel's group does not end jobs' processes and peers.
func bequeath(cmd *exec.Cmd, files []*os.File) {
	cmd.ExtraFiles = files
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

func inherited() ([]*os.File, error) {
	files := make([]*os.File, inheritedFiles)
	for i := range files {
		syscall.CloseOnExec(firstExtraFile + i)
		files[i] = os.NewFile(uintptr(firstExtraFile+i), "kernel")
		if info, err := files[i].Stat(); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
			return nil, errors.New("its pipes are missing")
		}
	}
	return files, nil
}

// killTree ends the programs that a dead session has left running.
func killTree(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
