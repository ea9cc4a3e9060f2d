package engine

import (
	"context"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/schema"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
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

// SetDeclarations tells the engine which types are versions of one declaration: those for which f returns the same.
// It must be called before any job.
func SetDeclarations(f func(reflect.Type) reflect.Type) { codec.Declaration = f }

// ShareSingletons tells the engine of the pointers that a required package's variable holds, before any cell runs.
func ShareSingletons(name string, variable any) { codec.ShareSingletons(name, variable, true) }

// ShareInterned tells the engine of a type whose objects a required package may know by their addresses.
func ShareInterned(t reflect.Type) { codec.ShareInterned(t) }

// A Size is a memory budget. It is a flag.Value, written as 256MB or 4GB.
type Size = state.Size

// Config describes an engine. Its zero value runs compiled closures on every core.
type Config = job.Config

// Programs ties an engine to a packed script, or to one that is being packed.
type Programs = job.Programs

// An Engine runs jobs. Its methods may be called from any goroutine, and
// settings apply from the next job on.
type Engine struct{ *experiment.Session }

// Open makes the engine that package renoir uses from now on, until it is closed.
func Open(config Config) (*Engine, error) {
	s, err := experiment.Open(config)
	if err != nil {
		return nil, err
	}
	return &Engine{s}, nil
}

// Memory returns the budget for all that the engine holds on this machine.
func (e *Engine) Memory() Size { return e.Session.Memory().Size() }

// SetMemory changes that budget, also for the jobs that are running.
func (e *Engine) SetMemory(budget Size) { e.Session.Memory().Resize(budget) }

// Close stops the running jobs and removes the engine's temporary files.
func (e *Engine) Close() error {
	defer bucket.CloseIdle()
	return e.Session.Close()
}

// ExpandHome replaces a leading ~/ with the user's home folder, as sources and writers do.
func ExpandHome(path string) string { return files.ExpandHome(path) }

// A FileSchema holds a file's first rows, and a cell that reads the file into a struct that suits it.
type FileSchema = schema.Schema

// Schema examines the CSV, JSON, Parquet or Avro files that a glob matches. An encoding's name may follow the glob.
func Schema(ctx context.Context, glob string) (*FileSchema, error) { return schema.Of(ctx, glob) }
