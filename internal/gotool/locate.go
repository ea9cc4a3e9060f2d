package gotool

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// PathVariable names a go command to use in place of the PATH's. A kernelspec sets it.
const PathVariable = "RENOIR_GO"

// ErrMissing says that nothing can be built on this machine.
var ErrMissing = errors.New("there is no go command on the PATH")

// Path returns that of the go command. One that PathVariable names may have been uninstalled since.
func Path() (string, error) {
	for _, name := range []string{os.Getenv(PathVariable), "go"} {
		if command, err := exec.LookPath(name); err == nil {
			return filepath.Abs(command)
		}
	}
	return "", ErrMissing
}

// chosen holds what chosenFor has found, by the go command's path.
var chosen sync.Map

// chosenFor returns the command to run in a folder of ours. A version manager's stand-in for the go command
// chooses by the folder that it runs in, so it is passed over if it would not choose as in the working folder.
func chosenFor(ctx context.Context, command, folder string) string {
	if found, ok := chosen.Load(command); ok {
		return found.(string)
	}
	found := command
	if !isInstalledGo(command) {
		wanted := rootIn(ctx, command, "")
		direct, err := exec.LookPath(filepath.Join(wanted, "bin", "go"))
		if wanted != "" && err == nil && wanted != rootIn(ctx, command, folder) {
			found = direct
		}
	}
	if ctx.Err() == nil {
		chosen.Store(command, found)
	}
	return found
}

func isInstalledGo(command string) bool {
	target, err := filepath.EvalSymlinks(command)
	if err == nil {
		_, err = os.Stat(filepath.Join(target, "..", "..", "src", "runtime"))
	}
	return err == nil
}

// Root returns the folder of the installed Go, or "".
func Root(ctx context.Context) string {
	command, err := Path()
	if err != nil {
		return ""
	}
	return rootIn(ctx, command, "")
}

func rootIn(ctx context.Context, command, folder string) string {
	cmd := exec.CommandContext(ctx, command, "env", "GOROOT")
	cmd.Dir = folder
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local") // never download one for this
	root, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(root))
}
