//go:build unix

package cluster_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func sendSignal(t testing.TB, pid int, name string) {
	t.Helper()
	if err := syscall.Kill(pid, unix.SignalNum("SIG"+name)); err != nil {
		t.Fatal(err)
	}
}

func awaitExit(t testing.TB, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, func() bool {
			// In a container, there may be nobody to reap an orphan.
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "zombie")
		}, func() string { return fmt.Sprintf("job process %d goes on", pid) })
	}
}

// awaitProcesses waits until the running cell has printed so many lines like "process 123".
func (s *session) awaitProcesses(count int) (pids []int) {
	s.t.Helper()
	line := regexp.MustCompile(`process (\d+)\n`)
	var matches [][]string
	eventually(s.t, func() bool {
		cells := strings.Split(s.stdout.String(), endOfCell)
		if len(cells) > s.sent || !s.running() {
			s.t.Fatal("the cell has ended too soon")
		}
		if len(cells) == s.sent {
			matches = line.FindAllStringSubmatch(cells[s.sent-1], -1)
		}
		return len(matches) >= count
	}, func() string { return "the job's processes do not show" })
	for _, match := range matches {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}
