package conformance

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// interpreted returns what the cells print in a new session, up to the first that fails.
func interpreted(t *testing.T, cells ...string) (output string, failure error) {
	t.Helper()
	printed, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer printed.Close()
	session, err := interp.New(interp.Config{Mode: engine.Interpret}, view.Writers(printed, io.Discard))
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	stdout := os.Stdout
	os.Stdout = printed
	for i := 0; i < len(cells) && failure == nil; i++ {
		failure = session.Run(t.Context(), interp.Cell{File: fmt.Sprint("cell ", i+1), Text: cells[i]})
	}
	os.Stdout = stdout
	text, err := os.ReadFile(printed.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text), failure
}

// compiled returns what a program prints when the Go compiler builds it.
func compiled(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	var complaints strings.Builder
	run := exec.CommandContext(t.Context(), "go", "run", path)
	run.Stderr = &complaints
	output, err := run.Output()
	if err != nil {
		t.Fatalf("the compiled program failed: %v\n%s", err, &complaints)
	}
	return string(output)
}

// goroot returns the folder of the installed toolchain.
func goroot(t *testing.T) string {
	t.Helper()
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(root))
}

// firstDifference is empty if the texts are equal.
func firstDifference(got, want string) string {
	gotLines, wantLines := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return fmt.Sprintf("line %d of the output differs:\n session: %s\ncompiler: %s",
				i+1, gotLines[i], wantLines[i])
		}
	}
	return ""
}

func requireAgreement(t *testing.T, source string, cells ...string) {
	t.Helper()
	want := compiled(t, source)
	if strings.TrimSpace(want) == "" {
		t.Fatal("the program prints nothing")
	}
	got, err := interpreted(t, cells...)
	if err != nil {
		t.Errorf("the session failed: %v", err)
	}
	if difference := firstDifference(got, want); difference != "" {
		t.Error(difference)
	}
}
