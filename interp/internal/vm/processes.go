package vm

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// processStandIns tell the task of each process that it starts, so that an interrupt can end it.
// A process group would be simpler, but a child in a group of its own cannot read the terminal.
var processStandIns = map[string]any{
	"os.StartProcess":               startProcess,
	"(*os/exec.Cmd).Start":          startCommand,
	"(*os/exec.Cmd).Run":            runCommand,
	"(*os/exec.Cmd).Wait":           waitCommand,
	"(*os/exec.Cmd).Output":         commandOutput,
	"(*os/exec.Cmd).CombinedOutput": combinedOutput,
}

func startProcess(name string, arguments []string, attributes *os.ProcAttr) (*os.Process, error) {
	p, err := os.StartProcess(name, arguments, attributes)
	if err == nil {
		currentTask().track(p, name)
	}
	return p, err
}

func startCommand(cmd *exec.Cmd) error {
	t := currentTask()
	t.started.starting.RLock()
	defer t.started.starting.RUnlock()
	if cmd.Env == nil && runtime.GOOS == "linux" {
		cmd.Env = append(cmd.Environ(), t.started.mark())
		defer func() { cmd.Env = nil }()
	}
	err := cmd.Start()
	if err == nil {
		t.track(cmd.Process, cmd.Path)
	}
	return err
}

// track lists a new process, and ends it if the task has been interrupted.
func (t *Task) track(p *os.Process, path string) {
	t.started.add(p, filepath.Base(path))
	if t.ctx.Err() != nil && !t.cleaningUp { // the interrupt came while it was starting
		endTrees(list(p))
		t.started.Lock()
		defer t.started.Unlock()
		t.started.ended = append(t.started.ended, filepath.Base(path))
	}
}

func runCommand(cmd *exec.Cmd) error {
	if err := startCommand(cmd); err != nil {
		return err
	}
	return waitCommand(cmd)
}

// relayTime is how long Ctrl-C may take to reach the session after it has reached the cell's process.
const relayTime = 300 * time.Millisecond

// waitCommand waits a little longer for a process that Ctrl-C has ended. Otherwise the cell
// would see the process's error, and go on or finish, before the interrupt reached it.
func waitCommand(cmd *exec.Cmd) error {
	err := cmd.Wait()
	if err != nil && cmd.ProcessState != nil {
		status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
		if status.Signal() == syscall.SIGINT || status.ExitStatus() == 128+int(syscall.SIGINT) {
			sleep(relayTime)
		}
	}
	return err
}

func commandOutput(cmd *exec.Cmd) ([]byte, error) {
	if cmd.Stdout != nil {
		return cmd.Output() // which fails, in its own words
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	err := runCommand(cmd)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		failure.Stderr = stderr.Bytes()
	}
	return stdout.Bytes(), err
}

func combinedOutput(cmd *exec.Cmd) ([]byte, error) {
	if cmd.Stdout != nil || cmd.Stderr != nil {
		return cmd.CombinedOutput() // which fails, in its own words
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	err := runCommand(cmd)
	return output.Bytes(), err
}
