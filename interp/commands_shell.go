package interp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/renoir-go/renoir/internal/procgroup"
)

const shellManual = `The command runs in the session's folder, with no input. Any other status than 0
fails the cell. An interrupt ends it, and the processes that it has started.

Example:

	%sh ls -l *.csv | head`

func (s *Session) shell(ctx context.Context, command string) error {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, cmp.Or(os.Getenv("ComSpec"), "cmd.exe"), "/C", command)
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	procgroup.Isolate(cmd)
	cmd.Cancel = func() error { return procgroup.Kill(cmd) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("the command failed: %s", exit.ProcessState)
	}
	return err
}
