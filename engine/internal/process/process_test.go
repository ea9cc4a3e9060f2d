package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const roleVariable = "PROCESS_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		m.Run()
	case "crash":
		fmt.Fprintln(os.Stderr, "before")
		panic("boom")
	case "pretend":
		fmt.Fprint(os.Stderr, "panic: not really\nafter")
		os.Exit(3)
	}
}

func TestOnlyACrashsReportIsKeptFromStandardError(t *testing.T) {
	for role, want := range map[string][2]string{
		"crash":   {"crashed: boom", "before\n"},
		"pretend": {"ended with status 3", "panic: not really\nafter"},
	} {
		cmd := exec.Command(os.Args[0])
		cmd.Env = append(os.Environ(), roleVariable+"="+role)
		var stderr strings.Builder
		p, err := Start(cmd, &stderr)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, p)
		cause := p.Cause()
		p.Close()
		if got := [2]string{cause, stderr.String()}; got != want {
			t.Errorf("%s: got %q, want %q", role, got, want)
		}
	}
}
