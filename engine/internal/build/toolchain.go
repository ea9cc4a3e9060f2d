package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/internal/procgroup"
)

// ErrNoToolchain says that nothing can be built on this machine.
var ErrNoToolchain = errors.New("there is no go command on the PATH")

// Toolchain returns the path of the go command.
func Toolchain() (string, error) {
	command, err := exec.LookPath("go")
	if err != nil {
		return "", ErrNoToolchain
	}
	return command, nil
}

// settings returns every variable that changes what the go command builds. None is left to the user's
// environment, so that compiled closures compute what the session's own code would.
// None that `go env -w` can set is empty, since that would not override it.
func settings(platform Platform) []string {
	return []string{
		"GOOS=" + platform.OS, "GOARCH=" + platform.Arch,
		"GOAMD64=" + sessionSetting("GOAMD64", "v1"), "GOARM64=" + sessionSetting("GOARM64", "v8.0"),
		"GOFLAGS=-mod=readonly", "GOEXPERIMENT=,", "GOFIPS140=off", "CGO_ENABLED=0", "GO_EXTLINK_ENABLED=0",
		"GO111MODULE=on", "GOWORK=off", "GOPROXY=off", "GOCOMPILEDEBUG=", "GOSSAFUNC=",
	}
}

var sessionBuild = sync.OnceValues(debug.ReadBuildInfo)

// sessionSetting returns a setting with which this program was built.
func sessionSetting(key, otherwise string) string {
	if info, ok := sessionBuild(); ok {
		for _, setting := range info.Settings {
			if setting.Key == key {
				return setting.Value
			}
		}
	}
	return otherwise
}

// runGo runs the go command in a folder inside the cache's, and returns its output.
func runGo(ctx context.Context, folder string, platform Platform, arguments ...string) (string, error) {
	toolchain, err := Toolchain()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, toolchain, arguments...)
	cmd.Dir = folder
	cmd.Env = slices.Concat(cmd.Environ(), settings(platform), []string{"GOTMPDIR=" + folder})
	if _, set := os.LookupEnv("GOGC"); !set {
		cmd.Env = append(cmd.Env, "GOGC=400") // the tools are short-lived
	}
	if _, err := os.UserCacheDir(); err != nil && os.Getenv("GOCACHE") == "" {
		cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(filepath.Dir(folder), "go-build"))
	}
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	procgroup.Isolate(cmd)
	cmd.Cancel = func() error { return procgroup.Kill(cmd) }
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	switch {
	case err == nil:
		return strings.TrimSpace(string(output)), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case complaints.Len() == 0:
		return "", fmt.Errorf("go %s: %w", arguments[0], err)
	}
	lines := strings.Split(strings.TrimSpace(complaints.String()), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "#") })
	return "", fmt.Errorf("go %s: %s", arguments[0], strings.Join(lines[:min(3, len(lines))], "; "))
}
