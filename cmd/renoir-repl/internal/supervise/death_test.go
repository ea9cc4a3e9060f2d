package supervise

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestTracesAreWithheldAndExplained(t *testing.T) {
	const before, stacks = "a line of the program's own\n", "\n\ngoroutine 7 [running]:\nmain.f()\n"
	for _, c := range []struct{ trace, cause, advice string }{
		{"fatal error: concurrent map writes", "concurrent map writes", "sync.Mutex"},
		{"runtime: out of memory: cannot allocate 8-byte block\nfatal error: out of memory", "out of memory", "streams"},
		{"fatal error: runtime: out of memory", "out of memory", "streams"},
		{"runtime: goroutine stack exceeds 1000000000-byte limit\nfatal error: stack overflow", "stack overflow", "itself"},
		{"panic: boom", "panic: boom", "GOTRACEBACK"},
		{"SIGABRT: abort\nPC=0x1", "SIGABRT: abort", "GOTRACEBACK"},
	} {
		var passed strings.Builder
		filter := &traceFilter{rest: &passed}
		if _, err := io.Copy(filter, iotest.OneByteReader(strings.NewReader(before+c.trace+stacks))); err != nil {
			t.Fatal(err)
		}
		death := explainTrace(filter.finish())
		if death.Cause != c.cause || !strings.Contains(death.Advice, c.advice) || passed.String() != before {
			t.Errorf("for %q: passed on %q, and explained %+v", c.trace, &passed, death)
		}
	}
}
