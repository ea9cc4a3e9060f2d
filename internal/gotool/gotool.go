// Package gotool runs the go command, and keeps the executables that it builds.
package gotool

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/internal/procgroup"
)

// Settings returns the variables that change what compiled code computes. None is left to the user's
// environment, so that it computes what this program's own code would.
// None that `go env -w` can set is empty, since that would not override it.
func Settings(goos, goarch string) []string {
	return []string{
		"GOOS=" + goos, "GOARCH=" + goarch,
		"GOAMD64=" + ownSetting("GOAMD64", "v1"), "GOARM64=" + ownSetting("GOARM64", "v8.0"),
		"GOEXPERIMENT=,", "GOFIPS140=off", "GO111MODULE=on", "GOWORK=off", "GOCOMPILEDEBUG=", "GOSSAFUNC=",
	}
}

// HasCgo reports whether this program was built with cgo.
func HasCgo() bool { return ownSetting("CGO_ENABLED", "0") == "1" }

var ownBuild = sync.OnceValues(debug.ReadBuildInfo)

// ownSetting returns a setting with which this program was built.
func ownSetting(key, otherwise string) string {
	if info, ok := ownBuild(); ok {
		for _, setting := range info.Settings {
			if setting.Key == key {
				return setting.Value
			}
		}
	}
	return otherwise
}

// A Command says where and how to run the go command.
type Command struct {
	Dir string
	// Env is added to this process's environment.
	Env []string
	// Scratch, if set, is a folder in a Cache, for the temporary files.
	Scratch string
	// Progress, if set, is offered each line of standard error. Those that it takes are no part of a Failure.
	Progress func(line string) (taken bool)
}

// A Failure is what the go command complained of.
type Failure struct {
	Verb  string
	Lines []string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("go %s: %s", f.Verb, strings.Join(f.Lines[:min(3, len(f.Lines))], "; "))
}

// Run returns the command's output, even if it fails.
func (c Command) Run(ctx context.Context, arguments ...string) (string, error) {
	path, err := Path()
	if err != nil {
		return "", err
	}
	if c.Scratch != "" {
		path = chosenFor(ctx, path, c.Dir)
	}
	line := append([]string{path}, arguments...)
	if arguments[0] == "build" {
		line = withPrivateUmask(line)
	}
	var cacheSettings []string
	if c.Scratch != "" && arguments[0] != "env" {
		cacheSettings = c.cacheSettings(ctx)
	}
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = slices.Concat(cmd.Environ(), cacheSettings, c.Env, c.toolSettings())
	complaints := &lineWriter{take: c.Progress}
	cmd.Stderr = complaints
	procgroup.Isolate(cmd)
	cmd.Cancel = func() error { return procgroup.Kill(cmd) }
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	complaints.add(string(complaints.partial))
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	case len(complaints.lines) == 0:
		err = fmt.Errorf("go %s: %w", arguments[0], err)
	default:
		err = &Failure{arguments[0], complaints.lines}
	}
	return strings.TrimSpace(string(output)), err
}

func (c Command) toolSettings() (env []string) {
	if _, set := os.LookupEnv("GOGC"); !set {
		env = append(env, "GOGC=400") // the tools are short-lived
	}
	if _, err := os.UserHomeDir(); err != nil {
		env = append(env, "HOME="+c.home())
	}
	if c.Scratch == "" {
		return env
	}
	return append(env, "GOTMPDIR="+c.Scratch)
}

// home stands in for a HOME that is not set, as in a service. Without one the go command finds
// neither the user's settings nor a module cache, and then refuses every overlay.
func (c Command) home() string {
	if account, err := user.Current(); err == nil && account.HomeDir != "" {
		return account.HomeDir
	}
	if c.Scratch == "" {
		return ""
	}
	return filepath.Dir(c.Scratch)
}

// A lineWriter keeps the lines that are neither taken nor the headings of packages.
type lineWriter struct {
	take    func(string) bool
	lines   []string
	partial []byte
}

func (w *lineWriter) Write(text []byte) (int, error) {
	w.partial = append(w.partial, text...)
	for {
		line, rest, whole := bytes.Cut(w.partial, []byte("\n"))
		if !whole {
			return len(text), nil
		}
		w.add(string(line))
		w.partial = rest
	}
}

func (w *lineWriter) add(line string) {
	if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") && (w.take == nil || !w.take(line)) {
		w.lines = append(w.lines, line)
	}
}
