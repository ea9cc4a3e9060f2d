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
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp/internal/bundle"
	"github.com/renoir-go/renoir/interp/internal/catalog"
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
	// Script makes os.Exit end the run with an ExitError. Otherwise it only fails the cell.
	Script  bool
	Cluster cluster.Config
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

	// sources are the cells that errors may point into.
	sources  []*catalog.Source
	lastTook time.Duration
	loading  []string // the files that %load is in the middle of

	// outerArgs and outerFlags are the process's own, which cells' replace until Close.
	outerArgs  []string
	outerFlags *flag.FlagSet
}

// New starts a session. Cells print to os.Stdout and os.Stderr; all else that they show goes to out.
func New(config Config, out view.Output) (*Session, error) {
	config.Cluster.LocalMemory = config.Memory
	peers, err := cluster.Connect(context.Background(), config.Cluster, config.Cores, out.Note)
	if err != nil {
		return nil, err
	}
	s := &Session{config: config, out: out, peers: peers, outerArgs: os.Args, outerFlags: flag.CommandLine}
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
	s.program = program.New(program.Options{
		Show:  present.ShowResult,
		Note:  s.out.Note,
		Stray: func(err error) { s.out.Note("a goroutine of an earlier cell failed\n" + describe(err, nil)) },
	})
	s.sources = nil
	s.engine, err = engine.Open(engine.Config{
		Mode: mode, Cores: cores, Memory: s.config.Memory,
		Code: bundle.New(s.program), Cells: cells{}, Observer: present.Observer(), Network: s.peers,
	})
	return err
}

// Run runs a cell's code and commands in order, up to the first that fails. Cancelling ctx interrupts it.
// The text of the error is ready to be shown.
func (s *Session) Run(ctx context.Context, cell Cell) error {
	s.engine.NoteFailures()
	for parts := splitCommands(cell); len(parts) > 0; parts = parts[1:] {
		if name, argument := parts[0].command(); name == "%time" {
			return s.timed(ctx, argument, parts[0], parts[1:])
		}
		if err := s.runPart(ctx, parts[0]); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) runPart(ctx context.Context, p part) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	if p.isCommand {
		return s.runCommand(ctx, p)
	}
	source := &catalog.Source{File: p.File, Line: max(p.Line, 1), Text: p.Text}
	s.sources = append(s.sources, source)
	started := time.Now()
	err := s.program.Run(ctx, source)
	s.lastTook = time.Since(started)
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
	s.peers.Leave()
	present.SetOutput(nil)
	os.Args, flag.CommandLine = s.outerArgs, s.outerFlags
	return err
}
