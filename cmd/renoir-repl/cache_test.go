package main

import "testing"

func TestACachedProgramRunsWithoutGo(t *testing.T) {
	const job = `renoir.Range(0, 100_000).Map(func(n int) int {
		for range 1000 {
			n = n*31 + 7
		}
		return os.Getpid()
	}).Filter(func(pid int) bool { return pid != session }).Count()`
	h, cache := newHome(t), "RENOIR_CACHE="+t.TempDir()
	for _, c := range []struct {
		mode string
		env  []string
	}{
		{"native", nil},
		{"native", []string{"PATH="}},
		{"auto", []string{"PATH="}},
	} {
		cmd := h.command(t, "-mode", c.mode, "-e", "session := os.Getpid()", "-e", job)
		cmd.Env = append(append(cmd.Env, cache), c.env...)
		expectRun(t, cmd, 0, "100,?000\n", "(note: [^\n]*compiled[^\n]*\n)?")
	}
}
