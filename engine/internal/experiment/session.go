// Package experiment keeps what jobs leave for later ones: the records of loops, their forks, and caches.
//
// The streams that users hold only stand for those. Before a job is planned, a request runs the jobs
// that they need, and puts sources of the results in their places. So a loop runs once, however many jobs look at it.
package experiment

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/schedule"
)

// A Session runs streams, and holds the records that they leave.
type Session struct {
	*job.Runner
	// Records' cleanups refer to the archive. As a part of the session it would keep that, and so the records, alive.
	archive *record.Archive

	mu         sync.Mutex
	stats      *job.Stats
	lastRecord *Record
	filling    []*filling
	background []*backgroundStatus
	records    []weak.Pointer[Record]
	// noted is what noteOnceInCell has said in the cell whose context is notedIn.
	noted   []string
	notedIn context.Context
}

var (
	current  atomic.Pointer[Session]
	fallback = sync.OnceValue(func() *Session {
		s, _ := newSession(job.Config{}) // the zero Config is valid
		return s
	})
)

// Current returns the session that is open, or else one that runs compiled closures in the process.
func Current() *Session {
	if s := current.Load(); s != nil {
		return s
	}
	return fallback()
}

// Open makes a session the current one.
func Open(config job.Config) (*Session, error) {
	s, err := newSession(config)
	if err == nil {
		current.Store(s)
	}
	return s, err
}

func newSession(config job.Config) (*Session, error) {
	runner, err := job.NewRunner(config)
	if err != nil {
		return nil, err
	}
	archive := &record.Archive{
		Budget: record.DefaultBudget, HostBudget: runner.Memory().Size, NewPath: runner.TempPaths(),
	}
	return &Session{Runner: runner, archive: archive}, nil
}

// Close stops the running jobs and removes the session's temporary files.
func (s *Session) Close() error {
	s.NoteFailures()
	s.noteUnfinished()
	current.CompareAndSwap(s, nil)
	return s.Runner.Close()
}

// noteOnceInCell shows a line, unless an earlier job of the calling goroutine's cell has.
func (s *Session) noteOnceInCell(note string) {
	cell := s.Context()
	s.mu.Lock()
	if s.notedIn != cell {
		s.notedIn, s.noted = cell, nil
	}
	isNews := !slices.Contains(s.noted, note)
	if isNews {
		s.noted = append(s.noted, note)
	}
	s.mu.Unlock()
	if isNews {
		s.Note(note)
	}
}

// LastStats describes the job that ended last.
func (s *Session) LastStats() *job.Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// Run runs sinks together, as one job.
func (s *Session) Run(sinks ...plan.Sink) error {
	return plan.Settle(sinks, s.serve(func(q *request) error {
		p, err := q.planFor(nodesOf(sinks))
		if err == nil {
			_, err = q.run(p, job.Options{})
		}
		return err
	}))
}

func nodesOf(sinks []plan.Sink) (nodes []*plan.Node) {
	for _, sink := range sinks {
		nodes = append(nodes, sink.Node)
	}
	return nodes
}

// Explain returns the blocks of a job that would compute a stream.
func (s *Session) Explain(stream *plan.Node) (*schedule.Graph, error) {
	if RecorderOf(stream) != nil {
		stream = stream.StatesOf.Leader
	}
	p, err := s.NewPlan(plan.NewJob([]*plan.Node{stream}, nil))
	if err != nil {
		return nil, err
	}
	return p.Schedule.Graph(s.Place().Layout)
}
