package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/memory"
	"github.com/renoir-go/renoir/engine/internal/process"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
	"github.com/renoir-go/renoir/internal/common/tempdir"
)

// A job is one process on this peer, and the routes to the job's other hosts.
type job struct {
	opening
	dialer    Dialer
	workspace *workspace
	session   *channel

	started chan struct{}
	toChild *wire.Writer // once started is closed

	ties  map[int]*tie    // by host
	tied  context.Context // ends when the session stops the job
	untie func()

	deployment []Hash // that has been offered
	awaited    []Hash // of those, the ones still to come
	release    func()
}

func newJob(dialer Dialer, w *workspace, session *channel, o opening) *job {
	j := &job{
		opening: o, dialer: dialer, workspace: w, session: session, started: make(chan struct{}),
		ties: map[int]*tie{}, release: func() {},
	}
	j.tied, j.untie = context.WithCancel(w.life)
	for number := range o.Peers {
		if number != o.Host {
			j.ties[number] = newTie(j.tied)
		}
	}
	return j
}

// tell drops its error, since the job meets a broken stream when it reads.
func (j *job) tell(n notice) { _ = j.session.out.Send(control(n)) }

func (j *job) fetchProgram() (release func(), err error) {
	missing, release := j.workspace.pieces.Hold([]Hash{*j.Program})
	if len(missing) == 0 {
		return release, nil
	}
	j.tell(notice{Subject: want, Hashes: missing})
	program, err := j.session.expect(wire.Piece)
	if err != nil {
		return release, err
	}
	return release, j.workspace.pieces.Put(*j.Program, program)
}

// Write passes on the process's standard error.
func (j *job) Write(lines []byte) (int, error) {
	select {
	case <-j.started: // nothing may come before the word that the peer is ready
	case <-j.tied.Done():
	}
	j.tell(notice{Subject: stderr, Text: string(lines)})
	return len(lines), nil
}

// run returns nil when the session's stream has ended.
func (j *job) run(cmd *exec.Cmd, pool *memory.Pool) error {
	child, err := process.Start(cmd, j)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("it cannot start the job process: %w (is that folder mounted noexec? %s names another)",
			err, tempdir.Variable)
	} else if err != nil {
		return fmt.Errorf("it cannot start the job process: %w", err)
	}
	defer context.AfterFunc(j.workspace.life, func() { _ = child.Close() })() // even if it has stopped reading
	j.toChild = wire.NewWriter(child)
	leave := pool.Join(memory.Whole, func(share state.Share) { _ = j.toChild.Send(flow.MemoryFrame(j.Host, share)) })
	defer leave()
	j.tell(notice{Subject: ready})
	close(j.started)

	var routing sync.WaitGroup
	routing.Go(func() { j.routeFromChild(child) })
	if _, err := j.session.in.Peek(1); err == nil {
		for number := range j.ties {
			if number > j.Host {
				routing.Go(func() { j.dialTie(number) })
			}
		}
	}
	j.routeFromSession()
	_ = j.session.stream.Close() // in case a write to it is blocked
	j.untie()
	_ = child.Close()
	j.toChild.Close()
	routing.Wait()
	j.release()
	return nil
}

func (j *job) routeFromSession() {
	forService := func(f wire.Frame) bool { return f.Kind == wire.Control || f.Kind == wire.Piece }
	for in := (&wire.Router{In: j.session.in, Keeps: forService}); ; {
		frame, err := in.Read()
		if err != nil {
			return
		}
		switch {
		case forService(frame):
			if err := j.receiveDeployment(frame); err != nil {
				j.tell(notice{Subject: refused, Text: "it cannot store the job's values: " + err.Error()})
			}
			continue
		case frame.Kind == wire.Stop:
			j.untie() // or the last report could wait behind batches for a frozen peer
		}
		_ = j.toChild.Send(frame) // a process that has ended is reported by its reader
	}
}

// receiveDeployment takes an offer and then the missing pieces, and deploys when it has all.
func (j *job) receiveDeployment(frame wire.Frame) error {
	message, whole, err := j.session.assembler.Add(frame)
	if !whole {
		return err
	}
	pieces := j.workspace.pieces
	switch {
	case message.Kind == wire.Control && j.deployment == nil:
		n, err := flow.Decode[notice](message.Payload)
		if err != nil {
			return err
		}
		j.deployment = n.Hashes
		j.awaited, j.release = pieces.Hold(n.Hashes)
		j.tell(notice{Subject: want, Hashes: j.awaited})
	case message.Kind == wire.Piece && len(j.awaited) > 0:
		if err := pieces.Put(j.awaited[0], message.Payload); err != nil {
			return err
		}
		j.awaited = j.awaited[1:]
	default:
		return errors.New("a piece came that was not asked for")
	}
	if len(j.awaited) > 0 {
		return nil
	}
	for i, hash := range j.deployment {
		piece, err := os.ReadFile(pieces.Path(hash))
		if err != nil {
			return err
		}
		_ = j.toChild.Send(wire.Frame{Kind: wire.Deploy, To: j.Host, More: i < len(j.deployment)-1, Payload: piece})
	}
	return nil
}

func (j *job) routeFromChild(child *process.Process) {
	_ = forward(bufio.NewReaderSize(child, 64<<10), func(to int) *wire.Writer {
		if t := j.ties[to]; t != nil {
			return t.out
		}
		return j.session.out
	})
	how := child.Cause()
	if child.Frozen() { // unlike a crash, that need not happen on another host
		j.tell(notice{Subject: refused, Text: "its job process " + how})
		return
	}
	// A machine that shuts down kills processes in any order. If this peer is
	// next, the session should see a lost peer, and not a job that has failed.
	select {
	case <-j.tied.Done():
	case <-time.After(250 * time.Millisecond):
	}
	j.tell(notice{Subject: exited, Text: how, Trace: child.Trace()})
}

// forward passes on frames until in fails. Those whose way is broken are dropped.
func forward(in io.Reader, route func(to int) *wire.Writer) error {
	for router := (&wire.Router{In: in}); ; {
		frame, err := router.Read()
		if err != nil {
			return err
		}
		_ = route(frame.To).Send(frame)
	}
}
