package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// programVariable names the program that a child of the test runs as a cell.
const programVariable = "RENOIR_TEST_PROGRAM"

func TestMain(m *testing.M) {
	path := os.Getenv(programVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	err := runAsCell(path)
	if exit, ok := errors.AsType[*interp.ExitError](err); ok {
		os.Exit(exit.Code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runAsCell(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	session, err := interp.New(interp.Config{Mode: engine.Interpret, Script: true}, view.Writers(os.Stdout, os.Stderr))
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Run(context.Background(), interp.Cell{File: path, Text: string(text)})
}

// interpretedApart runs a file as a cell in a process of its own, and returns all that it prints.
func interpretedApart(t *testing.T, path string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, self)
	child.Dir = t.TempDir()
	child.Env = append(os.Environ(), programVariable+"="+path)
	return child.CombinedOutput()
}

func TestACrashReportHoldsTheLine(t *testing.T) {
	firstHeader := regexp.MustCompile(`(?m)^goroutine \d+ .*`)
	const earlier = "func other() { fmt.Print() }\nm, lock := map[int]int{}, sync.Locker(new(sync.Mutex))\n"
	for name, crash := range map[string]string{
		"in a map":       "for range 4 { go func() { for i := 0; ; i++ { m[i%99] = i } }() }\nselect {}",
		"after a call":   "other(); lock.Unlock()",
		"after a panic":  "func() { defer func() { recover() }(); panic(1) }(); lock.Unlock()",
		"behind a frame": "sync.Locker(struct{ sync.Locker }{lock}).Unlock()",
	} {
		t.Run(name, func(t *testing.T) {
			if name == "in a map" && runtime.GOMAXPROCS(0) < 2 {
				t.Skip("writes overlap only on several cores")
			}
			path := filepath.Join(t.TempDir(), "crash.go")
			if err := os.WriteFile(path, []byte(earlier+crash), 0o600); err != nil {
				t.Fatal(err)
			}
			report, _ := interpretedApart(t, path)
			if !bytes.Contains(firstHeader.Find(report), []byte("crash.go:3:")) {
				t.Errorf("the report starts:\n%.1000s", report)
			}
		})
	}
}
