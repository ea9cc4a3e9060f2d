package engine

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/internal/linkage"
)

// Version identifies this engine. Hosts work together only if theirs are equal.
func Version() string { return version() }

// Hosts exchange plans and batches in formats that any change to a job's sources
// may alter, so those are the version. Batches travel as they lie in memory.
var version = sync.OnceValue(func() string {
	v := fmt.Sprintf("%d.%.10s", remote.Revision, build.EngineDigest())
	if strconv.IntSize != 64 || binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		v += " for " + runtime.GOARCH
	}
	return v
})

// A PeerService runs other hosts' jobs on this machine, each in a child process.
type PeerService struct{ service *remote.Service }

// NewPeerService starts a peer's service. Batches for other peers leave through dialer.
// Its jobs share the memory budget, or half of what the machine has if that is 0.
func NewPeerService(dialer Dialer, budget Size) (*PeerService, error) {
	service, err := remote.NewService(dialer, interpreterCommand, budget)
	if err != nil {
		return nil, err
	}
	return &PeerService{service}, nil
}

// Serve handles a stream that a session or another peer has dialled, until it ends.
func (s *PeerService) Serve(stream io.ReadWriteCloser) { s.service.Serve(stream) }

// Close stops every job and removes what the service has stored.
func (s *PeerService) Close() error { return s.service.Close() }

const interpreterVariable = "RENOIR_JOB_INTERPRETER"

func interpreterCommand() *exec.Cmd {
	path, err := os.Executable()
	cmd := &exec.Cmd{Path: path, Args: []string{path}, Err: err, Env: append(os.Environ(), interpreterVariable+"=1")}
	const running = "/proc/self/exe" // still this version, if an upgrade has replaced the file
	if now, err := os.Stat(running); err == nil {
		if onDisk, err := os.Stat(path); err != nil || !os.SameFile(now, onDisk) {
			cmd.Path = running
		}
	}
	return cmd
}

// RunChildRole returns at once, unless a [PeerService] started this process to
// interpret a job. Then it calls interpreter, runs the job, and exits.
// A program that serves as a peer calls it first thing in main.
func RunChildRole(interpreter func() (linkage.Code, Cells, error)) {
	if os.Getenv(interpreterVariable) == "" {
		return
	}
	os.Unsetenv(interpreterVariable)
	code, cells, err := interpreter()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fatal error:", err)
		os.Exit(1)
	}
	os.Exit(host.ServeParent(job.Interpreter(code, cells)))
}
