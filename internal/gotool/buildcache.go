package gotool

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// What the go command compiles ends up in its own build cache, and with it the constants of cells, which may
// hold a token. That cache is used all the same, since it has the standard library, but a build adds only
// private files to it, and sends nothing to a shared one.

const shell = "/bin/sh"

// withPrivateUmask returns a command line that runs another so that only this user can read the files that it makes.
func withPrivateUmask(line []string) []string {
	if !hasShell() {
		return line
	}
	return append([]string{shell, "-c", `umask 077; exec "$0" "$@"`}, line...)
}

func hasShell() bool {
	_, err := os.Stat(shell)
	return err == nil && runtime.GOOS != "windows"
}

// cacheSettingsFor holds the results of cacheSettings, by the environment.
var cacheSettingsFor sync.Map

// cacheSettings returns the variables that give a command with a Scratch a build cache which it may use.
func (c Command) cacheSettings(ctx context.Context) []string {
	own := filepath.Join(filepath.Dir(c.Scratch), "go-build")
	key := own + strings.Join(os.Environ(), "\x00")
	if env, ok := cacheSettingsFor.Load(key); ok {
		return env.([]string)
	}
	settings, err := c.ask(ctx, "GOCACHE", "GOCACHEPROG", "GOENV")
	if err != nil {
		return nil // the command itself will say what is wrong
	}
	var env []string
	if settings["GOCACHEPROG"] != "" {
		// An empty variable would not override `go env -w`, so that file's other settings are passed on without it.
		file, _ := os.ReadFile(settings["GOENV"])
		for line := range strings.Lines(string(file)) {
			if name, _, ok := strings.Cut(line, "="); ok && os.Getenv(name) == "" {
				env = append(env, strings.TrimSpace(line))
			}
		}
		env = append(env, "GOENV=off", "GOCACHEPROG=")
	}
	if !isWritable(settings["GOCACHE"]) || !hasShell() && runtime.GOOS != "windows" {
		env = append(env, "GOCACHE="+own)
	}
	cacheSettingsFor.Store(key, env)
	return env
}

// ask returns some of the go command's settings.
func (c Command) ask(ctx context.Context, names ...string) (settings map[string]string, err error) {
	c.Env, c.Progress = nil, nil // the answer is kept for commands with other variables
	text, err := c.Run(ctx, append([]string{"env", "-json"}, names...)...)
	if err != nil {
		return nil, err
	}
	return settings, json.Unmarshal([]byte(text), &settings)
}

func isWritable(folder string) bool {
	if !filepath.IsAbs(folder) || os.MkdirAll(folder, 0o777) != nil {
		return false
	}
	probe, err := os.MkdirTemp(folder, "renoir")
	return err == nil && os.Remove(probe) == nil
}
