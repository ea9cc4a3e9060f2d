//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/kerneltest"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
)

// running is the real program with a client. It listens on ipc, where no other
// test can take its ports.
type running struct {
	*kerneltest.Client
	t         *testing.T
	cmd       *exec.Cmd
	temporary string
}

func start(t *testing.T, environment ...string) *running {
	t.Helper()
	folder, err := os.MkdirTemp("", "k") // t.TempDir is too long for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	connection := protocol.Connection{
		Transport: "ipc", IP: filepath.Join(folder, "s"), Key: kerneltest.Key, SignatureScheme: "hmac-sha256",
		ShellPort: 1, ControlPort: 2, StdinPort: 3, IOPubPort: 4, HeartbeatPort: 5,
	}
	text, err := json.Marshal(connection)
	must(t, err)
	file := filepath.Join(folder, "connection.json")
	must(t, os.WriteFile(file, text, 0o600))

	k := &running{t: t, cmd: exec.Command(program(t), "run", file, "-mode", "interpret"), temporary: t.TempDir()}
	k.cmd.Env = append(append(os.Environ(), "TMPDIR="+k.temporary), environment...)
	k.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, k.cmd.Start())
	t.Cleanup(func() {
		_ = k.cmd.Process.Signal(syscall.SIGTERM)
		_ = k.cmd.Wait()
	})
	socket := func(port int) net.Addr { return &net.UnixAddr{Net: "unix", Name: fmt.Sprint(connection.IP, "-", port)} }
	k.Client = kerneltest.Connect(t,
		kerneltest.Addresses{Shell: socket(1), Control: socket(2), Stdin: socket(3), IOPub: socket(4)})
	return k
}

func (k *running) expect(e kerneltest.Execution, status string, parts ...string) {
	k.t.Helper()
	page := e.Page()
	for _, part := range parts {
		if !strings.Contains(page, part) {
			k.t.Errorf("%q is missing from\n%.2000s", part, page)
		}
	}
	if e.Status() != status {
		k.t.Errorf("the status is %s, want %s\n%.2000s", e.Status(), status, page)
	}
}

func (k *running) expectNothingLeft() {
	k.t.Helper()
	kerneltest.Eventually(k.t, "the session's temporary files are gone", func() bool {
		left, err := os.ReadDir(k.temporary)
		return err == nil && len(left) == 0
	})
}

const slowLoop = `states, _ := renoir.Range(0, 4).Replay(rounds, 0,
	func(s *renoir.Stream, _ *int) *renoir.Stream { return s },
	func(delta *int, n int) { *delta += n },
	func(state *int, delta int) { *state += delta },
	func(*int) bool { time.Sleep(50 * time.Millisecond); return true })
states`

func TestLoopDrawsItselfInPlace(t *testing.T) {
	t.Parallel()
	k := start(t)
	e := k.Execute("rounds := 20\n" + slowLoop)
	k.expect(e, "ok", "120")
	counts := map[string]int{}
	for _, m := range e.Outputs {
		if strings.Contains(m.Text("data", "text/html"), `role="table"`) {
			counts[m.Type]++
		}
		if m.Text("data", "image/png") != "" {
			counts["curves as "+m.Type]++
		}
	}
	// At the end, the curves take the place of the live table, and the last table follows them.
	if counts["display_data"] != 2 || counts["update_display_data"] < 2 ||
		counts["curves as update_display_data"] != 1 {
		t.Errorf("the tables came as %v", counts)
	}
}

func TestInterruptStopsTheJobAndKeepsTheVariables(t *testing.T) {
	t.Parallel()
	k := start(t)
	for _, interrupt := range []func(){
		func() { k.Control.Call("interrupt_request", nil) },
		func() { must(t, syscall.Kill(-k.cmd.Process.Pid, syscall.SIGINT)) },
	} {
		id := k.Start("rounds := 1234567\n" + slowLoop)
		k.Await(id, "update_display_data")
		interrupt()
		k.expect(k.Finish(id), "error", "interrupted")
		k.expect(k.Execute("fmt.Print(rounds)"), "ok", "1234567")
	}
}

func TestCellsReadInput(t *testing.T) {
	t.Parallel()
	k := start(t)
	const code = "line, err := bufio.NewReader(os.Stdin).ReadString('\\n')\nfmt.Printf(\"%q %v\", line, err)"
	id := k.Start(code)
	k.Stdin.Reply(id)
	k.Control.Call("interrupt_request", nil)
	k.expect(k.Finish(id), "error", "interrupted")

	id = k.Start(code)
	k.Stdin.Reply(id)
	k.Stdin.Send("input_reply", kerneltest.Object{"value": "yes"})
	k.expect(k.Finish(id), "ok", `"yes\n" <nil>`)
}

func TestEveryWayToPrintReachesTheCell(t *testing.T) {
	t.Parallel()
	k := start(t)
	k.expect(k.Execute(`log.Print("by log")
println("by println")
renoir.Range(7, 8).ForEach(func(n int) { fmt.Println("by job", n) })
echo := exec.Command("echo", "by program")
echo.Stdout = os.Stdout
echo.Run()`), "ok", "by log", "by println", "by job 7", "by program")
	k.expect(k.Execute("for i := range 100_000 { fmt.Println(i) }"), "ok", "9999\n[… 89,990 lines", "\n99999\n")
}

func TestSessionThatIsKilledIsReplaced(t *testing.T) {
	t.Parallel()
	k := start(t)
	script := filepath.Join(t.TempDir(), "script.cells")
	must(t, os.WriteFile(script, []byte("loaded := 40"), 0o600))
	k.Execute("%load " + script)
	k.expect(k.Execute("kept := loaded + 2\n%nothing"), "error")
	id := k.Start("fmt.Print(os.Getpid())\ntime.Sleep(time.Hour)")
	pid, err := strconv.Atoi(k.Await(id, "stream").Text("text"))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	k.expect(k.Finish(id), "error", "cell 3:1:1: the session died in this cell: its process was killed")

	saved := filepath.Join(t.TempDir(), "cells.go")
	k.expect(k.Execute("%save "+saved), "ok")
	k.expect(k.Execute("%load "+saved), "ok")
	k.expect(k.Execute("kept"), "ok", "42")
}

func TestKernelEndsWithJupyter(t *testing.T) {
	t.Parallel()
	jupyter := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, jupyter.Start())
	k := start(t, fmt.Sprint("JPY_PARENT_PID=", jupyter.Process.Pid))
	k.Await(k.Start("fmt.Print(1)\nfor {}"), "stream")
	must(t, jupyter.Process.Kill())
	_ = jupyter.Wait()
	must(t, k.cmd.Wait())
	k.expectNothingLeft()
}

func TestSessionEndsWithTheKernel(t *testing.T) {
	t.Parallel()
	k := start(t)
	k.Await(k.Start("for { fmt.Println(1) }"), "stream")
	must(t, k.cmd.Process.Kill())
	k.expectNothingLeft()
}

func TestTemporaryFilesGoWhereTheUserSays(t *testing.T) {
	t.Parallel()
	chosen := t.TempDir()
	k := start(t, "RENOIR_TMPDIR="+chosen)
	k.expect(k.Execute(`fmt.Print(os.Getenv("RENOIR_TMPDIR"))`), "ok", chosen+"/renoir-session-")
	k.expectNothingLeft()
	k.temporary = chosen
	must(t, k.cmd.Process.Signal(syscall.SIGTERM))
	k.expectNothingLeft()
}

func TestFatalErrorNamesItsCellAndLine(t *testing.T) {
	t.Parallel()
	k := start(t)
	k.Execute("func fill(m map[int]int) {\n\tfor {\n\t\tm[0] = 1\n\t}\n}")
	e := k.Execute("m := map[int]int{}\nfor range 4 { go fill(m) }\ntime.Sleep(time.Hour)")
	k.expect(e, "error", "cell 1:3:", "the session died: concurrent map ",
		"sync.Mutex") // Go has two checks; either may fire
}

func TestProgramsReadInput(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells when a program waits for input")
	}
	t.Parallel()
	k := start(t)
	const code = `program := exec.Command("sh", "-c", "read name; echo hello $name.")
program.Stdin, program.Stdout = os.Stdin, os.Stdout
program.Run()`
	id := k.Start(code)
	k.Stdin.Reply(id)
	k.Stdin.Send("input_reply", kerneltest.Object{"value": "world"})
	k.expect(k.Finish(id), "ok", "hello world.")

	id = k.Shell.Send("execute_request", kerneltest.Object{"code": code, "allow_stdin": false})
	k.expect(k.Finish(id), "ok", "hello .")
}

func TestTheSessionGoesOnWithARequiredPackage(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	must(t, os.CopyFS(folder, fstest.MapFS{
		"go.mod": {Data: []byte("module units\n\ngo 1.26\n")},
		"units.go": {
			Data: []byte("package units\n// Dozens counts in twelves.\nfunc Dozens(n int) int { return 12*n }"),
		},
	}))
	k := start(t, "GOPROXY=off", "RENOIR_CACHE="+t.TempDir())
	k.expect(k.Execute("n := 3"), "ok")
	k.expect(k.Execute("%require units => "+folder+"\nunits.Dozens(n)"), "ok", "required units", "36")
	k.expect(k.Execute("%doc units.Dozens\n%sh echo hello"), "ok", "counts in twelves", "hello")
	completion := k.Shell.Call("complete_request", kerneltest.Object{"code": "units.Do", "cursor_pos": 8})
	if matches := fmt.Sprint(completion.Field("matches")); matches != "[Dozens]" {
		t.Errorf("it offers %s", matches)
	}
	id := k.Start(`fmt.Println("begun"); time.Sleep(time.Hour)`)
	k.Await(id, "stream")
	k.Control.Call("interrupt_request", nil)
	k.expect(k.Finish(id), "error", "interrupted")
	k.expect(k.Execute("n"), "ok", "3")
	must(t, k.cmd.Process.Signal(syscall.SIGTERM))
	k.expectNothingLeft()
}
