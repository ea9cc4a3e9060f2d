package session

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"strings"
	"time"
)

// lastWordsTimeout bounds the wait for a dead process's standard error, which
// one of its children may hold open.
const lastWordsTimeout = time.Second

// scratchVariable names the folder for a session's temporary files, which is
// removed however the session ends.
const (
	scratchVariable = "RENOIR_TMPDIR"
	scratchPrefix   = "renoir-kernel-"
)

// process is the kernel's end of one session.
type process struct {
	cmd      *exec.Cmd
	session  *rpc.Client
	requests *os.File
	cells    int

	opened  chan struct{}
	openErr error

	exited chan struct{}
	cause  string // of its death; set before exited is closed
}

// start runs the program and has it open a session, without waiting for that.
func (s *Supervisor) start() (*process, error) {
	var theirs, ours [inheritedFiles]*os.File
	defer closeAll(theirs[:stderrFile])
	var errs [stderrFile]error
	theirs[requestsFile], ours[requestsFile], errs[0] = os.Pipe()
	ours[repliesFile], theirs[repliesFile], errs[1] = os.Pipe()
	ours[callsFile], theirs[callsFile], errs[2] = os.Pipe()
	theirs[answersFile], ours[answersFile], errs[3] = os.Pipe()
	theirs[stderrFile] = s.stderr.writer

	scratch, err := os.MkdirTemp("", scratchPrefix)
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Env = append(os.Environ(), scratchVariable+"="+scratch)
	runtimeText, runtimeWriter := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.stdout.writer, runtimeWriter, lastWordsTimeout
	if err = errors.Join(err, errors.Join(errs[:]...)); err == nil {
		bequeath(cmd, theirs[:])
		err = cmd.Start()
	}
	if err != nil {
		closeAll(ours[:stderrFile])
		_ = os.RemoveAll(scratch)
		return nil, err
	}

	p := &process{
		cmd:      cmd,
		session:  rpc.NewClient(duplex{ours[repliesFile], ours[requestsFile]}),
		requests: ours[requestsFile],
		opened:   make(chan struct{}),
		exited:   make(chan struct{}),
	}
	go s.server.ServeConn(duplex{ours[callsFile], ours[answersFile]})
	go func(earlier []string) {
		defer close(p.opened)
		p.openErr = p.session.Call("Session.Open", earlier, &Nothing{})
	}(s.succeeded)

	words := make(chan string)
	go func() { words <- lastWords(io.TeeReader(runtimeText, s.log)) }()
	go func() {
		defer close(p.exited)
		_ = cmd.Wait()
		killTree(cmd.Process)
		_ = runtimeWriter.Close()
		p.cause = explainDeath(<-words, cmd.ProcessState.String())
		_ = os.RemoveAll(scratch)
	}()
	return p, nil
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// stop asks the process to end, then insists.
func (p *process) stop() {
	_ = p.requests.Close()
	select {
	case <-p.exited:
	case <-time.After(closeTimeout):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

// lastWords finds the line in which Go's runtime says why it gave up.
func lastWords(r io.Reader) string {
	defer func() { _, _ = io.Copy(io.Discard, r) }()
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if line := lines.Text(); strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
			return line
		}
	}
	return ""
}

func explainDeath(words, status string) string {
	switch {
	case strings.Contains(words, "concurrent map"):
		return words + " (goroutines that share a map need a lock)"
	case words != "":
		return words
	case status == "signal: killed":
		return "its process was killed, perhaps by the system for using too much memory"
	}
	return fmt.Sprintf("its process ended (%s)", status)
}
