package experiment

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/internal/linkage"
)

// backgroundStatus is all that the session keeps of a job in the background, so that its results can be freed.
type backgroundStatus struct {
	number  int
	at      linkage.Position
	started time.Time
	// progress is nil before the job is followed, and after its end.
	progress atomic.Pointer[func() string]
	// reported says that the user knows of its failure.
	reported atomic.Bool
	// awaited says that a cell has been given its outcome.
	awaited atomic.Bool

	done chan struct{}
	// These are set before done is closed.
	outcome string
	err     error
	took    time.Duration
}

// A Status describes a job in the background.
type Status struct {
	Number int
	At     linkage.Position
	// State is "running", "finished", "stopped" or "failed". Detail says how far it has got, or why it has failed.
	State, Detail string
	Took          time.Duration

	_ struct{}
}

func (s *Session) addBackground(at linkage.Position) *backgroundStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := &backgroundStatus{number: len(s.background) + 1, at: at, started: time.Now(), done: make(chan struct{})}
	s.background = append(s.background, b)
	return b
}

func (b *backgroundStatus) follow(progress func() string) { b.progress.Store(&progress) }

func (b *backgroundStatus) finish(outcome string, err error) {
	b.outcome, b.err, b.took = outcome, err, time.Since(b.started)
	b.progress.Store(nil)
	close(b.done)
}

// Done reports whether the job has ended.
func (b *backgroundStatus) Done() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

// Status describes the job as it is now.
func (b *backgroundStatus) Status() Status {
	status := Status{Number: b.number, At: b.at, State: "running", Took: time.Since(b.started)}
	if progress := b.progress.Load(); progress != nil {
		status.Detail = (*progress)()
	}
	if b.Done() {
		status.State, status.Took, status.Detail = b.outcome, b.took, ""
		if b.err != nil {
			status.Detail = b.err.Error()
		}
	}
	return status
}

func (s *Session) backgroundJobs() []*backgroundStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.background)
}

// Jobs describes those that have been started in the background.
func (s *Session) Jobs() (jobs []Status) {
	for _, b := range s.backgroundJobs() {
		jobs = append(jobs, b.Status())
	}
	return jobs
}

// NoteFailures tells the user of the jobs that have failed in the background, once for each.
func (s *Session) NoteFailures() {
	for _, b := range s.backgroundJobs() {
		if b.Done() && b.err != nil && !b.reported.Swap(true) {
			s.Note(fmt.Sprintf("%s has failed: %v", b.name(), b.err))
		}
	}
}

// HasUnawaitedFailure reports whether a job has failed in the background, and no Wait or Stop has returned its error.
func (s *Session) HasUnawaitedFailure() bool {
	return slices.ContainsFunc(s.backgroundJobs(), func(b *backgroundStatus) bool {
		return b.Done() && b.outcome == "failed" && !b.awaited.Load()
	})
}

// noteUnfinished is called before the session stops its jobs.
func (s *Session) noteUnfinished() {
	for _, b := range s.backgroundJobs() {
		if !b.Done() {
			s.Note(b.name() + " is still running, and is stopped without results; " +
				"its Wait or Stop would have kept them")
		}
	}
}

func (b *backgroundStatus) name() string {
	if b.at.Line == 0 {
		return fmt.Sprint("job ", b.number)
	}
	return fmt.Sprintf("job %d (%s:%d)", b.number, b.at.File, b.at.Line)
}
