package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/memory"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/scratch"
)

// Cells ties the engine's calls and goroutines to the session's cells.
type Cells interface {
	// Context belongs to the calling goroutine's cell, and ends when that is interrupted.
	Context() context.Context
	// Caller says where in a cell the calling goroutine's call of the engine stands.
	Caller() linkage.Position
	// Enter is the first call on each of the engine's goroutines that runs closures.
	// Once ctx has ended, interpreted code there leaves by runtime.Goexit.
	// What it prints goes to stdout, unless that is nil.
	Enter(ctx context.Context, stdout io.Writer)
	// ReadsFile and ReadsLive tell the calling goroutine's cell what the sources of its job are.
	ReadsFile(path string)
	ReadsLive()
	// WouldRepeat reports whether the calling goroutine's statement is being run again for its variables alone,
	// and can do without an export. The path is empty unless that is to a file.
	WouldRepeat(path string) bool
}

// ErrInterrupted is the failure of a job whose cell was interrupted.
var ErrInterrupted = errors.New("interrupted")

// Config describes a runner.
type Config struct {
	Mode Mode
	// Cores is the number of replicas that this machine gives a block; 0 means one per core.
	Cores int
	// Memory is this machine's budget; 0 means half of what it has.
	Memory   state.Size
	Code     linkage.Code
	Cells    Cells
	Observer Observer // nil sends notes to standard error, and prints to standard output
	Network  Network  // nil means no peers
	Programs Programs
}

// Tuning holds the sizes that change a job's speed and memory, but never its result.
type Tuning struct {
	Batching plan.Batching
	Limits   flow.Limits
}

// DefaultTuning suits elements of some tens of bytes.
var DefaultTuning = Tuning{
	Batching: plan.Batching{Size: 1024, MaxDelay: 20 * time.Millisecond},
	Limits:   flow.Limits{Credits: 8, Window: 128, Bulk: 4 << 20, Backlog: 64 << 20, Memory: math.MaxInt64},
}

// mostCores keeps a typing mistake from starting millions of replicas.
const mostCores = 1024

// A Runner runs jobs, any number at a time.
type Runner struct {
	code     linkage.Code
	cells    Cells
	observer Observer
	builder  *build.Builder
	programs Programs
	store    *store
	memory   *memory.Pool

	ctx  context.Context // ends when the runner is closed
	stop context.CancelFunc
	work sync.WaitGroup

	stopWarming func()
	// These say that the user has been told that there is no go command, or that a module is missing.
	missedToolchain, missedModule atomic.Bool

	mu       sync.Mutex
	settings settings
	shunned  []string // IDs of peers
}

// A job keeps the settings that it started with.
type settings struct {
	mode   Mode
	cores  int
	tuning Tuning

	network Network // nil without peers, and so is client
	client  *remote.Client
}

// NewRunner returns a runner, which must be closed.
func NewRunner(config Config) (*Runner, error) {
	r := &Runner{
		code:     config.Code,
		cells:    config.Cells,
		observer: cmp.Or[Observer](config.Observer, console{}),
		builder:  build.NewBuilder(),
		programs: config.Programs,
		store:    &store{Folder: scratch.Folder{Prefix: "renoir-store-"}},
		memory:   new(memory.Pool),
		settings: settings{tuning: DefaultTuning},
	}
	if err := errors.Join(r.SetCores(config.Cores), r.SetMode(config.Mode)); err != nil {
		return nil, err
	}
	r.builder.Packed = config.Programs.Packed
	r.memory.Resize(config.Memory)
	r.SetNetwork(config.Network)
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.startWarming()
	return r, nil
}

// Close stops the running jobs and removes the runner's temporary files.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.work.Wait()
	r.SetNetwork(nil)
	r.builder.Close()
	r.store.Close()
	return nil
}

// Begin announces work that Close must stop and wait for. Its context ends with ctx or with the runner.
func (r *Runner) Begin(ctx context.Context) (_ context.Context, end func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return nil, nil, errors.New("the session has ended")
	}
	r.work.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(r.ctx, cancel)
	return ctx, func() {
		unlink()
		cancel()
		r.work.Done()
	}, nil
}

func (r *Runner) currentSettings() settings {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.settings
}

func (r *Runner) change(apply func(*settings)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply(&r.settings)
}

// Mode returns the mode of the next job.
func (r *Runner) Mode() Mode { return r.currentSettings().mode }

// SetMode fails for Native if nothing can be built.
func (r *Runner) SetMode(mode Mode) error {
	if err := new(Mode).Set(mode.String()); err != nil {
		return err
	}
	if mode == Native && r.code == nil {
		return errors.New("native mode needs the source of the cells' closures")
	}
	r.change(func(s *settings) { s.mode = mode })
	return nil
}

// Cores returns the number of replicas that this machine gives a block.
func (r *Runner) Cores() int { return r.currentSettings().cores }

// SetCores takes 0 for one replica per core.
func (r *Runner) SetCores(cores int) error {
	if cores < 0 || cores > mostCores {
		return fmt.Errorf("the number of cores must be from 1 to %d, or 0 for all, not %d", mostCores, cores)
	}
	r.change(func(s *settings) { s.cores = cmp.Or(cores, runtime.GOMAXPROCS(0)) })
	return nil
}

// Memory is the budget of the session's machine.
func (r *Runner) Memory() *memory.Pool { return r.memory }

// Tune lets tests and benchmarks try other sizes.
func (r *Runner) Tune(tuning Tuning) { r.change(func(s *settings) { s.tuning = tuning }) }

// SessionName is the Host of the replicas on the session's machine.
const SessionName = "session"

// Context returns the context of the calling goroutine's cell.
func (r *Runner) Context() context.Context {
	if r.cells == nil {
		return context.Background()
	}
	return r.cells.Context()
}

// Enter makes the cells' code on the calling goroutine stop with ctx, and not with its cell.
func (r *Runner) Enter(ctx context.Context) {
	if r.cells != nil {
		r.cells.Enter(ctx, nil)
	}
}

// Caller says where the calling goroutine's call of the engine stands, if it is in a cell.
func (r *Runner) Caller() linkage.Position {
	if r.cells == nil {
		return linkage.Position{}
	}
	return r.cells.Caller()
}

// Reads tells the calling goroutine's cell of a node's files, and whether it may never end.
func (r *Runner) Reads(n *plan.Node) {
	if r.cells == nil {
		return
	}
	for _, file := range n.Files {
		r.cells.ReadsFile(file.Path)
	}
	if n.Endless {
		r.cells.ReadsLive()
	}
}

// WouldRepeat is that of the Cells, if there are any.
func (r *Runner) WouldRepeat(path string) bool { return r.cells != nil && r.cells.WouldRepeat(path) }

// Note shows the user a line.
func (r *Runner) Note(message string) { r.observer.Note(message) }

// Observer returns what hears the jobs.
func (r *Runner) Observer() Observer { return r.observer }

// Code returns nil unless there is a session.
func (r *Runner) Code() linkage.Code { return r.code }
