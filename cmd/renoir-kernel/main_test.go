package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var buildFolder string

func TestMain(m *testing.M) {
	var err error
	buildFolder, err = os.MkdirTemp("", "renoir-kernel-test")
	if err == nil {
		buildFolder, err = filepath.EvalSymlinks(buildFolder)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", buildFolder, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(buildFolder, "renoir-kernel"))
})

// program is the path of the real binary.
func program(t testing.TB) string {
	t.Helper()
	path, err := build()
	must(t, err)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

func TestInstallRecordsTheSessionsFlags(t *testing.T) {
	data := t.TempDir()
	cmd := exec.Command(program(t), "install", "-name", "small", "-mode", "interpret", "-cores", "3")
	cmd.Env = append(os.Environ(), "JUPYTER_DATA_DIR="+data)
	output(t, cmd)

	text, err := os.ReadFile(filepath.Join(data, "kernels", "small", "kernel.json"))
	must(t, err)
	var spec struct {
		Argv          []string
		Language      string
		InterruptMode string `json:"interrupt_mode"`
	}
	must(t, json.Unmarshal(text, &spec))
	want := []string{program(t), "run", "{connection_file}", "-mode", "interpret", "-cores", "3"}
	if !slices.Equal(spec.Argv, want) || spec.Language != "go" || spec.InterruptMode != "message" {
		t.Errorf("kernel.json is\n%s", text)
	}
}

func TestBadCommandLinesNameTheCause(t *testing.T) {
	data := t.TempDir()
	for args, cause := range map[string]string{
		"":                    "renoir-kernel install",
		"install -mode quick": "quick",
		"install -cores -1":   "-cores",
		"install here":        `"here"`,
		"run missing.json":    "missing.json",
	} {
		cmd := exec.Command(program(t), strings.Fields(args)...)
		cmd.Env = append(os.Environ(), "JUPYTER_DATA_DIR="+data)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), cause) {
			t.Errorf("%q: %v\n%s", args, err, out)
		}
	}
	if written, _ := os.ReadDir(data); len(written) > 0 {
		t.Errorf("a refused install wrote %v", written)
	}
}
