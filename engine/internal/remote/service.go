package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/memory"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/internal/common/tempdir"
	"github.com/renoir-go/renoir/internal/scratch"
)

// piecesLimit bounds the programs and captured values that a peer keeps for one session between jobs.
const piecesLimit = 2 << 30

// A Service runs sessions' jobs on this machine.
type Service struct {
	dialer      Dialer
	interpreter func() *exec.Cmd
	folder      *scratch.Folder
	memory      memory.Pool

	life    context.Context
	stop    context.CancelFunc
	serving sync.WaitGroup

	mu         sync.Mutex
	workspaces map[string]*workspace // by attachment
	jobs       map[string]*job
}

// A workspace is all that the peer holds of one session.
type workspace struct {
	folder string
	store  string // for partitions; named after the attachment
	pieces *pieceStore
	life   context.Context
	jobs   sync.WaitGroup
}

// NewService takes a function that describes a process which interprets a bundle, and the memory budget or 0.
func NewService(dialer Dialer, interpreter func() *exec.Cmd, budget state.Size) (*Service, error) {
	folder := &scratch.Folder{Prefix: "renoir-peer-"}
	folder.RemoveAbandoned()
	if _, err := folder.Path(); err != nil {
		return nil, fmt.Errorf("cannot make the peer's temporary folder: %w", err)
	}
	s := &Service{
		dialer: dialer, interpreter: interpreter, folder: folder,
		workspaces: map[string]*workspace{}, jobs: map[string]*job{},
	}
	s.memory.Resize(budget)
	s.life, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// Close stops every job and removes every workspace.
func (s *Service) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.serving.Wait()
	s.folder.Close()
	return nil
}

// Serve handles a stream until it ends, and closes it.
func (s *Service) Serve(stream io.ReadWriteCloser) {
	ch := newChannel(stream)
	defer ch.close()
	s.mu.Lock()
	open := s.life.Err() == nil
	if open {
		s.serving.Add(1)
		defer s.serving.Done()
	}
	s.mu.Unlock()
	if !open {
		return
	}
	defer context.AfterFunc(s.life, func() { _ = stream.Close() })()

	o, err := receive[opening](ch)
	switch {
	case err != nil:
	case o.Purpose == toAttach:
		err = s.attach(ch, o.Attachment)
	case o.Purpose == toRunJob:
		err = s.runJob(ch, o)
	case o.Purpose == toTie:
		s.acceptTie(ch, o)
	}
	if err != nil {
		_ = ch.out.Send(control(notice{Subject: refused, Text: err.Error()}))
		ch.out.Close() // lets the notice out
	}
}

func (s *Service) attach(ch *channel, name string) error {
	folder, err := s.folder.MakeInside("session-")
	if err != nil {
		return fmt.Errorf("it cannot store the session's data: %w", err)
	}
	defer os.RemoveAll(folder)
	store := filepath.Join(folder, filepath.Base(name))
	if err := os.Mkdir(store, 0o700); err != nil {
		return fmt.Errorf("it cannot store the session's data: %w", err)
	}
	life, end := context.WithCancel(s.life)
	w := &workspace{folder: folder, store: store, pieces: newPieceStore(folder, piecesLimit), life: life}
	s.mu.Lock()
	s.workspaces[name] = w
	s.mu.Unlock()

	_ = ch.out.Send(control(notice{Subject: ready}))
	for n, err := receive[notice](ch); err == nil; n, err = receive[notice](ch) {
		if n.Subject == release && filepath.IsLocal(n.Text) {
			_ = os.RemoveAll(filepath.Join(store, n.Text))
		}
	}

	s.mu.Lock()
	delete(s.workspaces, name)
	s.mu.Unlock()
	end()
	w.jobs.Wait()
	return nil
}

func (s *Service) runJob(ch *channel, o opening) error {
	s.mu.Lock()
	w := s.workspaces[o.Attachment]
	if w == nil || s.jobs[o.Job] != nil {
		s.mu.Unlock()
		return errors.New("it has dropped this session")
	}
	j := newJob(s.dialer, w, ch, o)
	s.jobs[o.Job] = j
	w.jobs.Add(1)
	s.mu.Unlock()
	defer w.jobs.Done()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.jobs, o.Job)
	}()
	defer j.untie()
	defer context.AfterFunc(w.life, func() { _ = ch.stream.Close() })()

	cmd := s.interpreter()
	if o.Program != nil {
		release, err := j.fetchProgram()
		defer release()
		if err != nil {
			return fmt.Errorf("it cannot store the job's program: %w", err)
		}
		cmd = exec.Command(w.pieces.Path(*o.Program))
	}
	scratch, err := os.MkdirTemp(w.folder, "job-")
	if err != nil {
		return fmt.Errorf("it cannot store the job's data: %w", err)
	}
	defer os.RemoveAll(scratch)
	cmd.Dir = o.Folder
	cmd.Env = append(cmd.Environ(), tempdir.Variable+"="+scratch, flow.StoreVariable+"="+w.store)
	if !canEnter(o.Folder) {
		// It lies outside the peer's own folder, so that what closures write there outlasts the session and the peer.
		cmd.Dir, err = os.MkdirTemp(os.Getenv(tempdir.Variable), "renoir-files-")
		if err != nil {
			return fmt.Errorf("it cannot make a working folder for the job: %w", err)
		}
		defer os.Remove(cmd.Dir) // if it is empty
		cmd.Env = append(cmd.Env, host.OwnFolderVariable+"="+o.Peers[o.Host].Name)
	}
	return j.run(cmd, &s.memory)
}

func canEnter(folder string) bool {
	_, err := os.Stat(folder + "/.")
	return err == nil && filepath.IsAbs(folder)
}

func (s *Service) acceptTie(ch *channel, o opening) {
	s.mu.Lock()
	j := s.jobs[o.Job]
	s.mu.Unlock()
	if j != nil { // otherwise it has ended already
		j.acceptTie(o.Host, ch)
	}
}
