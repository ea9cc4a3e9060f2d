package experiment

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/record"
)

// Elements that a stream or a running job may be reading are never freed outright. Records
// only let go of them, and the collector gives their memory and files back.

func (r *Record) checkpoint(round int) *record.Elements {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checkpoints[round]
}

func (r *Record) setCheckpoint(round int, elements *record.Elements) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.checkpoints == nil {
		r.checkpoints = map[int]*record.Elements{}
	}
	r.checkpoints[round] = elements
}

// latestCheckpoint returns the last round up to limit whose output is kept, or else the record's start.
func (r *Record) latestCheckpoint(limit int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return latestKey(r.checkpoints, r.from, limit)
}

// latestKey returns the last round up to limit that a map has, or else first.
func latestKey[T any](byRound map[int]T, first, limit int) int {
	for round := range byRound {
		if round <= limit {
			first = max(first, round)
		}
	}
	return first
}

func (r *Record) dropCheckpointsAfter(round int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.checkpoints, func(kept int, _ *record.Elements) bool { return kept > round })
}

// Release lets go of the record's elements. What needs them computes them again.
func (r *Record) Release() {
	r.mu.Lock()
	r.checkpoints, r.lasting, r.items = nil, nil, nil
	r.mu.Unlock()
	if r.resumes {
		r.parent.Release()
	}
	runtime.GC()
}

// thin drops every other checkpoint, the input last of all, and returns those.
func (r *Record) thin() (dropped []*record.Elements) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rounds := slices.Sorted(maps.Keys(r.checkpoints))
	for i, round := range rounds {
		if i%2 == 1 || len(rounds) == 1 {
			dropped = append(dropped, r.checkpoints[round])
			delete(r.checkpoints, round)
		}
	}
	return dropped
}

// A filling is the run of a loop whose record is not yet complete.
type filling struct {
	interrupted <-chan struct{}
	done        chan struct{}
}

// beginFilling notes a run. At its end r may be thinned, and is the latest record unless a later run has overtaken it.
func (s *Session) beginFilling(ctx context.Context, r *Record) (end func()) {
	f := &filling{ctx.Done(), make(chan struct{})}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.filling = append(s.filling, f)
	return func() {
		defer close(f.done)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.filling = slices.DeleteFunc(s.filling, func(other *filling) bool { return other == f })
		if s.lastRecord == nil || s.lastRecord.serial < r.serial {
			s.lastRecord = r
		}
		s.records = slices.DeleteFunc(s.records, func(p weak.Pointer[Record]) bool { return p.Value() == nil })
		s.records = append(s.records, weak.Make(r))
	}
}

// LastRecord returns that of the loop which ran last, or nil.
// A cell may end before the loop that was interrupted with it, so it waits for such loops.
func (s *Session) LastRecord() (*Record, error) {
	s.mu.Lock()
	running := slices.Clone(s.filling)
	s.mu.Unlock()
	for _, f := range running {
		select {
		case <-f.interrupted:
		default:
			continue
		}
		select {
		case <-f.done:
		case <-s.Context().Done():
			return nil, job.ErrInterrupted
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastRecord, nil
}

// makeRoom thins records, the oldest first and running last, until they are within their budget.
func (s *Session) makeRoom(running *Record) (thinned bool) {
	s.mu.Lock()
	candidates := append(slices.Clone(s.records), weak.Make(running))
	s.mu.Unlock()
	for len(candidates) > 0 && s.archive.Overfull() {
		var dropped []*record.Elements
		if r := candidates[0].Value(); r != nil {
			dropped = r.thin()
		}
		if len(dropped) == 0 {
			candidates = candidates[1:]
		}
		for _, elements := range dropped {
			elements.Discount()
			thinned = true
		}
	}
	if thinned {
		runtime.GC()
	}
	return thinned
}

// LimitRecords lets tests try other budgets. It must precede the first loop.
func (s *Session) LimitRecords(budget record.Budget) { s.archive.Budget = budget }
