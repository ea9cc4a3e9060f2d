package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// binary is the program under test, built as users build it.
var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "renoir-repl-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "renoir-repl.exe") // Windows needs the ending, and the others do not mind
	const linking = "-ldflags=-s -w -X github.com/renoir-go/renoir/cmd/renoir-repl/internal/repl.commit=0123abc"
	if out, err := exec.Command("go", "build", "-buildvcs=false", linking, "-o", binary).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// A home is the folders that a run may write to.
type home struct{ work, temp string }

// newHome has the test fail if a temporary file is left.
func newHome(t *testing.T) home {
	h := home{t.TempDir(), t.TempDir()}
	t.Cleanup(func() {
		eventually(t, "the temporary files are gone", func() bool {
			left, _ := os.ReadDir(h.temp)
			return len(left) == 0
		})
	})
	return h
}

func (h home) command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = h.work
	cmd.Env = append(os.Environ(), "TMPDIR="+h.temp, "TMP="+h.temp, "RENOIR_HISTORY="+filepath.Join(h.work, "history"),
		"TERM=xterm", "NO_COLOR=", "GOTRACEBACK=")
	return cmd
}

func (h home) write(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(h.work, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func cells(texts ...string) string { return strings.Join(texts, "\n// %%\n") + "\n" }

// fatalCell ends the process in the way that concurrent map writes do, but without fail.
// The interpreter would catch the mistake if it saw the mutex itself.
const fatalCell = `fmt.Println("last words"); sync.Locker(new(sync.Mutex)).Unlock()`
