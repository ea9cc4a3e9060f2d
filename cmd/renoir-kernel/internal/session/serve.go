package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/rpc"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/renoir-go/renoir/internal/view"
)

// closeTimeout is how long the session's process may take to clean up.
const closeTimeout = 2 * time.Second

// realFiles keeps the collector from closing the process's standard files once
// they are replaced. Go's runtime reports a crash on the real standard error.
var realFiles []*os.File

// Interpreter is the session itself. Its methods are called one at a time.
type Interpreter interface {
	Run(context.Context, Cell) error
	Complete(Query) Completion
	// Inspect returns "" if it has nothing to say.
	Inspect(Query) string
	// Cells returns what %save would write now.
	Cells() []string
	// Remember takes the Cells of an earlier session that died.
	Remember(cells []string)
	Close() error
}

// Serve is the whole life of a process that a Supervisor started. It returns
// when the kernel lets go of it, or dies.
func Serve(open func(view.Output) (Interpreter, error)) error {
	files, err := inherited()
	if err != nil {
		return fmt.Errorf("only the kernel can start a session: %w", err)
	}
	// If the kernel is killed, this process must live long enough to clean up.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGPIPE)
	if scratch := os.Getenv(scratchVariable); strings.HasPrefix(filepath.Base(scratch), scratchPrefix) {
		defer os.RemoveAll(scratch)
	}
	realFiles = append(realFiles, os.Stdin, os.Stdout, os.Stderr)
	os.Stderr = files[stderrFile]
	log.SetOutput(os.Stderr)

	kernel := rpc.NewClient(duplex{files[answersFile], files[callsFile]})
	s := &service{kernel: kernel, open: open}
	if s.stdin, err = replaceStdin(); err != nil {
		return err
	}
	server := rpc.NewServer()
	if err := server.RegisterName("Session", s); err != nil {
		return err
	}
	// ServeConn waits for calls in progress, so it cannot tell when the kernel has gone.
	requests := &watchedReader{ReadCloser: files[requestsFile], ended: make(chan struct{})}
	go server.ServeConn(duplex{requests, files[repliesFile]})
	<-requests.ended

	closed := make(chan error, 1)
	go func() { closed <- s.close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(closeTimeout):
		return errors.New("the session did not stop in time")
	}
}

type watchedReader struct {
	io.ReadCloser
	once  sync.Once
	ended chan struct{}
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if err != nil {
		w.once.Do(func() { close(w.ended) })
	}
	return n, err
}

// service has the methods that the kernel calls. None but Interrupt is called
// before Open has succeeded.
type service struct {
	kernel *rpc.Client
	open   func(view.Output) (Interpreter, error)

	busy        sync.Mutex // held while the interpreter is in use
	interpreter Interpreter
	stdin       *stdin
	kept        []string // the interpreter's Cells, as the kernel has them

	mu          sync.Mutex
	running     int
	cancel      context.CancelFunc // of the running cell
	interrupted int
}

func (s *service) Open(earlier []string, _ *Nothing) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	interpreter, err := s.open(&notebook{kernel: s.kernel, prints: os.Stdout})
	if err != nil {
		return err
	}
	if len(earlier) > 0 {
		interpreter.Remember(earlier)
	}
	s.interpreter, s.kept = interpreter, earlier
	return nil
}

func (s *service) Run(args RunArgs, reply *RunReply) (err error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	if s.stdin.ended.Load() {
		if s.stdin, err = replaceStdin(); err != nil {
			return err
		}
	}
	ctx := s.begin(args.Number)
	stopAnswering := s.stdin.answer(func() InputReply {
		var input InputReply
		if s.kernel.Call("Kernel.Input", args.Number, &input) != nil {
			return InputReply{Abandoned: true}
		}
		return input
	})
	failure := s.interpreter.Run(ctx, args.Cell)
	s.end()
	stopAnswering(ctx.Err() != nil)

	kept := s.interpreter.Cells()
	for reply.Unchanged < min(len(kept), len(s.kept)) && kept[reply.Unchanged] == s.kept[reply.Unchanged] {
		reply.Unchanged++
	}
	reply.Added, s.kept = kept[reply.Unchanged:], kept
	if failure != nil {
		reply.Failure = &Failure{Kind: CellError, Message: failure.Error()}
		if ctx.Err() != nil {
			reply.Failure.Kind = Interrupted
		}
	}
	return nil
}

func (s *service) begin(cell int) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	s.running = cell
	if s.interrupted == cell {
		s.cancel()
	}
	return ctx
}

// end leaves the cell's context alive, for the goroutines that it started.
func (s *service) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel = nil
}

func (s *service) Interrupt(cell int, _ *Nothing) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupted = max(s.interrupted, cell)
	if s.cancel != nil && s.running == cell {
		s.cancel()
	}
	return nil
}

func (s *service) Complete(q Query, reply *Completion) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	*reply = s.interpreter.Complete(q)
	return nil
}

func (s *service) Inspect(q Query, reply *string) error {
	s.busy.Lock()
	defer s.busy.Unlock()
	*reply = s.interpreter.Inspect(q)
	return nil
}

// close keeps the busy lock, so that no late call reaches a closed interpreter.
func (s *service) close() error {
	s.mu.Lock()
	if s.cancel != nil {
		s.cancel()
	}
	s.mu.Unlock()
	s.busy.Lock()
	if s.interpreter == nil {
		return nil
	}
	return s.interpreter.Close()
}
