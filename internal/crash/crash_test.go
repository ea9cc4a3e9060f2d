package crash

import (
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/renoir-go/renoir/internal/linkage"
)

func TestReportsAreWithheldAndExplained(t *testing.T) {
	const before, stacks = "a line of the program's own\n", "\n\ngoroutine 7 [running]:\nmain.f()\n"
	for _, c := range []struct{ report, reason, advice string }{
		{"fatal error: concurrent map writes", "concurrent map writes", "sync.Mutex"},
		{
			"runtime: out of memory: cannot allocate 8-byte block\nfatal error: out of memory",
			"out of memory",
			"streams",
		},
		{"fatal error: runtime: out of memory", "out of memory", "streams"},
		{
			"runtime: goroutine stack exceeds 1000000000-byte limit\nfatal error: stack overflow",
			"stack overflow",
			"itself",
		},
		{"panic: printed by a closure\npanic: boom", "panic: boom", ""},
		{"SIGABRT: abort\nPC=0x1", "SIGABRT: abort", ""},
	} {
		var passed strings.Builder
		filter := &Filter{Others: &passed}
		if _, err := io.Copy(filter, iotest.OneByteReader(strings.NewReader(before+c.report+stacks))); err != nil {
			t.Fatal(err)
		}
		exit := filter.Finish(new(os.ProcessState))
		if exit.Reason != c.reason || !strings.Contains(Advice(exit.Reason), c.advice) || passed.String() != before {
			t.Errorf("for %q: passed on %q, and found %+v", c.report, &passed, exit)
		}
	}
}

func TestTextThatOnlyStartsLikeAReportIsPassedOn(t *testing.T) {
	for _, lines := range []int{1, reportLimit} {
		text := "panic: not really\n" + strings.Repeat("more\n", lines) + "no newline"
		var passed strings.Builder
		filter := &Filter{Others: &passed}
		_, _ = io.WriteString(filter, text)
		if exit := filter.Finish(new(os.ProcessState)); exit.Reason != "" || passed.String() != text {
			t.Errorf("passed on %d bytes of %d, and found %q", passed.Len(), len(text), exit.Reason)
		}
	}
}

func TestPositionIsThatOfTheFirstGoroutine(t *testing.T) {
	const others = "\nmain.f()\n\ngoroutine 1 [sleep labels:{\"at\": \"cell 9:9:9\"}]:\n"
	for header, want := range map[string]linkage.Position{
		`[running labels:{"at": "cell 4:2:6"}]:`:      {File: "cell 4", Line: 2, Column: 6},
		`[running labels:{"at": "cell 4:2"}]:`:        {File: "cell 4", Line: 2},
		`[running] {at: "C:\\caf\u00e9.cells:12:1"}:`: {File: `C:\café.cells`, Line: 12, Column: 1},
		`[running labels:{"at": "bundle.go:30:2"}]:`:  {},
		`[running labels:{"at": ""}]:`:                {},
		`[running]:`:                                  {},
	} {
		if got := Position("fatal error: x\n\ngoroutine 7 " + header + others); got != want {
			t.Errorf("%s gives %+v, want %+v", header, got, want)
		}
	}
}
