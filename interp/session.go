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
	library.ShareSingletons()
	home, _ := os.Getwd() // without one there is no module around
	s.required.Request = modules.Request{Command: config.Command, Home: home}
	if err := s.start(config.Mode, config.Cores); err != nil {
		s.restoreCommandLine()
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
	s.replaceCommandLine()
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
		Mode:     mode,
		Cores:    cores,
		Memory:   s.config.Memory,
		Programs: s.config.Programs,
		Code:     bundle.New(s.program),
		Cells:    engineCells{},
		Observer: present.Observer(),
		Network:  s.peers,
	})
	calls.Engine = s.engine
	return err
}

// replaceCommandLine gives cells their own arguments, and no flags yet.
func (s *Session) replaceCommandLine() {
	if len(s.config.Args) > 0 {
		os.Args = slices.Clone(s.config.Args)
	} else {
		os.Args = []string{s.outerArgs[0]}
	}
	flag.CommandLine = flag.NewFlagSet(os.Args[0], flag.ExitOnError)
	flag.CommandLine.Usage = func() { flag.Usage() }
}

func (s *Session) restoreCommandLine() { os.Args, flag.CommandLine = s.outerArgs, s.outerFlags }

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
	s.restoreCommandLine()
	return err
}

func (s *Session) hasUnawaitedFailure() bool {
	return s.failedInBackground.Load() || s.engine.HasUnawaitedFailure()
}
