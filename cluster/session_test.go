package cluster_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A session is a process that runs the cells which a test sends it.
type session struct {
	*process
	sent int
}

func (m machine) startSession(t testing.TB, args ...string) *session {
	t.Helper()
	return &session{process: m.start(t, "session", append([]string{"-cores", "2"}, args...)...)}
}

// joinSession starts a session on a machine of its own, and has it wait for the peers.
func joinSession(t testing.TB, mode, keyFile string, peers []peer) *session {
	t.Helper()
	needToolchain(t, mode)
	return newMachine(t).startSession(t, joinFlags(mode, keyFile, peers)...)
}

func joinFlags(mode, keyFile string, peers []peer) []string {
	return []string{
		"-mode", mode, "-key-file", keyFile, "-join", peers[0].address, "-wait-peers", strconv.Itoa(len(peers)),
	}
}

func needToolchain(t testing.TB, mode string) {
	t.Helper()
	if mode == "interpret" {
		return
	}
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("compiling jobs needs the go command")
	}
	firstBuild.Do(func() {
		newMachine(t).startSession(t, "-mode", "native").run("renoir.Range(0, 1).Map(strconv.Itoa).Count()").want("1")
	})
}

// firstBuild keeps parallel tests from each compiling the engine into a cold cache.
var firstBuild sync.Once

func inBothModes(t *testing.T, test func(t *testing.T, mode string)) {
	t.Parallel()
	for _, mode := range []string{"interpret", "native"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, mode)
		})
	}
}

// send starts a cell, given as for Sprintf if there are arguments.
func (s *session) send(cell string, args ...any) {
	s.t.Helper()
	if len(args) > 0 {
		cell = fmt.Sprintf(cell, args...)
	}
	s.sent++
	if err := json.NewEncoder(s.stdin).Encode(cell); err != nil {
		s.t.Fatal(err)
	}
}

// An outcome is what a cell has written, without the last line's end. Its notes and its error are in stderr.
type outcome struct {
	t              testing.TB
	stdout, stderr string
}

// outcome waits for the end of the latest cell.
func (s *session) outcome() outcome {
	s.t.Helper()
	part := func(output *transcript) string {
		ended := func() bool { return strings.Count(output.String(), endOfCell) >= s.sent }
		eventually(s.t, func() bool { return ended() || !s.running() },
			func() string { return "the cell does not end" })
		if !ended() {
			s.t.Fatal("the session has died")
		}
		return strings.TrimSuffix(strings.Split(output.String(), endOfCell)[s.sent-1], "\n")
	}
	return outcome{s.t, part(&s.stdout), part(&s.stderr)}
}

func (s *session) run(cell string, args ...any) outcome {
	s.t.Helper()
	s.send(cell, args...)
	return s.outcome()
}

// want checks standard output, and that standard error has a line for each pattern and no others.
// The source line, caret and callers of an error do not count.
func (o outcome) want(stdout string, stderr ...string) {
	o.t.Helper()
	if o.stdout != stdout {
		o.t.Errorf("the cell printed\n%s\nand not\n%s", o.stdout, stdout)
	}
	o.wantStderr(stderr...)
}

func (o outcome) wantStderr(patterns ...string) {
	o.t.Helper()
	got := regexp.MustCompile(`\n(\t|called from ).*`).ReplaceAllString(o.stderr, "")
	want := "^.*" + strings.Join(patterns, ".*\n.*") + ".*$"
	if !regexp.MustCompile(want).MatchString(got) || (got == "") != (patterns == nil) {
		o.t.Errorf("the cell's notes and error are\n%s\nand not like\n%s", got, strings.Join(patterns, "\n"))
	}
}

func (p *process) pid() int { return p.cmd.Process.Pid }

// stored lists the files that a peer holds for sessions.
func (p peer) stored() (paths []string) {
	_ = filepath.WalkDir(p.machine.temporary, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "lock" {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
