package interp_test

import (
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestRecursionIsDeepButNotEndless(t *testing.T) {
	depth := "50000"
	build, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		depth = "20000" // the race detector makes each call's frames much larger
	}
	r := record(t)
	r.run(t, "func down(n int) int { if n == 0 { return 0 }; return down(n-1) + 1 }")
	if got := r.run(t, "down("+depth+")"); got != depth+"\n" {
		t.Errorf("deep recursion gave %s", got)
	}
	const want = `cell 1:1:55: stack overflow: the recursion is too deep, or endless
	func down(n int) int { if n == 0 { return 0 }; return down(n-1) + 1 }
	                                                      ^
called from cell 3:1:40
`
	if got := r.run(t, "func() { defer func() { recover() }(); down(-1) }()"); got != want {
		t.Errorf("endless recursion gave %s", got)
	}
	r.run(t, "type Echo int\nfunc (e Echo) String() string { return fmt.Sprintf(\"echo %v\", e) }")
	if got := r.run(t, "Echo(1)"); len(got) > 400 || !strings.Contains(got, "cell 4:2:44: stack overflow") {
		t.Errorf("a String method that calls itself gave %.500s", got)
	}
	if got := r.run(t, "down(3)"); got != "3\n" {
		t.Errorf("afterwards the session gave %s", got)
	}
}
