//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (u *user) sessionProcess() int {
	u.enter(`fmt.Println("pid", os.Getpid())`, "")
	pid, _ := strconv.Atoi(u.seeMatch(`pid (\d+)\n\[\d+\]> ‸$`)[1])
	return pid
}

func inState(statFile, state string) bool {
	stat, _ := os.ReadFile(statFile)
	return strings.Contains(string(stat), ") "+state+" ")
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the session's process has ended", func() bool {
		unreaped := inState("/proc/"+strconv.Itoa(pid)+"/stat", "Z")
		return unreaped || syscall.Kill(pid, 0) != nil
	})
}

func TestDeathKeepsTheCells(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	u := sitDown(t, h, 200)
	u.enter("answer := 42", "")
	u.press(fatalCell + "\r")
	u.seeMatch(`\nlast words\ncell 2:1:57: the session died: sync: unlock of unlocked mutex\n.*\n.*\n%save .*\n\[3\]> ‸$`)
	u.enter("answer++", "^")

	if err := syscall.Kill(u.sessionProcess(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	u.seeMatch(`(?s)the session died: its process was killed, perhaps .*\[5\]> ‸$`)
	u.enter("%save kept.cells", "")
	u.enter("%load kept.cells", "")
	u.enter("answer", "\n42")
	if saved, _ := os.ReadFile(filepath.Join(h.work, "kept.cells")); !strings.Contains(string(saved), "// "+fatalCell) {
		t.Errorf("the fatal cell is not among\n%s", saved)
	}
	u.leave()
}

func TestASecondCtrlCEndsAStuckSession(t *testing.T) {
	t.Parallel()
	u := sitDown(t, newHome(t), 200)
	pid := u.sessionProcess()
	u.pressAndSee("fmt.Println(6 * 7); select {}\r", "\n42\n‸")
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	eventually(t, "all its threads have stopped", func() bool {
		threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/stat")
		if len(threads) == 0 {
			_ = syscall.Kill(pid, syscall.SIGCONT)
			t.Skip("there is no /proc to tell when a process has stopped")
		}
		return !slices.ContainsFunc(threads, func(stat string) bool { return !inState(stat, "T") })
	})
	u.press(ctrlC + ctrlC)
	u.seeMatch("Press Ctrl-C again")
	u.press(ctrlC)
	u.seeMatch(`(?s)because the cell did not stop.*\[3\]> ‸$`)
}

// newHome checks for temporary files.
func TestNothingOutlivesTheProgram(t *testing.T) {
	for name, end := range map[string]func(*user) error{
		"killed":          func(u *user) error { return u.cmd.Process.Kill() },
		"terminated":      func(u *user) error { return u.cmd.Process.Signal(syscall.SIGTERM) },
		"terminal closed": func(u *user) error { return u.keys.Close() },
	} {
		for state, keys := range map[string]string{"idle": "", "busy": "fmt.Println(6 * 7); for {}\r"} {
			t.Run(name+" when "+state, func(t *testing.T) {
				t.Parallel()
				u := sitDown(t, newHome(t), 100)
				u.enter("cached := renoir.Range(0, 1000).Cache()", "")
				pid := u.sessionProcess()
				if keys != "" {
					u.pressAndSee(keys, "\n42\n‸")
				}
				if err := end(u); err != nil {
					t.Fatal(err)
				}
				awaitEnd(t, pid)
				awaitEnd(t, u.cmd.Process.Pid)
			})
		}
	}
}

// startScript returns once the script has printed a line.
func startScript(t *testing.T, args ...string) (*exec.Cmd, *bufio.Scanner, func() error) {
	cmd := newHome(t).command(t, args...)
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	lines.Scan()
	return cmd, lines, out.Close
}

func TestAnInterruptFailsAScriptsCell(t *testing.T) {
	t.Parallel()
	cmd, lines, _ := startScript(t, "-keep-going", "-e", cells("x := 42; fmt.Println(); for {}", "x"))
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	lines.Scan()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || lines.Text() != "42" {
		t.Errorf("got %v after %q", err, lines.Text())
	}
}

func TestAScriptEndsWithItsReader(t *testing.T) {
	t.Parallel()
	cmd, _, stopReading := startScript(t, "-keep-going", "-e", "for { fmt.Println() }")
	if err := stopReading(); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGPIPE) {
		t.Errorf("got %v", err)
	}
}
