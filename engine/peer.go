package engine

import (
	"encoding/binary"
	"fmt"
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

// A Peer is another host that runs replicas for this session. Its ID tells one
// run of a peer from the next, and its Address is where other peers reach it.
type Peer = remote.Peer

// A Dialer opens byte streams to peers. At the far end, each is handed to
// [PeerService.Serve].
//
// The engine keeps no time-outs of its own, so reads and writes must fail soon
// after the peer has died or fallen silent. Close must not wait for it.
type Dialer = remote.Dialer

// A Network is a Dialer that also lists the peers which can take a job now.
type Network = job.Network

// SessionName is the host name of the session's own machine. No peer may have it.
const SessionName = job.SessionName

// A PeerService runs other hosts' jobs on this machine, each in a child process.
type PeerService = remote.Service

// NewPeerService starts a peer's service. Batches for other peers leave through dialer.
// Its jobs share the memory budget, or half of what the machine has if that is 0.
func NewPeerService(dialer Dialer, budget Size) (*PeerService, error) {
	return remote.NewService(dialer, interpreterCommand, budget)
}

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
