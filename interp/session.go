// Package interp is the session behind both front ends: it runs cells and % commands.
//
// It serves renoir-repl and renoir-kernel. It is not covered by the compatibility
// promise, and may change in any release.
//
// A cell passes through the internal packages in this order:
//
//	check    go/types, against the catalog of earlier cells and the library
//	lower    SSA, printed as the subset of Go that Yaegi runs correctly
//	vm       Yaegi, with calls, panics and interrupts handled beside it
//	bundle   closures turned back into source, for job processes and peers
//
// Package program joins the first three, and realtype gives cells' types their run-time form.
// Package journal logs what has run, and so knows what an edit leaves out of date.
package interp

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp/internal/bundle"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/longcall"
	"github.com/renoir-go/renoir/interp/internal/modules"
	"github.com/renoir-go/renoir/interp/internal/program"
)

// Config describes a session. Its zero value chooses the mode for each job and uses every local core.
type Config struct {
	Mode  engine.Mode
	Cores int
	// Memory is the budget for all that the engine holds on this machine, or 0 for half of what that has.
	Memory engine.Size
	// Args becomes os.Args.
	Args []string
	// Script makes os.Exit end the run with an ExitError, where it would only fail the cell.
	// It also makes a cell fail that ends in an error.
	Script  bool
	Cluster cluster.Config
	// Check, if set, keeps the session from running code. It only type-checks that, and gives each error to Check.
	Check func(error)

	// Load, if set, takes the place of Load.Read.
	Load func(Load) ([]Cell, error)
	// Linked says that this executable has all that the cells require and import, so %require has nothing to do.
	Linked   bool
	Programs engine.Programs

	// HandOver, if set, lets the session require packages. It starts an executable that was built from Command,
	// the folder of a main package of Renoir's. That must open a session with the SavedSession, and Resume it.
	// HandOver returns only if that fails.
	HandOver func(executable, savedSession string) error
	Command  string
	// SavedSession names the file that an earlier process has left the session in, or is empty.
	SavedSession string
}

// AddFlags defines the flags that both front ends have.
func (c *Config) AddFlags(flags *flag.FlagSet) {
	flags.Var(&c.Mode, "mode", "run jobs in this `MODE`: auto (the default), interpret or native")
	flags.IntVar(&c.Cores, "cores", c.Cores, "use `N` cores on this machine (default: all)")
	flags.Var(&c.Memory, "memory", "keep jobs and records within `SIZE`, such as 4GB (default: half of the machine's)")
	c.Cluster.AddFlags(flags)
}

// Validate reports flags that are wrong or contradict each other.
func (c Config) Validate() error {
	if c.Cores < 0 {
		return fmt.Errorf("-cores cannot be %d", c.Cores)
	}
	return c.Cluster.Validate()
}

// A Session runs cells, one at a time. A process can have one open session.
type Session struct {
	config  Config
	out     view.Output
	peers   *cluster.Client
	program *program.Program
	engine  *engine.Engine
	checker *program.Checker // nil until a session that only checks needs it

	// sources are the cells that errors may point into.
	sources  []*catalog.Source
	lastTook time.Duration
	script   string   // the Path of the latest command
	loading  []string // the scripts whose %load is under way
	required requirements
	arrival  *savedSession // what Resume has yet to do
	// failedInBackground says that a goroutine has panicked after its cell,
	// or that nothing waited for a failed job of an engine that %reset or a move has ended.
	failedInBackground atomic.Bool

	// outerArgs and outerFlags are the process's own, which cells' replace until Close.
	outerArgs  []string
	outerFlags *flag.FlagSet
}

// New starts a session. Cells print to os.Stdout and os.Stderr; all else that they show goes to out.
func New(config Config, out view.Output) (*Session, error) {
	if config.SavedSession != "" {
		return restore(config, out)
	}
	if config.Check != nil {
		config.Mode, config.Cluster = engine.Interpret, cluster.Config{}
	}
	config.Cluster.LocalMemory = config.Memory
	peers, err := cluster.Connect(context.Background(), config.Cluster, config.Cores, out.Note)
	if err != nil {
		return nil, err
	}
	return open(config, out, peers)
}

func open(config Config, out view.Output, peers *cluster.Client) (*Session, error) {
	s := &Session{config: config, out: out, peers: peers, outerArgs: os.Args, outerFlags: flag.CommandLine}
	home, _ := os.Getwd() // without one there is no module around
	library.ShareSingletons()
	s.required.Request = modules.Request{Command: config.Command, Home: home}
	if err := s.start(config.Mode, config.Cores); err != nil {
		os.Args, flag.CommandLine = s.outerArgs, s.outerFlags
		peers.Leave()
		return nil, err
	}
	present.SetOutput(out)
	log.SetOutput(os.Stderr) // a front end may have replaced it
	easeCollector()
	return s, nil
}

// start begins with an empty program.
func (s *Session) start(mode engine.Mode, cores int) (err error) {
	if len(s.config.Args) > 0 {
		os.Args = slices.Clone(s.config.Args)
	} else {
		os.Args = []string{s.outerArgs[0]}
	}
	flag.CommandLine = flag.NewFlagSet(os.Args[0], flag.ExitOnError)
	flag.CommandLine.Usage = func() { flag.Usage() }
	calls := &longcall.Compiler{Note: s.out.Note, Rehearsing: s.config.Programs.Rehearsal != ""}
	s.program = program.New(program.Options{
		Show:  s.showResult,
		Speed: calls.Watch,
		Note:  s.out.Note,
		Stray: func(err error) {
			s.failedInBackground.Store(true)
			s.out.Note("a goroutine of an earlier cell failed\n" + describe(err, nil))
		},
	})
	s.sources, s.checker = nil, nil
	s.engine, err = engine.Open(engine.Config{
		Mode: mode, Cores: cores, Memory: s.config.Memory, Programs: s.config.Programs,
		Code: bundle.New(s.program), Cells: cells{}, Observer: present.Observer(), Network: s.peers,
	})
	calls.Engine = s.engine
	return err
}

// Run runs a cell's code and commands in order, up to the first that fails. Cancelling ctx interrupts it.
// The text of the error is ready to be shown.
func (s *Session) Run(ctx context.Context, cell Cell) error {
	s.engine.NoteFailures()
	return s.finish(ctx, s.run(ctx, cell))
}

// finish carries out a cell's outcome if that is a move.
func (s *Session) finish(ctx context.Context, outcome error) error {
	if m, ok := errors.AsType[*move](outcome); ok {
		return s.carryOut(ctx, m)
	}
	return outcome
}

func (s *Session) runAll(ctx context.Context, cells []Cell) error {
	for i, cell := range cells {
		if err := s.run(ctx, cell); err != nil {
			leaveFor(err, cells[i+1:]...)
			return err
		}
	}
	return nil
}

func (s *Session) run(ctx context.Context, cell Cell) (err error) {
	parts := splitCommands(cell)
	for len(parts) > 0 && err == nil {
		name, argument := parts[0].command()
		if name == "%time" {
			return s.timed(ctx, argument, parts[0], parts[1:])
		}
		if n := countRequires(parts); n > 0 {
			err, parts = s.require(ctx, parts[:n], parts[n:]), parts[n:]
		} else {
			err, parts = s.runPart(ctx, parts[0]), parts[1:]
		}
		err = s.reportIfChecking(err)
	}
	leaveFor(err, cellsOf(parts)...)
	return err
}

func (s *Session) runPart(ctx context.Context, p part) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	if p.isCommand {
		s.script = p.Path
		return s.runCommand(ctx, p)
	}
	source := &catalog.Source{File: p.File, Line: max(p.Line, 1), Text: p.Text}
	if s.onlyChecks() {
		return s.checkCode(ctx, p, source)
	}
	if err := s.linkImports(ctx, p.Cell); err != nil {
		return placeFailure(ctx, p, err)
	}
	s.sources = append(s.sources, source)
	started := time.Now()
	err := s.program.Run(ctx, source)
	s.lastTook = time.Since(started)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return ErrInterrupted
	}
	if err != nil {
		return s.explain(err)
	}
	return nil
}

// Close stops the session's jobs, goroutines and local peers, removes its temporary files,
// and puts back os.Args and flag.CommandLine.
func (s *Session) Close() error {
	s.program.Close()
	err := s.engine.Close()
	if s.config.Script && s.hasUnawaitedFailure() {
		err = errors.Join(err, ErrFailedInBackground)
	}
	s.peers.Leave()
	present.SetOutput(nil)
	os.Args, flag.CommandLine = s.outerArgs, s.outerFlags
	return err
}

func (s *Session) hasUnawaitedFailure() bool {
	return s.failedInBackground.Load() || s.engine.HasUnawaitedFailure()
}
