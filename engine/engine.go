package engine

import (
	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/internal/linkage"
)

// Mode says how a job's closures run. A *Mode is a [flag.Value].
type Mode = job.Mode

// The modes give the same results at different speeds.
const (
	// Auto compiles the jobs that are worth it.
	Auto = job.Auto
	// Interpret runs closures as the session made them.
	Interpret = job.Interpret
	// Native compiles every job's closures and runs them in a job process.
	Native = job.Native
)

// Cells ties the engine's calls and goroutines to the session's cells.
type Cells = job.Cells

// ErrInterrupted is the failure of a job whose cell was interrupted.
var ErrInterrupted = job.ErrInterrupted

// AddSentinel tells the engine of a library's error variable, such as csv.ErrQuote,
// so that a job's copy of it is == to it when it reaches the session.
func AddSentinel(err error) { codec.AddSentinel(err) }

// A Size is a memory budget. It is a flag.Value, written as 256MB or 4GB.
type Size = state.Size

// Config describes an engine. Its zero value runs compiled closures on every core.
type Config struct {
	Mode Mode
	// Cores is the number of replicas that this machine gives a block; 0 means one per core.
	Cores int
	// Memory is this machine's budget; 0 means half of what it has.
	Memory   Size
	Code     linkage.Code
	Cells    Cells
	Observer Observer // nil sends notes to standard error, and prints to standard output
	Network  Network  // nil means no peers

	_ struct{}
}

// An Engine runs jobs. Its methods may be called from any goroutine, and
// settings apply from the next job on.
type Engine struct {
	session *experiment.Session
}

// Open makes the engine that package renoir uses from now on, until it is closed.
func Open(config Config) (*Engine, error) {
	s, err := experiment.Open(job.Config{
		Mode:     config.Mode,
		Cores:    config.Cores,
		Memory:   config.Memory,
		Code:     config.Code,
		Cells:    config.Cells,
		Observer: config.Observer,
	})
	if err != nil {
		return nil, err
	}
	s.SetNetwork(config.Network)
	return &Engine{session: s}, nil
}

// Mode returns the mode of the next job.
func (e *Engine) Mode() Mode { return e.session.Mode() }

// SetMode fails for [Native] if there is no Go toolchain.
func (e *Engine) SetMode(mode Mode) error { return e.session.SetMode(mode) }

// Cores returns the number of replicas that this machine gives a block.
func (e *Engine) Cores() int { return e.session.Cores() }

// SetCores changes that number; 0 means one per core.
func (e *Engine) SetCores(cores int) error { return e.session.SetCores(cores) }

// Memory returns the budget for all that the engine holds on this machine.
func (e *Engine) Memory() Size { return e.session.Memory().Size() }

// SetMemory changes that budget, also for the jobs that are running.
func (e *Engine) SetMemory(budget Size) { e.session.Memory().Resize(budget) }

// LastStats describes the job that ended last. It is nil before the first.
func (e *Engine) LastStats() *Stats { return e.session.LastStats() }

// A JobStatus describes a job in the background.
type JobStatus = experiment.Status

// Jobs describes those that have been started in the background.
func (e *Engine) Jobs() []JobStatus { return e.session.Jobs() }

// NoteFailures tells the observer of the jobs that have failed in the background, once for each.
func (e *Engine) NoteFailures() { e.session.NoteFailures() }

// Close stops the running jobs and removes the engine's temporary files.
func (e *Engine) Close() error {
	defer bucket.CloseIdle()
	return e.session.Close()
}
