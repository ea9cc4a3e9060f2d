// Package driver is the session's side of a job. It chooses the mode, starts
// the hosts, passes on what they report, and words their failures.
//
// A job runs in one attempt or more. An attempt is one deployment on one set of
// hosts; the job starts again when it changes from interpreted to compiled, or loses a peer.
package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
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
}

// ErrInterrupted is the failure of a job whose cell was interrupted.
var ErrInterrupted = errors.New("interrupted")

// Config describes a driver.
type Config struct {
	Mode     Mode
	Cores    int
	Code     linkage.Code
	Cells    Cells
	Observer Observer
	// Sources holds the packages that job processes link.
	Sources fs.FS
}

// Tuning holds the sizes that change a job's speed and memory, but never its result.
type Tuning struct {
	Batching plan.Batching
	Limits   flow.Limits
}

// DefaultTuning suits elements of some tens of bytes.
var DefaultTuning = Tuning{
	Batching: plan.Batching{Size: 1024, MaxDelay: 20 * time.Millisecond},
	Limits:   flow.Limits{Credits: 8, Window: 128, Bulk: 4 << 20, Backlog: 64 << 20, Memory: 1 << 30},
}

// mostCores keeps a typing mistake from starting millions of replicas.
const mostCores = 1024

// A Driver runs jobs.
type Driver struct {
	code     linkage.Code
	cells    Cells
	observer Observer
	builder  *build.Builder
	// Records' cleanups refer to these two. As parts of the driver they would keep it, and so the records, alive.
	store   *store
	archive *record.Archive

	ctx  context.Context // ends when the driver is closed
	stop context.CancelFunc
	work sync.WaitGroup

	stopWarming func()

	mu       sync.Mutex
	settings settings
	stats    *Stats
	said     map[string]bool
	shunned  []string // IDs of peers

	lastRecord *Record
	filling    []*filling
	records    []weak.Pointer[Record]
}

// A job keeps the settings that it started with.
type settings struct {
	mode   Mode
	cores  int
	tuning Tuning

	network Network // nil without peers, and so is client
	client  *remote.Client
}

var (
	current  atomic.Pointer[Driver]
	fallback = sync.OnceValue(func() *Driver { return newDriver(Config{}) })
)

// Current returns the driver that is open, or else one that runs compiled closures in the process.
func Current() *Driver {
	if d := current.Load(); d != nil {
		return d
	}
	return fallback()
}

// Open makes a driver the current one.
func Open(config Config) (*Driver, error) {
	d := newDriver(config)
	if err := errors.Join(d.SetCores(config.Cores), d.SetMode(config.Mode)); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.stopWarming = d.startWarming()
	current.Store(d)
	return d, nil
}

func newDriver(config Config) *Driver {
	d := &Driver{
		code: config.Code, cells: config.Cells, observer: config.Observer, builder: build.NewBuilder(config.Sources),
		settings: settings{cores: runtime.GOMAXPROCS(0), tuning: DefaultTuning}, said: map[string]bool{},
	}
	if d.observer == nil {
		d.observer = console{}
	}
	d.store = &store{}
	d.archive = &record.Archive{Budget: record.DefaultBudget, NewPath: d.store.newPath}
	d.ctx, d.stop = context.WithCancel(context.Background())
	return d
}

// Close stops the running jobs and removes the driver's temporary files.
func (d *Driver) Close() error {
	current.CompareAndSwap(d, nil)
	d.mu.Lock()
	d.stop()
	d.mu.Unlock()
	d.work.Wait()
	d.SetNetwork(nil)
	return errors.Join(d.builder.Close(), d.store.close())
}

// enter counts some work that Close must wait for, unless it is too late.
func (d *Driver) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() == nil {
		d.work.Add(1)
	}
	return d.ctx.Err() == nil
}

func (d *Driver) currentSettings() settings {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.settings
}

func (d *Driver) change(apply func(*settings)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	apply(&d.settings)
}

// Mode returns the mode of the next job.
func (d *Driver) Mode() Mode { return d.currentSettings().mode }

// SetMode fails for Native if nothing can be built.
func (d *Driver) SetMode(mode Mode) error {
	if err := new(Mode).Set(mode.String()); err != nil {
		return err
	}
	if mode == Native {
		if d.code == nil {
			return errors.New("native mode needs the source of the cells' closures")
		}
		if _, err := build.Toolchain(); err != nil {
			return fmt.Errorf("native mode needs a Go toolchain, but %w", err)
		}
	}
	d.change(func(s *settings) { s.mode = mode })
	return nil
}

// Cores returns the number of replicas that this machine gives a block.
func (d *Driver) Cores() int { return d.currentSettings().cores }

// SetCores takes 0 for one replica per core.
func (d *Driver) SetCores(cores int) error {
	if cores < 0 || cores > mostCores {
		return fmt.Errorf("the number of cores must be from 1 to %d, or 0 for all, not %d", mostCores, cores)
	}
	d.change(func(s *settings) { s.cores = cmp.Or(cores, runtime.GOMAXPROCS(0)) })
	return nil
}

// Tune lets tests and benchmarks try other sizes.
func (d *Driver) Tune(tuning Tuning) { d.change(func(s *settings) { s.tuning = tuning }) }

// SessionName is the Host of the replicas on the session's machine.
const SessionName = "session"

// LastStats describes the job that ended last.
func (d *Driver) LastStats() *Stats {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stats
}

// Context returns the context of the calling goroutine's cell.
func (d *Driver) Context() context.Context {
	if d.cells == nil {
		return context.Background()
	}
	return d.cells.Context()
}

// Enter makes the cells' code on the calling goroutine stop with ctx, and not with its cell.
func (d *Driver) Enter(ctx context.Context) {
	if d.cells != nil {
		d.cells.Enter(ctx, nil)
	}
}

// Caller says where the calling goroutine's call of the engine stands, if it is in a cell.
func (d *Driver) Caller() linkage.Position {
	if d.cells == nil {
		return linkage.Position{}
	}
	return d.cells.Caller()
}

// Note shows the user a line.
func (d *Driver) Note(message string) { d.observer.Note(message) }

// Code returns nil unless there is a session.
func (d *Driver) Code() linkage.Code { return d.code }

// firstTime reports whether the driver has not been asked about a topic before.
func (d *Driver) firstTime(topic string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	first := !d.said[topic]
	d.said[topic] = true
	return first
}
