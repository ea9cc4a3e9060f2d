package cluster_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/renoir-go/renoir/cluster"
)

// timeout bounds every wait, so that a hang fails. It is no measure of speed.
const timeout = 90 * time.Second

func eventually(t testing.TB, holds func() bool, otherwise func() string) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(otherwise())
		}
	}
}

// A transcript collects a process's output while the test reads it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// A machine says where a process runs. Each has its own folders.
type machine struct {
	namespace string // of the network; empty for the test's own
	folder    string // the working folder
	temporary string
	env       []string
	// etc holds files that take the place of those in /etc, by name. It needs a namespace.
	etc map[string]string
}

func newMachine(t testing.TB) machine {
	return machine{folder: t.TempDir(), temporary: t.TempDir()}
}

// write makes a file in the working folder, and returns its path.
func (m machine) write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(m.folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type process struct {
	t              testing.TB
	machine        machine
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr transcript
	exited         chan struct{}
}

func (m machine) start(t testing.TB, role string, args ...string) *process {
	t.Helper()
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := &process{t: t, machine: m, cmd: exec.Command(executable, args...), exited: make(chan struct{})}
	if m.namespace != "" {
		script := `exec "$0" "$@"`
		for name, content := range m.etc { // ip has given the process mounts of its own
			script = fmt.Sprintf("/bin/mount --bind %q /etc/%s && %s", m.write(t, name, content), name, script)
		}
		inside := []string{"netns", "exec", m.namespace, "/bin/sh", "-c", script, executable}
		p.cmd = exec.Command("ip", append(inside, args...)...)
	}
	p.cmd.Dir = m.folder
	p.cmd.Env = append(os.Environ(), roleVariable+"="+role, "RENOIR_TMPDIR="+m.temporary, "RENOIR_CLUSTER_KEY=")
	p.cmd.Env = append(p.cmd.Env, m.env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.stdin, err = p.cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // also waits for any children that share its output
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Errorf("the %s has a data race", role)
		}
		if t.Failed() {
			t.Logf("%s %s:\n%s%s", role, strings.Join(args, " "), &p.stdout, &p.stderr)
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// await returns the submatches of pattern once it appears in output.
func (p *process) await(output *transcript, pattern string) []string {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	complaint := func() string { return "no output matches " + pattern }
	eventually(p.t, func() bool { return !p.running() || expression.MatchString(output.String()) }, complaint)
	match := expression.FindStringSubmatch(output.String())
	if match == nil {
		p.t.Fatal(complaint())
	}
	return match
}

func (p *process) exitStatus() int {
	p.t.Helper()
	eventually(p.t, func() bool { return !p.running() },
		func() string { return "a process, or a child of it, did not exit" })
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) kill() {
	p.t.Helper()
	_ = p.cmd.Process.Kill()
	p.exitStatus()
}

func newKeyFile(t testing.TB) string {
	t.Helper()
	var key bytes.Buffer
	if status := cluster.KeygenCommand(nil, &key, os.Stderr); status != 0 {
		t.Fatalf("keygen: status %d", status)
	}
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, key.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type peer struct {
	*process
	address string
}

// launchPeer starts a peer on a free port of loopback, unless args say otherwise.
// It has no Go on its PATH, as no peer needs one.
func (m machine) launchPeer(t testing.TB, keyFile, name string, args ...string) *process {
	t.Helper()
	m.env = append(m.env, "PATH="+m.folder, "GOROOT=")
	return m.start(t, "peer",
		append([]string{"-key-file", keyFile, "-name", name, "-cores", "2", "-listen", "127.0.0.1:0"}, args...)...)
}

func (m machine) startPeer(t testing.TB, keyFile, name string, args ...string) peer {
	t.Helper()
	p := m.launchPeer(t, keyFile, name, args...)
	return peer{p, p.await(&p.stderr, `is listening on (\S+)`)[1]}
}

// startCluster starts peers that have joined the first, each on a machine of its own.
func startCluster(t testing.TB, names ...string) (keyFile string, peers []peer) {
	t.Helper()
	keyFile = newKeyFile(t)
	var join []string
	for _, name := range names {
		peers = append(peers, newMachine(t).startPeer(t, keyFile, name, join...))
		join = []string{"-join", peers[0].address}
	}
	return keyFile, peers
}
