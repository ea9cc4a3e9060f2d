//go:build unix

package gotool

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const token = "hunter2-hunter2"

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// newHome gives the go command a user who has no settings.
func newHome(t *testing.T, home string) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("GOTOOLCHAIN", "local")
	t.Setenv("TEST_TELEMETRY_DIR", os.DevNull) // its process would outlive the test
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "GOCACHE", "GOCACHEPROG", "GOENV", "GOFLAGS"} {
		t.Setenv(name, "")
	}
	t.Setenv("GOPATH", "")
	t.Setenv("GOMODCACHE", "")
}

// buildSecret compiles a package that imports nothing, which is quick in an empty cache.
// It comes from an overlay, as the engine's part of a job does.
func buildSecret(t *testing.T) {
	t.Helper()
	work := filepath.Join(t.TempDir(), WorkPrefix)
	write(t, filepath.Join(work, "go.mod"), "module secret\n")
	source := fmt.Appendf(nil, "package secret\n\nconst Token = %q\n", token)
	if err := (Files{filepath.Join(work, "secret.go"): source}).WriteOverlay(work); err != nil {
		t.Fatal(err)
	}
	_, err := Command{Dir: work, Scratch: work}.Run(t.Context(), "build", OverlayFlag)
	if err != nil {
		t.Fatal(err)
	}
}

func TestBuildsLeaveNothingForOthersToRead(t *testing.T) {
	newHome(t, t.TempDir())
	defer syscall.Umask(syscall.Umask(0o022))
	cache := t.TempDir()
	t.Setenv("GOCACHE", cache)
	buildSecret(t)
	holders := 0
	err := filepath.Walk(cache, func(path string, info fs.FileInfo, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(token)) {
			holders++
			if info.Mode()&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
		}
		return err
	})
	if err != nil || holders == 0 {
		t.Errorf("%d files hold the constant: %v", holders, err)
	}
}

func TestBuildsSendNothingToASharedCache(t *testing.T) {
	home := t.TempDir()
	newHome(t, home)
	program := write(t, filepath.Join(home, "share"), "#!/bin/sh\n: > \"$0.called\"\n")
	cache := filepath.Join(home, "chosen")
	t.Setenv("GOENV", write(t, filepath.Join(home, "env"), "GOCACHEPROG="+program+"\nGOCACHE="+cache+"\n"))
	buildSecret(t)
	if Touch(program + ".called") {
		t.Error("the shared cache's program was started")
	}
	if len(Entries(cache, "")) == 0 {
		t.Error("the user's other settings were dropped")
	}
}

func TestBuildsNeedNoWritableHome(t *testing.T) {
	// Even root can make no folder under a file.
	for _, home := range []string{write(t, filepath.Join(t.TempDir(), "file"), ""), ""} {
		newHome(t, home)
		buildSecret(t)
	}
}

func version(t *testing.T) string {
	t.Helper()
	work := t.TempDir()
	text, err := Command{Dir: work, Scratch: work}.Run(t.Context(), "version")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// fakeGo installs a go command that knows its root, and otherwise says its name.
func fakeGo(t *testing.T, name string) string {
	root := t.TempDir()
	const script = "#!/bin/sh\nif [ \"$2\" = GOROOT ]; then echo %q; else echo %s; fi\n"
	return write(t, filepath.Join(root, "bin", "go"), fmt.Sprintf(script, root, name))
}

func TestAVersionManagerChoosesByTheWorkingFolder(t *testing.T) {
	project := t.TempDir()
	write(t, filepath.Join(project, ".go"), fakeGo(t, "chosen"))
	t.Chdir(project)
	for _, elsewhere := range []string{"exit 126", "go=" + fakeGo(t, "default")} {
		script := "#!/bin/sh\nif [ -f .go ]; then read go < .go; else " + elsewhere + "; fi\nexec \"$go\" \"$@\"\n"
		t.Setenv("PATH", filepath.Dir(write(t, filepath.Join(t.TempDir(), "go"), script)))
		if got := version(t); got != "chosen" {
			t.Errorf("with %q in other folders, %s runs", elsewhere, got)
		}
	}
}

func TestARecordedGoComesFirstWhileItExists(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(fakeGo(t, "listed")))
	recorded := fakeGo(t, "recorded")
	for path, want := range map[string]string{recorded: "recorded", strings.TrimSuffix(recorded, "o"): "listed"} {
		t.Setenv(PathVariable, path)
		if got := version(t); got != want {
			t.Errorf("with %s, %s runs", path, got)
		}
	}
}
