package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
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
	case "spin": // until a byte comes
		go func() {
			_, _ = os.Stdin.Read(make([]byte, 1))
			os.Exit(0)
		}()
		for {
			runtime.Gosched()
		}
	}
}

func start(t *testing.T, role string, stderr io.Writer) *Process {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	p, err := Start(cmd, stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

func TestOnlyACrashsReportIsKeptFromStandardError(t *testing.T) {
	for role, want := range map[string][2]string{
		"crash":   {"crashed: panic: boom", "before\n"},
		"pretend": {"ended with status 3", "panic: not really\nafter"},
	} {
		var stderr strings.Builder
		p := start(t, role, &stderr)
		_, _ = io.Copy(io.Discard, p)
		cause := p.Cause()
		p.Close()
		if got := [2]string{cause, stderr.String()}; got != want {
			t.Errorf("%s: got %q, want %q", role, got, want)
		}
	}
}
